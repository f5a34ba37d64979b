"""Tunes the encoder once for each group of sources that is left out, and once on them all."""

from concurrent.futures import Executor
from pathlib import Path
from zlib import crc32

import dataset
import torch
from base import LAYERS
from corpus import Example
from encoder import Encoder
from torch import Tensor
from tuning import tune

from uaef_contact_center.judge.lines import Line

# Sources that share an author's brief or a style are left out together.
FOLDS = [
    set(names.split())
    for names in (
        "abcd desk invented-live spoken ivr multiwoz flodial wordy edge longa longb unseen",
        "helpdesk abroad star faqbot taskmaster4 assistant voice tools chat",
        "social threads sgd calls errands tau-retail slots mixed agent canned",
    )
]
# Each teaches a distinction that no other source shows, so every fold gets a part of it.
SPREAD = {"brief", "quick"}
NEVER_TRAINED_ON = {"unseen"}
LEFT_OUT = [None, *range(len(FOLDS))]
_LINES_A_JOB = 5000

Readings = dict[tuple[int, str], tuple[Tensor, Tensor]]
"""Acts and topics, by speaker and text."""


def fold_of(example: Example) -> int:
    if example.source in SPREAD:
        return crc32(example.id.encode()) % len(FOLDS)
    return [example.source in sources for sources in FOLDS].index(True)


def tune_all(pool: Executor, folder: Path) -> tuple[Encoder, list[Readings]]:
    """The encoder to ship, and what each fold's made of the sources that it never saw.

    What `folder` already holds is not made again.
    """
    if not (folder / "topics.pt").exists():
        torch.save(_pretrained_topics(pool), folder / "topics.pt")
    paths = [folder / f"fold-{number}.pt" for number in range(len(LEFT_OUT))]
    list(pool.map(_tune_without, LEFT_OUT, paths))
    (weights, _), *held_out = map(torch.load, paths)
    encoder = Encoder()
    encoder.load_state_dict(weights)
    return encoder, [readings for _, readings in held_out]


def _tune_without(fold: int | None, path: Path) -> None:
    if path.exists():
        return
    texts, topics = torch.load(path.with_name("topics.pt"))
    seen, unseen = dataset.phrases(), []
    for sample in dataset.samples():
        if fold_of(sample.example) == fold:
            unseen += sample.lines
        elif sample.example.source not in NEVER_TRAINED_ON:
            seen += sample.lines
    encoder = tune(seen, dict(zip(texts, topics, strict=True)))
    readings: Readings = {}
    if lines := [one.line for one in dataset.distinct(unseen)]:
        encoded = encoder.encode(lines)
        keys = [(int(line.speaker), line.text) for line in lines]
        readings = dict(
            zip(keys, zip(encoded.acts.sigmoid(), encoded.topics, strict=True), strict=True)
        )
    torch.save((encoder.state_dict(), readings), path)


def _pretrained_topics(pool: Executor) -> tuple[list[str], Tensor]:
    tagged = dataset.phrases() + [one for sample in dataset.samples() for one in sample.lines]
    lines = [one.line for one in dataset.distinct(tagged)]
    jobs = [lines[start : start + _LINES_A_JOB] for start in range(0, len(lines), _LINES_A_JOB)]
    return [line.text for line in lines], torch.cat(list(pool.map(_topics_of, jobs)))


def _topics_of(lines: list[Line]) -> Tensor:
    return Encoder(LAYERS).encode(lines).topics
