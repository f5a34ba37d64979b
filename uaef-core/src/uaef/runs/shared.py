"""A run as others may see it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache, cached_property, lru_cache
from typing import Any, NamedTuple

from uaef.models import AgentTrace, MetricScore, Status
from uaef.privacy import RULES, Masker, Placeholders, Redact, might_be_private
from uaef.privacy.finding import Scope
from uaef.privacy.patterns import screen
from uaef.privacy.signs import SOME_DIGITS
from uaef.runs.records import ConversationRecord, ProblemRecord
from uaef.runs.rows import as_json
from uaef.runs.run import Made, Run
from uaef.runs.selection import Time, Where

_SCREENED_AT_ONCE = 50  # records


class _Read(NamedTuple):
    trace: AgentTrace
    masker: Masker
    """It knows the values that a reason may repeat."""


class SharedRun(Run):
    """A view of an open run that is masked anew, by default with its contact details.

    A value has one placeholder throughout, so ids stay distinct and groups stay apart.
    """

    def __init__(
        self, run: Run, *, show_contact_details: bool = False, beside: "SharedRun | None" = None
    ) -> None:
        """A run that is shown `beside` another is masked and numbered as that one is."""
        self.path, self._file, self.stored = run.path, run._file, run
        shows = show_contact_details and run.info.settings.get("redact") != "all"
        self._redact: Redact = beside._redact if beside else "default" if shows else "all"
        self._hides_secrets = run.info.settings.get("masking") == RULES
        self._placeholders: Placeholders = beside._placeholders if beside else Placeholders()
        self._stock: set[str] = set()
        """What scores have told in words alone, and masking has left as it was."""
        self._find = (lambda p: self.at([p]).get(p)) if beside else self.by_position.get
        """Of a baseline, few conversations are shown, so its records are not held."""
        self._read = lru_cache(maxsize=1)(self._read_anew)
        told = run.info.model_dump(include={"inputs", "stopped", "speakers", "notes"})
        self.info = run.info.model_copy(update=self._masker().value(told))
        self.selection = run.selection and self.text(run.selection)

    def select(
        self, where: Where = (), since: Time | None = None, until: Time | None = None
    ) -> "SharedRun":
        return SharedRun(self.stored.select(where, since, until), beside=self)

    @property
    def whole(self) -> Run:
        return self.stored.whole

    @cached_property
    def by_position(self) -> dict[int, ConversationRecord]:
        return {each.position: each for each in self._masked_records(self.stored.records())}

    def at(self, positions: Iterable[int]) -> dict[int, ConversationRecord]:
        return {p: self._masked(each) for p, each in self.stored.at(positions).items()}

    def conversations(self) -> Iterator[ConversationRecord]:
        return iter(self.by_position.values())

    def records(self) -> Sequence[ConversationRecord]:
        return list(self.by_position.values())

    def trace(self, position: int) -> AgentTrace:
        trace = self._read(position).trace
        record = self._find(position)
        if record and (record.id, record.case_id) != (trace.trace_id, trace.case_id):
            return trace.model_copy(update={"trace_id": record.id, "case_id": record.case_id})
        return trace

    def scores(
        self, position: int, *, rates: bool = False, own: bool = False, pooled: bool = False
    ) -> dict[str, MetricScore]:
        scores = self.stored.scores(position, rates=rates, own=own, pooled=pooled)
        return self._read(position).masker.scores(scores) if scores else scores

    def scores_of(self, metric: str, *, own: bool = False) -> Iterator[tuple[int, MetricScore]]:
        for position, score in self.stored.scores_of(metric, own=own):
            yield position, self._masked_score(position, score)

    def scores_as(
        self, metric: str, convert: Callable[[MetricScore], Made]
    ) -> Iterator[tuple[int, Made]]:
        def if_harmless(score: MetricScore) -> tuple[MetricScore, list[Made]]:
            made = convert(score)
            if self._is_doubtful(score):  # which is no matter if none of its text is shown
                bare = score.model_copy(update={"reason": "", "metadata": {}})
                return score, [made] if made == convert(bare) else []
            return score, [made]

        for position, (score, made) in self.stored.scores_as(metric, if_harmless):
            yield position, made[0] if made else convert(self._masked_score(position, score))

    def common_reasons(self, metric: str, status: Status, most: int = 3) -> list[tuple[str, int]]:
        reasons = self.stored.common_reasons(metric, status, most)
        return [(self.text(reason), count) for reason, count in reasons]

    def numbers(self, metric: str, name: str) -> list[float]:
        """Without any that would be masked."""
        is_plain = cache(lambda number: self._masker().value(number, name) == number)
        return [*filter(is_plain, self.stored.numbers(metric, name))]

    def problems(self) -> list[ProblemRecord]:
        return [
            problem._replace(file=self.text(problem.file), cause=self.text(problem.cause))
            for problem in self.stored.problems()
        ]

    def find(self, id_: str) -> ConversationRecord | None:
        found = self.stored.find(id_)
        return self.by_position.get(found.position) if found else None

    def table(self, name: str) -> list[dict[str, Any]]:
        return list(self._masker().value(self.stored.table(name)))

    def text(self, text: str) -> str:
        return self._masker().text(text)

    def _is_doubtful(self, score: MetricScore) -> bool:
        return (told := _told(score)) not in self._stock and might_be_private(told, self._redact)

    def _masked_score(self, position: int, score: MetricScore) -> MetricScore:
        if not self._is_doubtful(score):
            return score
        # Only the conversation tells a phone number from an order's, but it is slow to read.
        masked = self._read(position).masker.score(score)
        if masked == score and not screen(SOME_DIGITS)(told := _told(score)):
            self._stock.add(told)  # what is said of one, word for word, is no secret of another
        return masked

    def _masker(self) -> Masker:
        return Masker(None, self._redact, self._placeholders)

    def _read_anew(self, position: int) -> _Read:
        with self._file.reading:
            trace = AgentTrace.model_validate_json(json := self._transcript(position))
        if self._is_masked(json):
            return _Read(trace, self._masker())
        # A second search for secrets would take the number beside a placeholder for one.
        scope: Scope = "contacts" if self._hides_secrets else self._redact
        masker = Masker(trace, scope, self._placeholders)
        return _Read(masker.trace, masker)

    def _is_masked(self, json: str) -> bool:
        hides_contacts = self._redact == "all"
        return self._hides_secrets and not (hides_contacts and might_be_private(json, "contacts"))

    def _masked_records(self, stored: Sequence[ConversationRecord]) -> Iterator[ConversationRecord]:
        for start in range(0, len(stored), _SCREENED_AT_ONCE):
            some = stored[start : start + _SCREENED_AT_ONCE]
            names = as_json([(each.id, each.case_id, each.labels) for each in some])
            texts = "".join([names, *(each.metadata_json for each in some)])
            yield from some if self._is_masked(texts) else map(self._masked, some)

    def _masked(self, stored: ConversationRecord) -> ConversationRecord:
        masker, given = self._masker(), stored.metadata
        metadata, labels = masker.value(given), masker.value(stored.labels)
        id_, case = masker.id(stored.id), stored.case_id and masker.id(stored.case_id)
        is_same = metadata is given and labels is stored.labels
        if is_same and (id_, case) == (stored.id, stored.case_id):
            return stored
        return replace(stored, metadata_json=as_json(metadata), labels=labels, id=id_, case_id=case)


def _told(score: MetricScore) -> str:
    metadata = {name: _without_figures(name, value) for name, value in score.metadata.items()}
    return f"{score.reason} {metadata}"


def _without_figures(name: str, value: Any) -> Any:
    """A share's digits and a list of messages' numbers look like a card, and are never one."""
    is_share = isinstance(value, float) and 0 <= value <= 1
    is_listed = name == "messages" and isinstance(value, list)
    return 0 if is_share or (is_listed and all(n in range(1000) for n in value)) else value
