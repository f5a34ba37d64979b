"""Tunes the encoder to say what a line does."""

import random
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
import torch
from dataset import Tagged, distinct, vector
from encoder import Encoder, in_batches
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

from uaef_contact_center.judge.lines import Speaker

EPOCHS = 4
LEARNING_RATE = 2.5e-3
TOPIC_RATE = 1e-3
TOPIC_WEIGHT = 2.0
FIT_WEIGHT = 0.3
SHARE_AS_SPEECH = 0.08
SHARE_PADDED = 0.15
_RARE_CUE_REPEATS = 4
_OTHER_REQUESTS = 128
_SHARPNESS = 20
_COURTESY = {"ack", "close", "wait", "mention"}
_ROUTINE = {"request", "info", "ask", "read", "write", "close", "greet", "thanks", "wait"}
_AS_IT_LOOKS = {"stray", "answer", "steps", "done", "note", "ask", "settled", "checks"}
_PUNCTUATION = re.compile(r"[.,!?¿¡:;]")


def tune(lines: Sequence[Tagged], topics: Mapping[str, Tensor], seed: int = 0) -> Encoder:
    """`topics` are the pretrained encoder's vectors. Staying near them keeps languages aligned."""
    torch.manual_seed(seed)
    rng = random.Random(seed)
    lines = distinct(lines)
    courtesies = [one for one in lines if one.acts <= _COURTESY]
    requests = [one.request for one in lines if one.request]
    pool = lines + [one for one in lines if "contact" in one.cues] * _RARE_CUE_REPEATS
    drawn = [
        one
        for _ in range(EPOCHS)
        for one in rng.sample(pool, len(pool))
        if rng.random() < _share_drawn(one)
    ]
    varied = [_varied(one, courtesies, rng) for one in drawn]
    steps = in_batches([one.line for one in varied])
    encoder = Encoder().train()
    optimiser = torch.optim.AdamW(_groups(encoder), betas=(0.9, 0.98), weight_decay=0, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser,
        [group["lr"] for group in optimiser.param_groups],
        len(steps),
        pct_start=0.06,
        anneal_strategy="linear",
        cycle_momentum=False,
    )
    for number, step in enumerate(steps):
        loss = _loss(
            encoder, [varied[n] for n in step], topics, rng.sample(requests, _OTHER_REQUESTS)
        )
        optimiser.zero_grad()
        loss.backward()
        torch.nn.utils.clip_grad_norm_(encoder.parameters(), 2)
        optimiser.step()
        schedule.step()
        if number % 500 == 0:
            print(f"Encoder step {number} of {len(steps)}: loss {loss:.2f}", flush=True)
    return encoder.eval()


def _vectors(sets: Sequence[frozenset[str]]) -> Tensor:
    return torch.from_numpy(np.array(list(map(vector, sets))))


def _groups(encoder: Encoder) -> list[dict[str, object]]:
    rest = [p for name, p in encoder.named_parameters() if name != "topic"]
    return [{"params": rest, "lr": LEARNING_RATE}, {"params": [encoder.topic], "lr": TOPIC_RATE}]


def _share_drawn(one: Tagged) -> float:
    """Time goes to the lines that decide an outcome, and to those with the fuller labels."""
    return (0.5 if one.acts <= _ROUTINE else 1) * (1 if one.fully_marked else 0.5)


def _varied(one: Tagged, courtesies: Sequence[Tagged], rng: random.Random) -> Tagged:
    text, acts = one.line.text, one.acts
    if one.line.speaker is Speaker.BOT and rng.random() < SHARE_PADDED:
        before, after = rng.sample(courtesies, 2)
        text = f"{before.line.text} {text} {after.line.text}"
        acts |= before.acts | after.acts
    if one.line.speaker is not Speaker.TOOL and rng.random() < SHARE_AS_SPEECH:
        text = _PUNCTUATION.sub("", text).lower()
    return replace(one, line=replace(one.line, text=text), acts=acts)


def _loss(
    encoder: Encoder, batch: Sequence[Tagged], topics: Mapping[str, Tensor], others: list[str]
) -> Tensor:
    encoded = encoder([one.line for one in batch])
    # Alone, a reply beside the point looks like any other.
    known = [one.known - (_AS_IT_LOOKS if "stray" in one.acts else set()) for one in batch]
    wanted = _vectors([one.acts | one.cues for one in batch])
    acts = binary_cross_entropy_with_logits(encoded.acts, wanted, _vectors(known), reduction="sum")
    drift = sum(
        1 - found @ topics[one.line.text]
        for one, found in zip(batch, encoded.topics, strict=True)
        if one.line.text in topics
    )
    # An answer's topic is drawn to its own request, and away from other conversations'.
    answers = [n for n, one in enumerate(batch) if one.request]
    requests = torch.stack([topics[text] for text in [batch[n].request for n in answers] + others])
    fits = _SHARPNESS * encoded.topics[answers] @ requests.T
    misfit = cross_entropy(fits, torch.arange(len(answers)), reduction="sum")
    return (acts + TOPIC_WEIGHT * drift + FIT_WEIGHT * misfit) / len(batch)
