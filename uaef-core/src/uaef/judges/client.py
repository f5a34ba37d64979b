"""The one path of every request: cache, limit, budget, send, parse, and retry."""

import asyncio
import random
from contextlib import suppress
from typing import Any, TypeVar

from uaef.errors import UsageError, describe
from uaef.guard import guarded
from uaef.judges.breaker import Breaker
from uaef.judges.cache import VerdictCache
from uaef.judges.calls import Call, Reply
from uaef.judges.limits import AdaptiveLimiter, ReservingBudget
from uaef.judges.local import is_local
from uaef.judges.prices import Meter, Pricing, Tokens
from uaef.judges.protocol import (
    Embedder,
    EmbeddingReply,
    FatalJudgeError,
    Judge,
    JudgeError,
    LateError,
    NotSent,
    RetryableError,
    SetupError,
    UnsupportedError,
    UnusableReplyError,
)
from uaef.judges.settings import DEFAULT_DEADLINE, Judging
from uaef.models import Usage

T = TypeVar("T")

FIRST_PAUSE = 0.25
_LONGEST_PAUSE = 15.0
_ATTEMPTS = {"failed": 6, "throttled": 14, "late": 2, "unsupported": 6, "unusable": 4}
_LONGEST_MESSAGE = 500
_RESERVED_IN_STEPS_OF = 100  # tokens, so that the price is seldom worked out anew
_jitter = random.Random()


