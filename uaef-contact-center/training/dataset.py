"""The training conversations, read and encoded exactly as the judge reads a user's."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import corpus
import torch
from network import EncodedLine

from uaef.judges import SentenceEncoder
from uaef_contact_center.evidence import find_transfer
from uaef_contact_center.local.head import CLASSES, token_vectors
from uaef_contact_center.local.lines import ACTS, lines_of


@dataclass(frozen=True)
class Sample:
    example: corpus.Example
    encoded: list[EncodedLine]
    label: int
    """An index into `CLASSES`."""
    has_transfer: bool
    """Hard evidence settles its containment."""


def load(encoder: SentenceEncoder, every: int = 1) -> list[Sample]:
    return [_sample(example, encoder) for example in corpus.read()[::every]]


def load_phrases(encoder: SentenceEncoder, every: int = 1) -> list[EncodedLine]:
    return [
        line for phrase in corpus.read_phrases()[::every] for line in _encoded([phrase], encoder)
    ]


def _sample(example: corpus.Example, encoder: SentenceEncoder) -> Sample:
    if example.contained is None or example.resolved is None:
        label = CLASSES.index("nothing asked")
    else:
        label = 2 * example.contained + example.resolved
    has_transfer = find_transfer(corpus.to_trace(example.lines)) is not None
    return Sample(example, _encoded(example.lines, encoder), label, has_transfer)


def _encoded(written: Sequence[corpus.Line], encoder: SentenceEncoder) -> list[EncodedLine]:
    trace = corpus.to_trace(written)
    lines = lines_of(trace, find_transfer(trace))
    encoded = []
    for line, tokens in zip(lines, token_vectors(lines, encoder), strict=True):
        acts = written[line.message - 1].tags or frozenset({"human"})
        targets = torch.tensor([float(act in acts) for act in ACTS])
        vectors = torch.from_numpy(tokens).bfloat16()
        encoded.append(EncodedLine(vectors, line.speaker, line.failed, acts, targets))
    return encoded


def folds_by_industry(samples: list[Sample], count: int) -> list[int]:
    """Each sample's fold. An industry is never split, and the folds are about equal."""
    sizes, fold_of = [0] * count, {}
    for industry, size in Counter(sample.example.industry for sample in samples).most_common():
        fold_of[industry] = sizes.index(min(sizes))
        sizes[fold_of[industry]] += size
    return [fold_of[sample.example.industry] for sample in samples]
