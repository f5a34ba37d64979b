"""Runs the trained model. One stage finds what each line does; a second reads them in order."""

import os
from collections.abc import Sequence
from functools import cache

import numpy as np

from uaef.judges import onnx_session
from uaef_contact_center.judge.card import WEIGHTS
from uaef_contact_center.judge.lines import Line
from uaef_contact_center.judge.pieces import batches, pack, windows
from uaef_contact_center.judge.prediction import Prediction
from uaef_contact_center.judge.sequence import Encoded, distance, dots, inputs

_MOST_THREADS = 4


class Model:
    def __init__(self) -> None:
        self._encoder = onnx_session(WEIGHTS / "encoder.onnx", min(_cores(), _MOST_THREADS))
        self._reader = onnx_session(WEIGHTS / "reader.onnx")
        with np.load(WEIGHTS / "lines.npz") as arrays:
            self._arrays = {name: arrays[name].astype(np.float32) for name in arrays}

    def predict(self, lines: Sequence[Line]) -> Prediction:
        encoded = self.encode(lines)
        outputs = self._reader.run(None, {"lines": inputs(encoded)})
        return Prediction._make([*outputs, distance(encoded, self._arrays["landmarks"])])

    def encode(self, lines: Sequence[Line]) -> Encoded:
        learnt = self._arrays
        speakers = np.array([line.speaker for line in lines], np.int64)
        features = np.zeros((len(lines), learnt["acts"].shape[1]), np.float32)
        totals = np.zeros((len(lines), len(learnt["topic"])), np.float32)
        for batch in batches(windows(line.text) for line in lines):
            packed = pack(batch)
            owners = packed.pop("lines")
            found, states = self._encoder.run(None, packed | {"speakers": speakers[owners]})
            for number in batch:
                its = owners == number
                features[number], totals[number] = found[its].max(0, initial=0), states[its].sum(0)
        topics = dots(totals, learnt["topic"])
        return Encoded(
            speakers,
            np.array([line.failed for line in lines], np.float32),
            (1 + np.tanh((dots(features, learnt["acts"]) + learnt["acts_bias"]) / 2)) / 2,
            topics / np.linalg.norm(topics, axis=1, keepdims=True),
        )


load = cache(Model)


def _cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
