"""What a simulation adds to its run's summary and exit status."""

from collections import Counter
from collections.abc import Iterable
from itertools import islice
from statistics import median

from uaef.models import Status
from uaef.report import Bar, Bars, Section, Table, Tone
from uaef.runs import Run
from uaef.wording import counted, listed

_ENDINGS: dict[str, tuple[str, Tone]] = {
    "finished": ("the customer had no more to say", "neutral"),
    "handed_over": ("passed to a person", "neutral"),
    "gave_up": ("the bot went in circles", "bad"),
    "bot_failed": ("a crash, a timeout or an empty reply", "bad"),
    "no_answer": ("the simulator's limit: not measured", "unknown"),
    "needs_tool": ("the bot asked its caller to run a tool: not measured", "unknown"),
    "customer_failed": ("the customer's model failed: not measured", "unknown"),
}
_MOST_ROWS = 10
# What fails a simulation unless a gate names it.
_REQUIRED = {"code_bot_replied": "The bot failed in", "as_expected": "Expectations were missed in"}


def exit_status(run: Run, gated: set[str]) -> int:
    """Apart from the gates, which decide for the metrics that they name."""
    seen = [
        each for name in _REQUIRED.keys() - gated for each in run.observations(name, pooled=True)
    ]
    if any(each.score == 0 for each in seen):
        return 1
    return 3 if any(each.status in (Status.ERROR, Status.UNDECIDED) for each in seen) else 0


def simulation_sections(run: Run) -> list[Section]:
    if not _REQUIRED.keys() <= {metric.name for metric in run.info.metrics}:
        return []
    records = [r for r in run.records() if isinstance(r.metadata.get("simulation"), dict)]
    if not records:
        return []
    notes = [record.metadata["simulation"] for record in records]
    endings = Counter(record.metadata["ending"] for record in records)
    bars = [
        Bar(label=name, count=endings[name], note=note, tone=tone, where={"ending": name})
        for name, (note, tone) in _ENDINGS.items()
        if endings[name]
    ]
    brief, tables = [], []
    if seconds := sorted(each for note in notes for each in note["reply_seconds"]):
        slow = seconds[int(0.95 * len(seconds))]
        brief.append(
            f"Reply time: median {median(seconds):.2f} s, 95% within {slow:.2f} s, "
            f"longest {seconds[-1]:.2f} s."
        )
    for metric, lead in _REQUIRED.items():
        scores = run.observations_at(metric)
        if failed := [
            r for r in run.records() if r.position in scores and scores[r.position].score == 0
        ]:
            brief.append(f"{lead} {len(failed):,}: {listed([record.id for record in failed])}.")
            reasons = ((r.id, run.scores(r.position, rates=True)[metric].reason) for r in failed)
            title = f"{lead} {counted(len(failed), 'conversation')}"
            tables.append(_table(title, "Why", reasons, len(failed)))
    limited = [r for r in records if r.metadata["ending"] == "no_answer"]
    if asked := [(r.id, r.metadata["simulation"]["unanswered"]) for r in limited]:
        brief.append(
            f"Not measured, as the scenario lacks an answer: {len(asked):,}. Add it to `facts`."
        )
        first = {question: id_ for id_, question in reversed(asked)}
        rows = [
            (first[question], question + f" (in {times:,} conversations)" * (times > 1))
            for question, times in Counter(question for _, question in asked).most_common()
        ]
        tables.append(
            _table("Questions that the scenario cannot answer", "Question", rows, len(rows))
        )
    blocks: list[Bars | Table | str] = [
        f"The bot was {notes[0]['bot']}, and the customer was {notes[0]['customer']}.",
        *brief,
        Bars(title="How conversations ended", total=len(records), bars=bars),
        *tables,
    ]
    if corrected := sum((Counter(note.get("corrections")) for note in notes), Counter[str]()):
        counts = ", ".join(f"{fault.replace('_', ' ')} {n:,}" for fault, n in corrected.items())
        blocks.append(f"Turns of the customer's model that were corrected: {counts}.")
    return [Section(title="Simulation", blocks=blocks, brief=brief)]


def _table(title: str, column: str, rows: Iterable[tuple[str, str]], total: int) -> Table:
    more = total - _MOST_ROWS
    note = f"And {more:,} more." if more > 0 else ""
    shown = [list(row) for row in islice(rows, _MOST_ROWS)]
    return Table(title=title, header=["Conversation", column], rows=shown, note=note)
