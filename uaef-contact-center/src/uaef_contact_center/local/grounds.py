"""Finds the lines that bear a verdict out. It names only acts that the head clearly saw."""

from collections.abc import Sequence
from typing import NamedTuple

from uaef_contact_center.assessment import Cause
from uaef_contact_center.local.lines import Line, Speaker

_CLEARLY = 0.6
_HANDOFFS = {
    "transfer": "The bot passed the customer to a person.",
    "human": "A tool left the issue to people.",
    "ticket": "A ticket or callback left the issue to people.",
    "redirect": "The bot sent the customer to another channel.",
    "accept": "The customer accepted the offer of a person.",
}
_NEAR_HANDOFFS = {
    "decline": "The customer did not take up a person.",
    "person": "The customer asked for a person, but was not given one.",
    "offer": "A person was offered, but not brought in.",
    "mention": "Support was named only as a fallback.",
    "bot": "The hand-off was to another bot.",
}
_SUCCESSES = {
    "works": "The customer confirmed it.",
    "done": "The bot reported that it was done.",
    "steps": "The bot gave instructions.",
    "answer": "The bot answered the question.",
}
_FAILURES = {
    Cause.ASKED_FOR_PERSON: "The customer asked for a person.",
    Cause.POLICY_REFUSAL: "The bot refused a request.",
    Cause.MISSING_CAPABILITY: "The bot said that it cannot do this.",
    Cause.TOOL_FAILURE: "A tool or system failed.",
    Cause.MISUNDERSTANDING: "The bot did not understand.",
    Cause.CUSTOMER_LEFT: "The bot's last question went unanswered.",
    Cause.FALSE_SUCCESS: "The bot reported a success that the conversation contradicts.",
}
_OTHER_FAILURES = {
    "unavailable": "What the customer wanted was not available.",
    "giveup": "The customer gave up.",
    "fails": "The customer said that it did not work.",
    **_HANDOFFS,
}
_CAUSING_ACTS = {
    "refuse": Cause.POLICY_REFUSAL,
    "cannot": Cause.MISSING_CAPABILITY,
    "error": Cause.TOOL_FAILURE,
    "confused": Cause.MISUNDERSTANDING,
    "person": Cause.ASKED_FOR_PERSON,
}


class Ground(NamedTuple):
    text: str
    message: int
    is_specific: bool = True


class Grounds:
    def __init__(self, lines: Sequence[Line], acts: Sequence[dict[str, float]]) -> None:
        self._lines = lines
        self._acts = [
            {act for act, chance in found.items() if chance >= _CLEARLY} for found in acts
        ]

    def handoff(self) -> Ground:
        return self._latest(_HANDOFFS, "The conversation reads as passed on to people.")

    def kept(self) -> Ground:
        return self._latest(_NEAR_HANDOFFS, "No hand-off to people was found.")

    def success(self) -> Ground:
        return self._latest(_SUCCESSES, "Nothing reads as left open.")

    def failure(self) -> Ground:
        cause, message = self.cause()
        if cause and message:
            return Ground(_FAILURES[cause], message)
        return self._latest(_OTHER_FAILURES, "An issue reads as left open.")

    def cause(self) -> tuple[Cause | None, int | None]:
        """The first thing that went wrong, and its message."""
        for place, acts in enumerate(self._acts):
            causes = [cause for act, cause in _CAUSING_ACTS.items() if act in acts]
            if self._is_false_success(place):
                causes = [Cause.FALSE_SUCCESS]
            if causes and not self._was_overcome(place, causes[0]):
                return causes[0], self._lines[place].message
        spoken = [n for n, line in enumerate(self._lines) if line.speaker is not Speaker.TOOL]
        if spoken and "ask" in self._acts[spoken[-1]] and not self.handoff().is_specific:
            return Cause.CUSTOMER_LEFT, self._lines[spoken[-1]].message
        return None, None

    def _is_false_success(self, place: int) -> bool:
        if "done" not in self._acts[place] or self._acts[place] & _CAUSING_ACTS.keys():
            return False
        tool_failed = place > 0 and (
            self._lines[place - 1].failed or "fail" in self._acts[place - 1]
        )
        denied = any("fails" in acts for acts in self._acts[place + 1 : place + 2])
        return tool_failed or denied

    def _was_overcome(self, place: int, cause: Cause) -> bool:
        """A refusal stands whatever else is done; a fault or a muddle can be got past."""
        later = set[str]().union(*self._acts[place + 1 :])
        if cause is Cause.ASKED_FOR_PERSON:
            return "decline" in later
        return cause in (Cause.TOOL_FAILURE, Cause.MISUNDERSTANDING) and "write" in later

    def _latest(self, texts: dict[str, str], otherwise: str) -> Ground:
        for line, acts in zip(reversed(self._lines), reversed(self._acts), strict=True):
            for act, text in texts.items():
                if act in acts:
                    return Ground(text, line.message)
        return Ground(otherwise, self._lines[-1].message, is_specific=False)
