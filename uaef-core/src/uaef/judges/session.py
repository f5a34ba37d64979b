"""What one run shares between its conversations, and one conversation between its metrics."""

import asyncio
from collections import defaultdict
from collections.abc import Coroutine, Hashable, Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cached_property
from typing import Any, Self

from uaef.errors import UsageError
from uaef.judges.cache import cache_key
from uaef.judges.calls import VerdictCall
from uaef.judges.client import Client
from uaef.judges.consultation import Consultation
from uaef.judges.embedding import Embeddings
from uaef.judges.local import LocalJudge
from uaef.judges.protocol import Embedder, Judge, RefusedError, UnusableReplyError
from uaef.judges.question import Answer, Question, VerdictT
from uaef.judges.rendering import render_conversation
from uaef.judges.resolving import resolve_embedder, resolve_judge
from uaef.judges.settings import Judging
from uaef.models import Usage
from uaef.privacy import Masker

_LONGEST_WAIT = 1.0  # seconds, since a metric that has not asked may be waiting for one that has
_SHORTEST_CACHED = 2000  # characters; no model caches under about 512 tokens


class JudgeSession(Client):
    """One for each run, used in one event loop and then closed.

    `spent` is what an earlier part of the run used. Further keywords are fields of `Judging`.
    """

    def __init__(self, spent: Usage | None = None, **settings: Any) -> None:
        super().__init__(Judging(**settings), spent or Usage())
        self._embedders: dict[str | None, Embedder] = {}
        self._tasks: set[asyncio.Task[Any]] = set()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def consult(
        self, judge: str | Judge | LocalJudge, masker: Masker | None = None, repeat: str = ""
    ) -> Consultation:
        """A way to a judge from outside any metric. `ask` needs a conversation's `masker`."""
        return self.conversation(masker or Masker(), repeat).consult(resolve_judge(judge))

    def conversation(self, masker: Masker, repeat: str = "") -> "Conversation":
        """`repeat` keeps equal requests apart in the cache, as the trials of one case must be."""
        return Conversation(self, masker, repeat)

    def embedder(self, spec: str | Embedder | None) -> Embedder:
        if spec is not None and not isinstance(spec, str):
            return spec
        if spec not in self._embedders:
            self._embedders[spec] = resolve_embedder(spec)
        return self._embedders[spec]

    def start(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        """Run work that several metrics wait for, and that none of them owns."""
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    def close(self) -> None:
        for task in self._tasks:
            if not task.get_loop().is_closed():
                task.cancel()
        if self.cache:
            self.cache.close()


class Conversation:
    """What the metrics of one conversation share. Their questions go out in few, cheap requests."""

    def __init__(self, session: JudgeSession, masker: Masker, repeat: str) -> None:
        self.session, self.masker, self.repeat = session, masker, repeat
        self._spared: set[Hashable] = set()
        self._asked: dict[Hashable, asyncio.Task[None]] = {}
        self._unsent: dict[Hashable, tuple[dict[Hashable, Question[Any]], asyncio.Task[None]]] = {}
        self._outcomes: dict[Hashable, Answer[Any] | Exception] = {}
        self._expected: set[Consultation] = set()
        self._all_asked = asyncio.Event()
        self._embeddings: dict[int, Embeddings] = {}

    @cached_property
    def rendered(self) -> str:
        return render_conversation(self.masker.trace)

    @cached_property
    def digest(self) -> str:
        """The conversation's part in its questions' cache keys."""
        return cache_key(self.rendered, self.repeat).hex()

    def consult(self, judge: Judge | LocalJudge, local: LocalJudge | None = None) -> Consultation:
        """Where questions gain by going together, they wait until each consultation has asked."""
        consultation = Consultation(self, judge, local)
        together = self.session.settings.fuse or getattr(judge, "cache_points", False)
        if together and consultation.remote:
            self._expected.add(consultation)
            self._all_asked.clear()
        return consultation

    def stop_expecting(self, consultation: Consultation) -> None:
        self._expected.discard(consultation)
        if not self._expected:
            self._all_asked.set()

    async def ask(self, judge: Judge, question: Question[VerdictT]) -> Answer[VerdictT]:
        key = _question_key(judge, question)
        if key not in self._asked:
            self.session.raise_if_stopped()
            if key[0] not in self._unsent:
                self._unsent[key[0]] = {}, self.session.start(self._send(judge, key[0]))
            questions, self._asked[key] = self._unsent[key[0]]
            questions[key] = question
        await asyncio.shield(self._asked[key])
        if isinstance(outcome := self._outcomes[key], Exception):
            raise outcome
        return outcome

    async def _send(self, judge: Judge, judge_key: Hashable) -> None:
        if self._expected:
            with suppress(TimeoutError):
                await asyncio.wait_for(self._all_asked.wait(), _LONGEST_WAIT)
        questions, _ = self._unsent.pop(judge_key)
        if self.session.settings.fuse and len(questions) > 1:
            # One part may be to blame for these, so each is then asked on its own.
            with self._errors_to(questions), suppress(UnusableReplyError, RefusedError, UsageError):
                self._outcomes.update(await self.session.run(VerdictCall(self, judge, questions)))
        # Services put the schema ahead of the prompt, so only equal schemas share a cached prefix.
        alike = defaultdict(list)
        for key, question in questions.items():
            if key not in self._outcomes:
                with self._errors_to([key]):
                    call = VerdictCall(self, judge, {key: question})
                    if cached := self.session.recall(call):
                        self._outcomes.update(cached)
                    else:
                        alike[call.schema_text].append(call)
        await _together([self._send_alike(judge, calls) for calls in alike.values()])

    async def _send_alike(self, judge: Judge, calls: list[VerdictCall]) -> None:
        is_long = len(self.rendered) > _SHORTEST_CACHED
        if len(calls) > 1 and is_long and getattr(judge, "cache_points", False):
            for call in calls:
                call.request = replace(call.request, cache_point=True)
            await self._fetch(calls.pop(0))  # the others can read the prefix once it is written
        await _together([self._fetch(call) for call in calls])

    async def _fetch(self, call: VerdictCall) -> None:
        with self._errors_to(call.questions):
            self._outcomes.update(await self.session.fetch(call))

    @contextmanager
    def _errors_to(self, keys: Iterable[Hashable]) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            self._outcomes.update(dict.fromkeys(keys, error))

    def spare(self, judge: Judge | LocalJudge, question: Question[Any]) -> None:
        self._spared.add(_question_key(judge, question))

    def embeddings(self, spec: str | Embedder | None) -> Embeddings:
        embedder = self.session.embedder(spec)
        if id(embedder) not in self._embeddings:
            self._embeddings[id(embedder)] = Embeddings(self.session, self.masker, embedder)
        return self._embeddings[id(embedder)]

    def finish(self) -> None:
        """Call it once all of the conversation's metrics are done."""
        self.session.meter.usage.saved_by_triage += len(self._spared - self._asked.keys())
        self._spared.clear()


def _question_key(judge: Judge | LocalJudge, question: Question[Any]) -> tuple[Any, ...]:
    judge_key = getattr(judge, "identity", None) or id(judge)
    return judge_key, question.rubric, question.verdict, tuple(question.material.items())


async def _together(work: list[Any]) -> None:
    await (work[0] if len(work) == 1 else asyncio.gather(*work))  # a task costs time
