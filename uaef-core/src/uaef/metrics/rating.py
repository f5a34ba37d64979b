"""Asks for a rating on a scale, for a conversation or for each of its turns, and reads it."""

from collections.abc import Mapping, Sequence
from functools import cache
from statistics import fmean
from typing import Annotated, Any

from pydantic import BeforeValidator, Field, create_model

from uaef.judges import Question, Verdict
from uaef.metrics.scales import ScoreNormalizer
from uaef.models import Turn

Scale = tuple[int, int]


def _not_a_flag(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("a number is required")
    return value


@cache
def _rating(scale: Scale) -> type[Verdict]:
    low, high = scale
    score = Field(ge=low, le=high, description=f"An integer from {low} to {high}.")
    number = Annotated[int, BeforeValidator(_not_a_flag)]
    return create_model("Rating", __base__=Verdict, score=(number, score))


@cache
def _turn_ratings(scale: Scale) -> type[Verdict]:
    turn = create_model("TurnRating", __base__=_rating(scale), turn=(int, ...))
    return create_model("TurnRatings", __base__=Verdict, turns=(list[turn], ...))  # type: ignore[valid-type]


def rating_question(
    rubric: str, scale: Scale, turns: Sequence[Turn], material: Mapping[str, str]
) -> Question[Any]:
    if len(turns) < 2:
        return Question(rubric, _rating(scale), material)
    wanted = [turn.number for turn in turns]

    def check(verdict: Any) -> None:
        if sorted(rating.turn for rating in verdict.turns) != wanted:
            raise ValueError(f"each of the turns {wanted} needs exactly one rating")

    listed = "; ".join(
        f"turn {turn.number}: message {', '.join(map(str, turn.replies))}" for turn in turns
    )
    instruction = f"Rate each of these replies on its own, given what came before it ({listed})."
    return Question(f"{rubric}\n\n{instruction}", _turn_ratings(scale), material, check)


def read_rating(
    verdict: Any, scale: Scale, turns: Sequence[Turn]
) -> tuple[float, str, dict[str, Any]]:
    """The score from 0 to 1, its reason and its metadata."""

    def fraction(rating: Any) -> float:
        return ScoreNormalizer.from_range(rating.score, *scale) / 100

    def entry(turn: Turn, rating: Any) -> dict[str, Any]:
        return {"turn": turn.number, "score": fraction(rating), "reason": rating.explanation}

    if len(turns) < 2:
        metadata = {"raw": verdict.score, "messages": verdict.messages}
        if turns:
            metadata["per_turn"] = [entry(turns[0], verdict)]
        return fraction(verdict), verdict.explanation, metadata
    by_number = {rating.turn: rating for rating in verdict.turns}
    per_turn = [entry(turn, by_number[turn.number]) for turn in turns]
    return (fmean(row["score"] for row in per_turn), *weakest_turn(per_turn, turns))


def weakest_turn(
    per_turn: list[dict[str, Any]], turns: Sequence[Turn]
) -> tuple[str, dict[str, Any]]:
    """The reason and metadata of a mean over turns."""
    scored = [row for row in per_turn if row["score"] is not None]
    weakest = min(scored, key=lambda row: row["score"])
    reason = f"Mean of {len(scored)} turns. Lowest is turn {weakest['turn']}: {weakest['reason']}"
    messages = list(turns[weakest["turn"] - 1].replies)
    return reason.rstrip(": "), {"per_turn": per_turn, "messages": messages}
