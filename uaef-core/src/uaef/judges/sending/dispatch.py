"""Every request passes here: limit, budget, deadline, retries and the count."""

import asyncio
import random
from collections import Counter
from collections.abc import Awaitable, Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

from uaef.errors import UsageError, describe
from uaef.guard import guarded
from uaef.judges.protocol import (
    DEFAULT_DEADLINE,
    LARGEST_VERDICT,
    Embedder,
    EmbeddingReply,
    FatalJudgeError,
    Judge,
    JudgeError,
    JudgeReply,
    NotSent,
    ReplyTooLargeError,
    RetryableError,
    SetupError,
    UnsupportedError,
)
from uaef.judges.sending.breaker import Breaker
from uaef.judges.sending.ledger import Ledger
from uaef.judges.sending.limits import Budget, Limiter
from uaef.judges.sending.prices import Tariff, Tokens, dearest
from uaef.privacy import Masker

ReplyT = TypeVar("ReplyT", JudgeReply, EmbeddingReply)

FIRST_PAUSE = 0.25
_LONGEST_PAUSE = 15.0
_ATTEMPTS = {"failed": 6, "throttled": 14, "late": 2, "unsupported": 6}
_LONGEST_MESSAGE = 500
_FUTILE_IN_A_ROW = 25


class _LateError(RetryableError):
    pass


@dataclass(frozen=True)
class Errand(Generic[ReplyT]):
    service: Judge | Embedder
    call: Callable[[], Awaitable[ReplyT]]
    usual: Tokens
    worst: Tokens
    masker: Masker
    """For errors, in which a server may quote the request."""


