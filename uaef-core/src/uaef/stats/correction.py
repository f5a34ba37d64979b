"""The rate corrected for the judge's errors, by prediction-powered inference (PPI++)."""

from pydantic import BaseModel

from uaef.runs import Run

DOCUMENT = "corrected"


class CorrectedRate(BaseModel):
    estimate: float
    low: float
    high: float
    labels: int
    """How many labels of a random sample it rests on."""
    conversations: int
    """How many the run held."""


def kept_corrections(run: Run) -> dict[str, CorrectedRate]:
    """Those that still describe the run, which --resume can have added to."""
    kept = {name: CorrectedRate(**rate) for name, rate in (run.document(DOCUMENT) or {}).items()}
    return {name: rate for name, rate in kept.items() if rate.conversations == len(run)}
