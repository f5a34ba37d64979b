"""Fits one member of the ensemble."""

import random

import torch
from dataset import Sample
from network import POSSIBLE_ACTS, EncodedLine, Member
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

from uaef_contact_center.local.head import CLASSES

EPOCHS = 24
BATCH = 24
LEARNING_RATE = 3e-3
ACT_WEIGHT = 3.0
SHARE_LENGTHENED = 0.3


class Lengthener:
    """Real conversations run longer than written ones, so splice in what changes no label."""

    def __init__(self, samples: list[Sample], rng: random.Random) -> None:
        self._rng = rng
        self._settled = [
            _without_farewell(sample.encoded)
            for sample in samples
            if CLASSES[sample.label] == "automated"
            and not any("person" in line.acts for line in sample.encoded)
        ]
        self._exchanges = [
            lines[n : n + 3] if lines[n + 2].acts == {"read"} else lines[n : n + 2]
            for lines in (sample.encoded for sample in samples)
            for n in range(len(lines) - 2)
            if lines[n].acts == {"ask"} and lines[n + 1].acts == {"info"}
        ]

    def __call__(self, sample: Sample) -> list[EncodedLine]:
        lines, rng = list(sample.encoded), self._rng
        requests = [n + 1 for n, line in enumerate(lines[:-1]) if line.acts == {"request"}]
        if not requests or rng.random() > SHARE_LENGTHENED:
            return lines
        if rng.random() < 0.3:
            return rng.choice(self._settled) + lines
        place = rng.choice(requests)
        for exchange in rng.choices(self._exchanges, k=rng.randint(1, 3)):
            lines[place:place] = exchange
        return lines


def _without_farewell(lines: list[EncodedLine]) -> list[EncodedLine]:
    while len(lines) > 1 and lines[-1].acts <= {"close", "thanks"}:
        lines = lines[:-1]
    return lines


def fit(samples: list[Sample], seed: int) -> Member:
    torch.manual_seed(seed)
    rng = random.Random(seed)
    member, lengthened = Member(), Lengthener(samples, rng)
    starts = range(0, len(samples), BATCH)
    optimiser = torch.optim.AdamW(member.parameters(), weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, LEARNING_RATE, EPOCHS * len(starts), pct_start=0.15
    )
    for _ in range(EPOCHS):
        shuffled = rng.sample(samples, len(samples))
        for start in starts:
            batch = shuffled[start : start + BATCH]
            loss = _loss(member, list(map(lengthened, batch)), [sample.label for sample in batch])
            optimiser.zero_grad()
            loss.backward()
            torch.nn.utils.clip_grad_norm_(member.parameters(), 1)
            optimiser.step()
            schedule.step()
    return member.eval()


def _loss(
    member: Member, conversations: list[list[EncodedLine]], labels: list[int]
) -> torch.Tensor:
    classes, acts = member(conversations)
    lines = [line for conversation in conversations for line in conversation]
    possible = POSSIBLE_ACTS[[int(line.speaker) for line in lines]]
    targets = torch.stack([line.targets for line in lines])
    act_loss = binary_cross_entropy_with_logits(acts, targets, possible, reduction="sum") / len(
        lines
    )
    return (
        cross_entropy(classes, torch.tensor(labels), label_smoothing=0.02) + ACT_WEIGHT * act_loss
    )
