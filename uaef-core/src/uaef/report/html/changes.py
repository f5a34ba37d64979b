"""What changed since a baseline, in a manager's words, and the two sides of each flip."""

from collections import defaultdict
from collections.abc import Container, Iterator, Mapping
from typing import NamedTuple

from uaef.report.chat import Data
from uaef.report.content.comparison import obstacles
from uaef.report.html.selection import Selection, in_turn
from uaef.report.html.survey import Filter, Survey
from uaef.report.text import cut, said_once
from uaef.runs import Run, SharedRun
from uaef.stats import Comparison, MetricComparison, percent
from uaef.stats.pairing import Key
from uaef.stats.remedies import in_words
from uaef.wording import counted, listed

_LONGEST_ID = 200
_SLIGHT = 0.05
"""A worsening that may have gone unseen is worth a warning from this size."""
_MATCHING = {
    "case_id": "Each test case is compared with itself in the earlier run.",
    "id": "Each conversation is compared with the earlier one of its id and opening request.",
    None: "The runs hold different conversations, so only their rates are compared.",
}
_BASES = {
    "local": "Nobody has checked the local judge on this data. The ranges allow for its error.",
    "judge": "Nobody has checked the remote judge. The ranges take its verdicts as true.",
}


class Harm(NamedTuple):
    """Of a rate that should be low, such as `stranded`."""

    metric: str
    new: int
    """Conversations, or cases, that count towards it more than they did."""
    untraced: Filter
    """Those that count towards it now, and were absent or not decided before."""


