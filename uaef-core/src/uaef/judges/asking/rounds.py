"""Turns the questions that a conversation's metrics ask at one moment into few, cheap requests."""

import asyncio
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any, NamedTuple

from uaef.errors import UsageError
from uaef.judges.asking.inquiry import Answers, Inquiry
from uaef.judges.prompts.forms import form_for
from uaef.judges.protocol import Judge, RefusedError, UnusableReplyError
from uaef.judges.question import Answer, Question

if TYPE_CHECKING:
    from uaef.judges.asking.consultation import ConversationJudging

_SHORTEST_CACHED = 2000  # characters; no model caches under about 512 tokens


class Asked(NamedTuple):
    question: Question[Any]
    answer: asyncio.Future[Answer[Any]]


class Round:
    def __init__(self, judging: "ConversationJudging", judge: Judge) -> None:
        self.asked: list[Asked] = []
        self._judging = judging
        self._judge = judge

    async def run(self) -> None:
        try:
            if self._judging.session.fuse and len(self.asked) > 1:
                await self._fused()
            await self._separately([one for one in self.asked if not one.answer.done()])
        finally:
            for one in self.asked:
                one.answer.cancel()  # has an effect only if the run was cancelled

    async def _fused(self) -> None:
        """A part that this leaves unanswered is then asked on its own."""
        # Sorted, so that the order in which metrics were named does not change the cache key.
        asked = sorted(self.asked, key=lambda one: one.question.rubric)
        with _failing(asked):
            try:
                inquiry = self._inquiry(asked)
                _deliver(asked, inquiry, inquiry.recall() or await inquiry.ask())
            except (UnusableReplyError, RefusedError, UsageError):  # one part may be to blame
                return

    async def _separately(self, asked: Sequence[Asked]) -> None:
        # Services put the schema ahead of the prompt, so only equal schemas share a cached prefix.
        siblings: dict[str, list[tuple[Asked, Inquiry]]] = defaultdict(list)
        for one in asked:
            with _failing([one]):
                inquiry = self._inquiry([one])
                if answers := inquiry.recall():
                    _deliver([one], inquiry, answers)
                else:
                    siblings[inquiry.schema_text].append((one, inquiry))
        await asyncio.gather(*map(self._with_shared_prefix, siblings.values()))

    async def _with_shared_prefix(self, siblings: Sequence[tuple[Asked, Inquiry]]) -> None:
        shared = (
            len(siblings) > 1
            and getattr(self._judge, "cache_points", False)
            and len(self._judging.rendered) > _SHORTEST_CACHED
        )
        if shared:  # the others can read the cache only once this one has written it
            first, *siblings = siblings
            await _ask(*first, cache_point=True)
        await asyncio.gather(*(_ask(*sibling, shared) for sibling in siblings))

    def _inquiry(self, asked: Sequence[Asked]) -> Inquiry:
        return Inquiry(self._judging, self._judge, form_for([one.question for one in asked]))


async def _ask(asked: Asked, inquiry: Inquiry, cache_point: bool) -> None:
    with _failing([asked]):
        _deliver([asked], inquiry, await inquiry.ask(cache_point))


def _deliver(asked: Sequence[Asked], inquiry: Inquiry, answers: Answers) -> None:
    for one, key in zip(asked, inquiry.form.parts, strict=True):
        if key in answers:
            one.answer.set_result(answers[key])


@contextmanager
def _failing(asked: Sequence[Asked]) -> Iterator[None]:
    """Hand an error to the metrics that wait for these answers."""
    try:
        yield
    except Exception as error:
        for one in asked:
            one.answer.set_exception(error)
            one.answer.exception()  # or asyncio would log it where the metric has left