class Client:
    def __init__(self, settings: Judging, spent: Usage) -> None:
        self.settings, self._spent = settings, spent
        self.cache = VerdictCache() if settings.cache else None
        self.meter = Meter(settings.prices)
        self.budget: ReservingBudget | None = None
        if settings.max_cost is not None:
            if spent.requests and spent.cost_usd is None:
                raise UsageError(
                    "What this run has cost so far is unknown, so a budget cannot be kept. "
                    "Leave out --max-cost, or start a new run."
                )
            left = settings.max_cost - (spent.cost_usd or 0.0) - spent.unconfirmed_usd
            self.budget = ReservingBudget(left)
        self.stopped: str | None = None
        """Why nothing more is sent, in a sentence."""
        self._limiter = AdaptiveLimiter(settings.concurrency)
        self._breakers: dict[str, Breaker] = {}
        self._in_flight: set[asyncio.Timeout] = set()
        self._stopping = asyncio.Event()

    @property
    def usage(self) -> Usage:
        usage = self._spent + self.meter.usage
        return usage + self.budget.unsettled if self.budget else usage

    async def run(self, call: Call[T]) -> T:
        """The call's result, or a `JudgeError`."""
        cached = self.recall(call)
        return await self.fetch(call) if cached is None else cached

    def recall(self, call: Call[T]) -> T | None:
        """The result, if the cache has it."""
        if self.cache and call.key and (entry := self.cache.get(call.key)):
            with suppress(UnusableReplyError):  # the metric has become stricter since
                result = call.read(entry)
                self.meter.usage.cached += call.answers_in(result)
                return result
        return None

    async def fetch(self, call: Call[T]) -> T:
        """The result from the service, which is then cached."""
        if self.settings.dry_run:
            self.meter.record(call.service, call.tokens()[0])
            raise NotSent
        self.meter.pricing(call.service)  # slow at first, so not while replies are waiting
        breaker = self._breaker(call.service.model)
        failures: list[JudgeError] = []
        try:
            while True:
                try:
                    entry = call.parse(await self._send(call, breaker))
                    result = call.read(entry)
                    break
                except FatalJudgeError as error:
                    raise self.stop(str(error)) from None
                except JudgeError as error:
                    failures.append(error)
                await self._recover(call, failures, breaker)
        finally:
            breaker.forget(call)
        breaker.succeeded(call)
        if self.cache and call.key:
            self.cache.put(call.key, entry)
        return result

    async def _send(self, call: Call[Any], breaker: Breaker) -> Reply:
        """One attempt, within the limit."""
        self.raise_if_stopped()
        await self._limiter.acquire()
        breaker.watch(call)
        throttled = False
        try:
            reply = await self._paid(call)
        except RetryableError as error:
            throttled = error.throttled
            breaker.failed(error)
            raise
        except JudgeError:
            breaker.answered(call)
            raise
        finally:
            self._limiter.release(throttled)
        breaker.answered(call)
        return reply

    async def _paid(self, call: Call[Any]) -> Reply:
        """Within the budget, and counted however it ends."""
        reserved = await self._reserve(call)
        spent: float | None = 0.0
        try:
            self.raise_if_stopped()
            try:
                reply = await self._timed(call)
            except SetupError:
                raise
            except BaseException as error:
                billed = error.billed if isinstance(error, JudgeError) else None
                spent = self.meter.record(call.service, _tokens(billed) if billed else Tokens(0))
                if not billed and getattr(error, "maybe_billed", True):
                    spent = reserved
                    self.meter.usage.unconfirmed_usd += reserved
                raise
            spent = self.meter.record(call.service, _tokens(reply))
            return reply
        finally:
            if self.budget:
                self.budget.settle(reserved, reserved if spent is None else spent)

    async def _reserve(self, call: Call[Any]) -> float:
        self.raise_if_stopped()
        if not self.budget:
            return 0.0
        pricing, tokens = self._required_pricing(call.service), call.tokens()[1]
        tokens = tokens._replace(input=tokens.input + -tokens.input % _RESERVED_IN_STEPS_OF)
        # Writing a prompt to the provider's cache can cost more than plain input.
        worst = max(pricing(tokens), pricing(tokens._replace(cache_write=tokens.input)))
        if await self.budget.reserve(worst):
            return worst
        if self.meter.usage.cost_usd is None:
            raise FatalJudgeError(
                "The budget may be reached, since replies came without token counts and were "
                "counted at their worst: add --resume and leave out --max-cost to go on."
            )
        raise FatalJudgeError(
            f"The budget is reached, since the next request could cost ${worst:.4f}: "
            "raise --max-cost and add --resume to go on."
        )

    async def _timed(self, call: Call[Any]) -> Reply:
        """Within the deadline. Errors are masked, since a server may quote the request."""
        timeout = asyncio.timeout(self.settings.deadline)
        try:
            async with timeout:
                self._in_flight.add(timeout)
                with guarded:
                    return await call.send()
        except JudgeError as error:
            error.args = (call.masker.excerpt(str(error), _LONGEST_MESSAGE),)
            raise error from None
        except Exception as error:
            if timeout.expired():
                late = f"no reply within the deadline of {self.settings.deadline:g} s"
                raise LateError(late, maybe_billed=True) from None
            cause = call.masker.excerpt(describe(error), _LONGEST_MESSAGE)
            raise JudgeError(f"The judge raised {cause}", maybe_billed=True) from None
        finally:
            self._in_flight.discard(timeout)

    async def _recover(self, call: Call[Any], failures: list[JudgeError], breaker: Breaker) -> None:
        """Pause or amend the call after its latest failure, or raise if it is the last."""
        error, kind = failures[-1], _kind(failures[-1])
        alike = [each for each in failures if _kind(each) == kind]
        exhausted = len(alike) == _ATTEMPTS.get(kind)
        if isinstance(error, RetryableError):
            if not exhausted:
                return await self._pause(call, error, len(alike))
            breaker.gave_up()
            self.raise_if_stopped()
            error = JudgeError(f"The judge failed {len(failures)} times: {error}")
        elif exhausted:
            causes = "; ".join(dict.fromkeys(call.masker.excerpt(str(e), 300) for e in alike))
            if reason := breaker.got_nothing(causes):
                self.stop(f"{call.service.model} {reason}")
            raise UnusableReplyError(f"No verdict in {len(alike)} asks: {causes}", call.raw_reply)
        elif call.amend(error):
            return None
        raise _last_error(call, error, failures)

    async def _pause(self, call: Call[Any], error: RetryableError, count: int) -> None:
        self.raise_if_stopped()
        if isinstance(error, UnsupportedError):
            return
        asked = error.retry_after or 0.0
        if asked > DEFAULT_DEADLINE:
            model = call.service.model
            raise self.stop(f"{model} asks for a pause of {asked:.0f} s: resume the run later.")
        pause = min(FIRST_PAUSE * 2 ** (count - 1), _LONGEST_PAUSE)
        with suppress(TimeoutError):
            async with asyncio.timeout(max(asked, pause * _jitter.uniform(0.5, 1))):
                await self._stopping.wait()

    def check(self, service: Any) -> None:
        """Refuse a judge or embedder with which the budget could not be kept."""
        if self.budget and not is_local(service):
            self._required_pricing(service)

    def _required_pricing(self, service: Judge | Embedder) -> Pricing:
        if pricing := self.meter.pricing(service):
            return pricing
        raise UsageError(
            f"The price of {service.model!r} is unknown, so a budget cannot be kept. "
            "Give its price under [prices] in uaef.toml, or leave out --max-cost."
        )

    def stop(self, sentence: str) -> FatalJudgeError:
        """Send nothing more. Requests in flight are paid for, so they may still land."""
        self.stopped = self.stopped or sentence
        self._stopping.set()
        return FatalJudgeError(self.stopped)

    def raise_if_stopped(self) -> None:
        if self.stopped:
            raise FatalJudgeError(self.stopped)

    def _breaker(self, model: str) -> Breaker:
        def trip(cause: str) -> None:
            self.stop(f"{model} {cause}, so the run was stopped.")
            for timeout in self._in_flight:
                if not timeout.expired():
                    timeout.reschedule(0)

        if model not in self._breakers:
            self._breakers[model] = Breaker(self.settings.deadline, trip)
        return self._breakers[model]


def _last_error(call: Call[Any], error: JudgeError, failures: list[JudgeError]) -> JudgeError:
    if isinstance(error, UnusableReplyError):
        cause = call.masker.excerpt(str(error), _LONGEST_MESSAGE)
        return UnusableReplyError(f"No verdict: {cause}", call.raw_reply or error.raw_reply)
    if first := next((each for each in failures if _kind(each) == "unusable"), None):
        cause = call.masker.excerpt(str(first), _LONGEST_MESSAGE)
        return JudgeError(f"No verdict: {cause}. Asking again failed: {error}", call.raw_reply)
    return error


def _kind(error: JudgeError) -> str:
    match error:
        case UnusableReplyError():
            return "unusable"
        case UnsupportedError():
            return "unsupported"
        case LateError():
            return "late"
        case RetryableError():
            return "throttled" if error.throttled else "failed"
    return "other"


def _tokens(reply: Reply) -> Tokens | None:
    if reply.input_tokens is None:
        return None
    if isinstance(reply, EmbeddingReply):
        return Tokens(reply.input_tokens)
    if reply.output_tokens is None:
        return None
    read = min(reply.cache_read_tokens, reply.input_tokens)
    written = min(reply.cache_write_tokens, reply.input_tokens - read)
    return Tokens(reply.input_tokens, reply.output_tokens, read, written)
