"""Turns the head's probabilities into verdicts, or into `undecided`."""

from uaef.judges import LocalJudge
from uaef.models import AgentTrace
from uaef_contact_center.assessment import Assessment, Opinion
from uaef_contact_center.evidence import Transfer
from uaef_contact_center.local.grounds import Ground, Grounds
from uaef_contact_center.local.head import load
from uaef_contact_center.local.language import is_readable
from uaef_contact_center.local.lines import Line, Speaker, lines_of

_SURE_THAT_NOTHING_WAS_ASKED = 0.9
_UNREADABLE = Opinion(None, "The local judge reads English only.")


def assess(trace: AgentTrace, transfer: Transfer | None, judge: LocalJudge) -> Assessment:
    head = load(judge)
    lines = lines_of(trace, transfer)
    if not lines or not is_readable(lines, head.encoder):
        return _on_evidence_alone(lines, transfer)
    prediction = head.predict(lines)
    classes, grounds = prediction.classes, Grounds(lines, prediction.acts)
    asked = 1 - classes["nothing asked"]
    automated = 0.0 if transfer else classes["automated"] / asked
    contained = 0.0 if transfer else automated + classes["stranded"] / asked
    resolved = (classes["automated"] + classes["assisted"]) / asked
    handoff = Ground(f"{transfer.reason}.", transfer.message) if transfer else grounds.handoff()
    cause, went_wrong_at = grounds.cause()
    return Assessment(
        _opinion("contained", contained, head.card.containment_threshold, grounds.kept(), handoff),
        _opinion(
            "resolved",
            resolved,
            head.card.resolution_threshold,
            grounds.success(),
            grounds.failure(),
        ),
        asked_for_nothing=classes["nothing asked"] >= _SURE_THAT_NOTHING_WAS_ASKED,
        cause=cause,
        went_wrong_at=went_wrong_at,
        handoff_at=handoff.message if handoff.is_specific else None,
        automated_probability=round(automated, 4),
    )


def _opinion(
    quality: str, probability: float, threshold: float, yes: Ground, no: Ground
) -> Opinion:
    leaning = probability >= 0.5
    ground, confidence = (yes, probability) if leaning else (no, 1 - probability)
    finding = quality if leaning else f"not {quality}"
    probability = round(min(probability, 1), 4)
    plausible = max(probability - 0.15, 0), min(probability + 0.15, 1)
    if confidence < threshold:
        reason = f"The local judge is not sure, and leans to {finding} ({confidence:.0%})."
        return Opinion(None, reason, [ground.message], probability, plausible)
    reason = f"{finding.capitalize()}. {ground.text}"
    plausible = min(plausible[0], leaning), max(plausible[1], leaning)
    return Opinion(leaning, reason, [ground.message], probability, plausible)


def _on_evidence_alone(lines: list[Line], transfer: Transfer | None) -> Assessment:
    if transfer is None:
        return Assessment(_UNREADABLE, _UNREADABLE)
    containment = Opinion(False, f"Not contained. {transfer.reason}.", [transfer.message])
    before = [line for line in lines if line.message <= transfer.message]
    # The transfer is itself one line. With no other from the bot, nothing was done or explained.
    if sum(line.speaker is not Speaker.CUSTOMER for line in before) > 1:
        return Assessment(containment, _UNREADABLE, handoff_at=transfer.message)
    reason = "Not resolved. The bot handed over without a word or any other action."
    return Assessment(
        containment, Opinion(False, reason, [transfer.message]), handoff_at=transfer.message
    )