class Dispatcher:
    def __init__(
        self,
        limiter: Limiter,
        budget: Budget | None,
        ledger: Ledger,
        deadline: float,
        dry_run: bool,
    ) -> None:
        self._limiter = limiter
        self._budget = budget
        self._ledger = ledger
        self._deadline = deadline
        self._dry_run = dry_run
        self._breakers: dict[str, Breaker] = {}
        self._futile: Counter[str] = Counter()
        self._in_flight: set[asyncio.Timeout] = set()
        self._stopping = asyncio.Event()
        self._jitter = random.Random()
        self.stopped: str | None = None

    def budgeted_tariff(self, service: Judge | Embedder) -> Tariff | None:
        """The tariff that the budget goes by, if there is a budget."""
        if self._budget is None:
            return None
        if tariff := self._ledger.tariff(service):
            return tariff
        raise UsageError(
            f"The price of {service.model!r} is unknown, so a budget cannot be kept. "
            "Give its price under [prices] in uaef.toml, or leave out --max-cost."
        )

    def raise_if_stopped(self) -> None:
        if self.stopped:
            raise FatalJudgeError(self.stopped)

    async def send(self, errand: Errand[ReplyT]) -> ReplyT:
        if self._dry_run:
            self._ledger.record(errand.service, errand.usual)
            raise NotSent
        self._ledger.tariff(errand.service)  # slow at first, so not while replies are waiting
        breaker = self._breaker(errand.service.model)
        failures: Counter[str] = Counter()
        opened = False
        try:
            while True:
                self.raise_if_stopped()
                await self._limiter.acquire()
                if not opened:
                    breaker.opened()
                    opened = True
                try:
                    return await self._attempt(errand, breaker)
                except RetryableError as error:
                    await self._pause(errand, error, failures, breaker)
        finally:
            if opened:
                breaker.closed()

    async def _attempt(self, errand: Errand[ReplyT], breaker: Breaker) -> ReplyT:
        throttled = False
        try:
            reply = await self._paid_call(errand)
        except RetryableError as error:
            throttled = error.throttled
            breaker.failed(error)
            raise
        except FatalJudgeError as error:
            raise self.stop(str(error)) from None
        except JudgeError:
            breaker.answered()
            raise
        finally:
            await self._limiter.release(throttled)
        breaker.answered()
        return reply

    async def _paid_call(self, errand: Errand[ReplyT]) -> ReplyT:
        reserved = await self._reserve(errand)
        spent = 0.0

        def cost_of(reply: JudgeReply | EmbeddingReply) -> float:
            cost = self._ledger.record(errand.service, _tokens_of(reply))
            return reserved if cost is None else cost

        try:
            self.raise_if_stopped()
            try:
                reply = await self._timed_call(errand)
                if isinstance(reply, JudgeReply) and len(reply.text) > LARGEST_VERDICT:
                    raise ReplyTooLargeError(LARGEST_VERDICT, billed=reply)  # a plugin's judge
            except SetupError:
                raise
            except BaseException as error:
                if isinstance(error, JudgeError) and error.billed:
                    spent = cost_of(error.billed)
                    raise
                self._ledger.record(errand.service, Tokens(0))
                if not isinstance(error, JudgeError) or error.maybe_billed:
                    spent = reserved
                    self._ledger.counts.unconfirmed_usd += reserved
                raise
            spent = cost_of(reply)
            return reply
        finally:
            if self._budget:
                await self._budget.settle(reserved, spent)

    async def _reserve(self, errand: Errand[Any]) -> float:
        self.raise_if_stopped()
        if not self._budget or not (tariff := self.budgeted_tariff(errand.service)):
            return 0.0
        worst = dearest(tariff, errand.worst)
        if await self._budget.reserve(worst):
            return worst
        if self._ledger.counts.cost_usd is None:
            raise FatalJudgeError(
                "The budget may be reached, since replies came without token counts and were "
                "counted at their worst: add --resume and leave out --max-cost to go on."
            )
        raise FatalJudgeError(
            f"The budget is reached, since the next request could cost ${worst:.4f}: "
            "raise --max-cost and add --resume to go on."
        )

    async def _timed_call(self, errand: Errand[ReplyT]) -> ReplyT:
        timeout = asyncio.timeout(self._deadline)
        try:
            async with timeout:
                self._in_flight.add(timeout)
                with guarded:
                    return await errand.call()
        except JudgeError as error:
            error.args = (errand.masker.excerpt(str(error), _LONGEST_MESSAGE),)
            error.raw_reply = error.raw_reply and errand.masker.text(error.raw_reply)
            raise error from None
        except Exception as error:
            if timeout.expired():
                late = f"no reply within the deadline of {self._deadline:g} s"
                raise _LateError(late, maybe_billed=True) from None
            cause = errand.masker.excerpt(describe(error), _LONGEST_MESSAGE)
            raise JudgeError(f"The judge raised {cause}", maybe_billed=True) from None
        finally:
            self._in_flight.discard(timeout)

    async def _pause(
        self, errand: Errand[Any], error: RetryableError, failures: Counter[str], breaker: Breaker
    ) -> None:
        """Wait before the next attempt, or raise if there is to be none."""
        self.raise_if_stopped()
        kind = _kind_of(error)
        failures[kind] += 1
        if failures[kind] >= _ATTEMPTS[kind]:
            breaker.gave_up()
            self.raise_if_stopped()
            raise JudgeError(f"The judge failed {failures.total()} times: {error}") from None
        if kind == "unsupported":
            return
        asked = error.retry_after or 0.0
        if asked > DEFAULT_DEADLINE:
            model = errand.service.model
            raise self.stop(f"{model} asks for a pause of {asked:.0f} s: resume the run later.")
        pause = min(FIRST_PAUSE * 2 ** (failures[kind] - 1), _LONGEST_PAUSE)
        with suppress(TimeoutError):
            async with asyncio.timeout(max(asked, pause * self._jitter.uniform(0.5, 1))):
                await self._stopping.wait()

    def _breaker(self, model: str) -> Breaker:
        def trip(cause: str) -> None:
            self.stop(f"{model} {cause}, so the run was stopped.")
            for timeout in self._in_flight:
                if not timeout.expired():
                    timeout.reschedule(0)

        if model not in self._breakers:
            self._breakers[model] = Breaker(self._deadline, trip)
        return self._breakers[model]

    def note_verdict(self, model: str) -> None:
        self._futile[model] = 0

    def note_futile(self, model: str, cause: str) -> None:
        """A question got replies but no verdict. Each such reply is paid for."""
        self._futile[model] += 1
        if self._futile[model] >= _FUTILE_IN_A_ROW:
            self.stop(
                f"{model} gave no usable verdict on {_FUTILE_IN_A_ROW} questions in a row "
                f"({cause}), so the run was stopped: try another model."
            )

    def stop(self, sentence: str) -> FatalJudgeError:
        """Requests in flight are paid for, so they may still land."""
        self.stopped = self.stopped or sentence
        self._stopping.set()
        return FatalJudgeError(self.stopped)


def _kind_of(error: RetryableError) -> str:
    if isinstance(error, UnsupportedError):
        return "unsupported"
    if isinstance(error, _LateError):
        return "late"
    return "throttled" if error.throttled else "failed"


def _tokens_of(reply: JudgeReply | EmbeddingReply) -> Tokens | None:
    if reply.input_tokens is None:
        return None
    if isinstance(reply, EmbeddingReply):
        return Tokens(reply.input_tokens)
    if reply.output_tokens is None:
        return None
    read = min(reply.cache_read_tokens, reply.input_tokens)
    written = min(reply.cache_write_tokens, reply.input_tokens - read)
    return Tokens(reply.input_tokens, reply.output_tokens, read, written)
