"""Varies a training conversation in ways that change none of its labels."""

import random
from collections import defaultdict
from dataclasses import replace
from itertools import takewhile

import torch
from dataset import Sample
from network import EncodedLine

from uaef_contact_center.local.head import CLASSES

SHARE_LENGTHENED = 0.4
SHARE_REWORDED = 0.4


class Reworder:
    """Says some lines again in stock phrases, so that an act is not learnt from its topic."""

    def __init__(self, phrases: list[EncodedLine], rng: random.Random) -> None:
        self._rng = rng
        self._phrases = defaultdict(list)
        for phrase in phrases:
            self._phrases[min(phrase.acts)].append(phrase)

    def __call__(self, lines: list[EncodedLine]) -> list[EncodedLine]:
        if self._rng.random() > SHARE_REWORDED:
            return lines
        return [self._reworded(line) if self._rng.random() < 0.5 else line for line in lines]

    def _reworded(self, line: EncodedLine) -> EncodedLine:
        if not line.acts <= self._phrases.keys():
            return line
        chosen = [self._rng.choice(self._phrases[act]) for act in sorted(line.acts)]
        tokens = torch.cat([phrase.tokens for phrase in chosen])
        return replace(line, tokens=tokens, failed=chosen[0].failed)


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
        self._detours = [detour for lines in self._settled if (detour := _detour(lines))]

    def __call__(self, sample: Sample) -> list[EncodedLine]:
        lines, rng = list(sample.encoded), self._rng
        requests = [n + 1 for n, line in enumerate(lines[:-1]) if line.acts == {"request"}]
        if not requests or rng.random() > SHARE_LENGTHENED:
            return lines
        if rng.random() < 0.3:
            return rng.choice(self._settled) + lines
        if rng.random() < 0.5 and any("done" in line.acts for line in lines[requests[0] :]):
            return lines[: requests[0]] + rng.choice(self._detours) + lines[requests[0] :]
        place = rng.choice(requests)
        for exchange in rng.choices(self._exchanges, k=rng.randint(1, 3)):
            lines[place:place] = exchange
        return lines


def _detour(lines: list[EncodedLine]) -> list[EncodedLine]:
    """From a task that was done in the end: its start, up to the customer's reply to a setback."""
    start = next((n + 1 for n, line in enumerate(lines) if "request" in line.acts), len(lines))
    stretch = list(takewhile(lambda line: not line.acts & {"write", "done"}, lines[start:]))
    ends = [n + 2 for n, line in enumerate(stretch[:-1]) if line.acts & {"unavailable", "error"}]
    return stretch[: ends[-1]] if ends and start + len(stretch) < len(lines) else []


def _without_farewell(lines: list[EncodedLine]) -> list[EncodedLine]:
    while len(lines) > 1 and lines[-1].acts <= {"close", "thanks"}:
        lines = lines[:-1]
    return lines
