"""Runs the trained head. One network finds what each line does; a second reads them in order."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import BaseModel

from uaef.errors import UsageError
from uaef.judges import LocalJudge, SentenceEncoder, onnx_session
from uaef_contact_center.local.lines import ACTS, Line

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

WEIGHTS = Path(__file__).parent / "weights"
CLASSES = ("escalated", "assisted", "stranded", "automated", "nothing asked")


class HeadCard(BaseModel):
    """What training recorded beside the weights."""

    version: str
    encoder_sha256: str
    conversations: int
    containment_threshold: float
    resolution_threshold: float
    """The least probability, either way, at which the judge decides."""


@dataclass(frozen=True)
class Prediction:
    classes: dict[str, float]
    acts: list[dict[str, float]]
    """For each line, the probability of each act."""


class Head:
    def __init__(self, encoder: SentenceEncoder) -> None:
        self.card = _card()
        if encoder.fingerprint != self.card.encoder_sha256:
            raise UsageError(
                "This encoder is not the one that the local judge was trained on. Use "
                "onnx/model_quantized.onnx and tokenizer.json of Xenova/all-MiniLM-L6-v2."
            )
        self.encoder = encoder
        self._line, self._conversation = _session("line.onnx"), _session("conversation.onnx")

    def predict(self, lines: Sequence[Line]) -> Prediction:
        import numpy as np

        acts, summaries = [], []
        for line, tokens in zip(lines, token_vectors(lines, self.encoder), strict=True):
            speaker, failed = (
                np.array([line.speaker], np.int64),
                np.array([line.failed], np.float32),
            )
            found, summary = self._line.run(
                None, {"tokens": tokens, "speaker": speaker, "failed": failed}
            )
            acts.append(dict(zip(ACTS, found.tolist(), strict=True)))
            summaries.append(summary)
        (classes,) = self._conversation.run(None, {"lines": np.stack(summaries)})
        return Prediction(dict(zip(CLASSES, classes.tolist(), strict=True)), acts)


def token_vectors(lines: Sequence[Line], encoder: SentenceEncoder) -> list[NDArray[np.float32]]:
    """Sentences are encoded apart, so that one reads the same in a terse reply and a wordy one."""
    import numpy as np

    vectors = iter(encoder.token_vectors([text for line in lines for text in line.sentences]))
    return [np.concatenate(list(islice(vectors, len(line.sentences)))) for line in lines]


def load(judge: LocalJudge) -> Head:
    return _head(judge.encoder)


def head_version() -> str:
    return _card().version


_head = cache(Head)


@cache
def _card() -> HeadCard:
    return HeadCard.model_validate_json((WEIGHTS / "card.json").read_bytes())


def _session(name: str) -> Any:
    return onnx_session(WEIGHTS / name)
