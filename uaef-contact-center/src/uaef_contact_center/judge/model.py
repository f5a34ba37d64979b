"""Runs the trained model. One stage finds what each line does; a second reads them in order."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from uaef.judges import onnx_session
from uaef_contact_center.judge.card import WEIGHTS
from uaef_contact_center.judge.encoder import Encoder
from uaef_contact_center.judge.lines import ACTS, Line
from uaef_contact_center.judge.pieces import pieces
from uaef_contact_center.judge.sequence import Encoded, Floats, distance, dots, inputs
from uaef_contact_center.rules.assessment import Cause

CLASSES = ("escalated", "assisted", "stranded", "automated", "nothing asked")
CAUSES = (None, *(cause for cause in Cause if cause is not Cause.NO_REPLY))


class Prediction(NamedTuple):
    """What the model makes of a conversation, before calibration."""

    classes: Floats
    """The probability of each of `CLASSES`."""
    causes: Floats
    """Of each of `CAUSES`, given that something went wrong."""
    acts: Floats
    """For each line, of each of `ACTS`."""
    went_wrong: Floats
    """Of each line, that it is where things went wrong."""
    distance: float
    """How far the lines are from those that the model was trained on."""

    @property
    def nothing_asked(self) -> float:
        return float(self.classes[CLASSES.index("nothing asked")])

    @property
    def contained(self) -> float:
        return self._share("stranded", "automated")

    @property
    def resolved(self) -> float:
        ends_on_a_request = float(self.acts[-1, ACTS.index("request")])
        return min(self._share("assisted", "automated"), 1 - ends_on_a_request)

    @property
    def cause(self) -> tuple[Cause | None, float]:
        """The likeliest, and its probability."""
        return CAUSES[self.causes.argmax()], float(self.causes.max())

    def automated(self, contained: float, resolved: float) -> float:
        """The chance of both, given the calibrated chance of each."""
        if_resolved = self._share("automated") / max(self._share("assisted", "automated"), 1e-9)
        return min(max(resolved * if_resolved, contained + resolved - 1), contained)

    def _share(self, *outcomes: str) -> float:
        chances = [float(self.classes[CLASSES.index(outcome)]) for outcome in outcomes]
        return min(sum(chances) / float(self.classes[:-1].sum()), 1)


class Model:
    """Threads may share it. Each call uses one core."""

    def __init__(self) -> None:
        self._encoder = Encoder()
        self._reader = onnx_session(WEIGHTS / "reader.onnx")
        with np.load(WEIGHTS / "lines.npz") as arrays:
            self._arrays = {name: arrays[name].astype(np.float32) for name in arrays}
        pieces("")  # loaded by this thread, the tokenizer fills the memory that the encoder freed

    def predict(self, lines: Sequence[Line]) -> Prediction:
        return self.read(self.encode(lines))

    def read(self, encoded: Encoded) -> Prediction:
        outputs = self._reader.run(None, {"lines": inputs(encoded)})
        return Prediction._make([*outputs, distance(encoded, self._arrays["landmarks"])])

    def encode(self, lines: Sequence[Line]) -> Encoded:
        learnt = self._arrays
        features, states = map(np.array, zip(*self._encoder.pool(lines), strict=True))
        topics = dots(states, learnt["topic"])
        return Encoded(
            np.array([line.speaker for line in lines], np.int64),
            np.array([line.failed for line in lines], np.float32),
            (1 + np.tanh((dots(features, learnt["acts"]) + learnt["acts_bias"]) / 2)) / 2,
            topics / np.linalg.norm(topics, axis=1, keepdims=True),
        )


load = cache(Model)