class Changes:
    def __init__(
        self, baseline: SharedRun, comparison: Comparison, run: SharedRun, survey: Survey
    ) -> None:
        self._baseline, self._run, self._survey, self._names = baseline, run, survey, survey.names
        self.comparison = comparison
        comparison.baseline = run.text(baseline.path.name)
        figures = comparison.figures
        self.noun = "test case" if comparison.paired_by == "case_id" else "conversation"
        self.harms = [
            self._harm(name) for name, m in figures.items() if m.higher_is_better is False
        ]
        self.state, self.verdict = self._verdict()
        self.findings = " ".join(self._findings())
        self.notes = [run.text(note) for note in self._notes()]
        ends = [abs(end) for m in figures.values() for end in (m.low, m.high) if end]
        self.reach = max([0.05, *ends]) * 1.1  # how far from no change the drawn scale goes
        self._flipping = [*(harm.metric for harm in self.harms), *comparison.metrics]
        self.flips = sum(len(figures[name].flipped) for name in self._flipping)

    def outcome(self, metric: MetricComparison) -> str:
        if metric.outcome == "unclear" and _hidden(metric) < _SLIGHT:
            return "steady or better"
        unsure = metric.outcome in ("unclear", "cannot be decided")
        return "cannot tell" if unsure else metric.outcome

    def hold_flips(self, selection: Selection) -> list[Data]:
        """Each metric's worst first. Of a case with repeats, the two trials that differ most."""

        def hold(flip: Data) -> Data:
            selection.hold_earlier(self._baseline, flip["earlier"])
            selection.hold(flip["position"])
            return flip

        return selection.within(0.25, in_turn(map(self._sides, self._flipping)), hold)

    def _verdict(self) -> tuple[str, str]:
        """Only a narrow range, or one wholly on the good side, may read as good news."""
        figures = {self._names[name]: each for name, each in self.comparison.figures.items()}
        if worse := [name for name, each in figures.items() if each.failed]:
            return "worse", f"Worse than before on {listed(worse)}."
        unsure = "Cannot tell whether it got worse"
        if suspect := [n for n, each in figures.items() if each.undecided and not each.hidden_drop]:
            return "unknown", f"{unsure}: {listed(suspect)} may well have."
        if self.comparison.exit_status:
            return "unknown", f"{unsure}: too much is missing, unmeasured or unsure."
        name = max(figures, key=lambda name: _hidden(figures[name]))
        hidden = f"{_hidden(figures[name]) * 100:.1f} points"
        if _hidden(figures[name]) >= _SLIGHT:
            return "unknown", f"{unsure}: {name} could be worse by up to {hidden}."
        if _hidden(figures[name]):
            return "steady", f"Nothing got worse by more than {hidden}."
        return "better", "Nothing got worse."

    def _findings(self) -> Iterator[str]:
        for harm in self.harms:
            if harm.new:
                yield f"Newly {self._names[harm.metric].lower()}: {counted(harm.new, self.noun)}."
        figures = self.comparison.figures.items()
        if better := [self._names[name] for name, each in figures if each.verdict == "better"]:
            yield f"Better than before on {listed(better)}."

    def _notes(self) -> Iterator[str]:
        figures = self.comparison.figures
        yield _MATCHING[self.comparison.paired_by]
        bases = {each.basis for each in figures.values()}
        yield from (words for basis, words in _BASES.items() if basis in bases)
        doubts = ((self._names[n], doubt) for n, each in figures.items() for doubt in _doubts(each))
        for note in (*self.comparison.notes, *said_once(doubts)):
            plain = note.replace("candidate", "new run").replace("baseline", "earlier run")
            yield self._names.within(plain)

    def _harm(self, metric: str) -> Harm:
        new = sum(f.candidate > f.baseline for f in self.comparison.figures[metric].flipped)
        pairing = self.comparison.pairing
        olds, news = (pairing.baseline, pairing.candidate) if pairing else ({}, {})
        sides = ((self._baseline, olds), (self._run, news))
        unknown = {
            keys.get(position)
            for run, keys in sides
            for each, positions in run.pools(metric)
            if each.score is None
            for position in positions
        }
        now = self._survey.behind(metric).positions
        untraced = (p for p in now if p not in news or news[p] in unknown)
        label = "now, and not known before"
        return Harm(metric, new, self._survey.add_filter(self._names[metric], label, untraced))

    def _sides(self, metric: str) -> Iterator[Data]:
        change, pairing = self.comparison.figures[metric], self.comparison.pairing
        if not (pairing and change.flipped):
            return
        names = {flip.id for flip in change.flipped}
        olds = _trials(self._baseline, metric, pairing.baseline, names)
        news = _trials(self._run, metric, pairing.candidate, names)
        keys = defaultdict(list)
        for key in filter(olds.__contains__, news):
            keys[key.name].append(key)
        for flip in change.flipped:
            fell = flip.candidate < flip.baseline
            before, after = (max, min) if fell else (min, max)
            key = after(keys[flip.id], key=lambda k: after(news[k])[0] - before(olds[k])[0])
            shown = self._run.by_position[after(news[key])[1]]
            name = shown.case_id if key.opening is None else shown.id
            scores = (percent(score, 0, change.marks) for score in (flip.baseline, flip.candidate))
            yield {
                "metric": metric,
                "id": cut(name or "", _LONGEST_ID),
                "worse": fell is not (change.higher_is_better is False),
                "change": " → ".join(scores),
                "repeated": len(olds[key]) > 1 or len(news[key]) > 1,
                "earlier": before(olds[key])[1],
                "position": shown.position,
            }


def _hidden(metric: MetricComparison) -> float:
    """The largest worsening that its range allows."""
    if metric.higher_is_better is None or metric.low is None or metric.high is None:
        return 0
    return max(-metric.low if metric.higher_is_better else metric.high, 0)


def _doubts(metric: MetricComparison) -> Iterator[str]:
    yield from obstacles(metric)
    if metric.undecided:
        yield in_words(metric.remedies)


def _trials(
    run: Run, metric: str, keys: Mapping[int, Key], names: Container[str]
) -> dict[Key, list[tuple[float, int]]]:
    trials, seen = defaultdict(list), run.observations_at(metric)
    for position, key in keys.items():
        if key.name in names and (score := seen[position].score) is not None:
            trials[key].append((score, position))
    return trials
