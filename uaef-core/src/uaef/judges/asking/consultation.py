"""A metric's way to judges and embedders, for one conversation."""

import asyncio
from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING, Any

from uaef.errors import UsageError
from uaef.judges.asking.cache import cache_key
from uaef.judges.asking.embedding import Embeddings
from uaef.judges.asking.rounds import Asked, Round
from uaef.judges.local import LocalJudge
from uaef.judges.prompts.rendering import render_conversation
from uaef.judges.protocol import Embedder, Judge
from uaef.judges.question import Answer, Question, VerdictT
from uaef.privacy import Masker

if TYPE_CHECKING:
    from uaef.judges.session import JudgeSession

_GATHERING_STEPS = 3  # of the event loop, for metrics whose question is asked by an inner task


class ConversationJudging:
    """What the metrics of one conversation share."""

    def __init__(self, session: "JudgeSession", masker: Masker, repeat: str) -> None:
        self.session = session
        self.masker = masker
        self._repeat = repeat
        self._answers: dict[Hashable, asyncio.Future[Answer[Any]]] = {}
        self._gathering: dict[Hashable, Round] = {}
        self._spared: set[Hashable] = set()
        self._embeddings: dict[int, Embeddings] = {}

    @cached_property
    def rendered(self) -> str:
        return render_conversation(self.masker.trace)

    @cached_property
    def digest(self) -> str:
        """The conversation's part in its questions' cache keys."""
        return cache_key(self.rendered, self._repeat).hex()

    def consult(self, judge: Judge | LocalJudge) -> "Consultation":
        return Consultation(self, judge)

    def finish(self) -> None:
        """Call it once all of the conversation's metrics are done."""
        self.session.ledger.counts.saved_by_triage += len(self._spared - self._answers.keys())
        self._spared.clear()

    async def ask(self, judge: Judge, question: Question[VerdictT]) -> Answer[VerdictT]:
        key = _question_key(judge, question)
        if key not in self._answers:
            self.session.dispatcher.raise_if_stopped()
            material = self.masker.value(dict(question.material))
            masked = replace(question, rubric=self.masker.text(question.rubric), material=material)
            self._answers[key] = asyncio.get_running_loop().create_future()
            self._round(judge).asked.append(Asked(masked, self._answers[key]))
        return await asyncio.shield(self._answers[key])

    def spare(self, judge: Judge | LocalJudge, question: Question[Any]) -> None:
        self._spared.add(_question_key(judge, question))

    async def embed(self, embedder: Embedder, texts: Sequence[str]) -> list[list[float]]:
        if id(embedder) not in self._embeddings:
            self._embeddings[id(embedder)] = Embeddings(self.session, self.masker, embedder)
        return await self._embeddings[id(embedder)].of(texts)

    def _round(self, judge: Judge) -> Round:
        key = _judge_key(judge)
        if key not in self._gathering:
            self._gathering[key] = Round(self, judge)
            self.session.start(self._gather_and_run(key))
        return self._gathering[key]

    async def _gather_and_run(self, key: Hashable) -> None:
        async with self.session.preparing:
            for _ in range(_GATHERING_STEPS):
                await asyncio.sleep(0)
        await self._gathering.pop(key).run()


@dataclass(frozen=True)
class Consultation:
    """One metric's judge. All that goes out is masked, limited, retried and counted."""

    _judging: ConversationJudging
    judge: Judge | LocalJudge

    @property
    def triage(self) -> bool:
        """Whether a metric should try its local method before it asks."""
        return self._judging.session.triage

    async def ask(self, question: Question[VerdictT]) -> Answer[VerdictT]:
        if isinstance(self.judge, LocalJudge):
            raise UsageError(
                "The local judge cannot answer a rubric. Name another, as in --judge bedrock."
            )
        return await self._judging.ask(self.judge, question)

    def spare(self, question: Question[Any]) -> None:
        """Note that the local method made this question unnecessary."""
        self._judging.spare(self.judge, question)

    async def embed(
        self, embedder: str | Embedder | None, texts: Sequence[str]
    ) -> list[list[float]]:
        """A unit vector for each text."""
        return await self._judging.embed(self._judging.session.embedder(embedder), texts)

    def embedder_name(self, embedder: str | Embedder | None) -> str:
        return self._judging.session.embedder(embedder).model


def _judge_key(judge: Judge | LocalJudge) -> Hashable:
    return getattr(judge, "identity", None) or id(judge)


def _question_key(judge: Judge | LocalJudge, question: Question[Any]) -> tuple[object, ...]:
    return _judge_key(judge), question.rubric, question.verdict, tuple(question.material.items())
