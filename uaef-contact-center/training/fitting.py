"""Fits one member of the ensemble."""

import random

import torch
from dataset import Sample
from network import POSSIBLE_ACTS, EncodedLine, Member
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy
from variation import Lengthener, Reworder

EPOCHS = 24
BATCH = 24
LEARNING_RATE = 3e-3
ACT_WEIGHT = 3.0
SILENT_FAILURE_WEIGHT = 0.2
SMOOTH_ACTS = {"greet", "request", "ask", "info", "wait", "read", "write", "done", "answer"}
SMOOTH_ACTS |= {"steps", "mention", "works", "thanks", "close"}


def fit(samples: list[Sample], phrases: list[EncodedLine], seed: int) -> Member:
    torch.manual_seed(seed)
    rng = random.Random(seed)
    member, lengthened, reworded = Member(), Lengthener(samples, rng), Reworder(phrases, rng)
    starts = range(0, len(samples), BATCH)
    optimiser = torch.optim.AdamW(member.parameters(), weight_decay=0.05)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, LEARNING_RATE, EPOCHS * len(starts), pct_start=0.15
    )
    for _ in range(EPOCHS):
        shuffled = rng.sample(samples, len(samples))
        for start in starts:
            batch = shuffled[start : start + BATCH]
            varied = [reworded(lengthened(sample)) for sample in batch]
            loss = _loss(member, varied, batch)
            optimiser.zero_grad()
            loss.backward()
            torch.nn.utils.clip_grad_norm_(member.parameters(), 1)
            optimiser.step()
            schedule.step()
    return member.eval()


def _weight(sample: Sample) -> float:
    """An issue that is dropped without a word leaves the acts of a success. Such conversations were
    written on purpose, and at full weight would cast doubt on every plain success."""
    smooth = all(line.acts <= SMOOTH_ACTS for line in sample.encoded)
    finished = sample.encoded[-1].acts <= {"done", "answer", "works", "thanks", "close"}
    return SILENT_FAILURE_WEIGHT if smooth and finished and sample.example.resolved == 0 else 1.0


def _loss(
    member: Member, conversations: list[list[EncodedLine]], samples: list[Sample]
) -> torch.Tensor:
    classes, acts = member(conversations)
    lines = [line for conversation in conversations for line in conversation]
    possible = POSSIBLE_ACTS[[int(line.speaker) for line in lines]]
    targets = torch.stack([line.targets for line in lines])
    act_loss = binary_cross_entropy_with_logits(acts, targets, possible, reduction="sum") / len(
        lines
    )
    labels = torch.tensor([sample.label for sample in samples])
    class_losses = cross_entropy(classes, labels, label_smoothing=0.02, reduction="none")
    return (class_losses * torch.tensor(list(map(_weight, samples)))).mean() + ACT_WEIGHT * act_loss
