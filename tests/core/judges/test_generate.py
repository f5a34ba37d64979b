import asyncio

import pytest
from pydantic import BaseModel, Field

from tests.support.judge_server import Fault, Say
from tests.support.judging import CARD
from uaef.errors import UsageError
from uaef.judges import (
    FatalJudgeError,
    JudgeReply,
    JudgeSession,
    NotSent,
    Stop,
    UnusableReplyError,
)
from uaef.testing import FakeChatClient


class Topic(BaseModel):
    name: str
    size: int = Field(ge=1, le=500)


def generate(judge, prompt="Say hello.", repeat="", settings=None, **keywords):
    with JudgeSession(**settings or {}) as session:
        reply = asyncio.run(session.consult(judge, repeat=repeat).generate(prompt, **keywords))
        return reply, session.usage


def test_text_is_masked_retried_counted_and_cached(serve, spec):
    server = serve(Fault(429), f"Charged {CARD}.")
    reply, usage = generate(spec, f"Charge {CARD}", system=f"You hold {CARD}.")
    assert (reply, usage.requests) == ("Charged [CARD_1].", 2)
    assert usage.cost_usd > 0
    assert server.requests[1].prompt.count("[CARD_1]") == 2
    assert not server.requests[1].schema
    again, usage = generate(spec, f"Charge {CARD}", system=f"You hold {CARD}.")
    assert (again, usage.requests, usage.cached) == (reply, 0, 1)


def test_all_that_shapes_a_reply_keeps_it_apart_in_the_cache(serve, spec):
    serve(*"abcde")
    ways = [{}, {"repeat": "2"}, {"system": "Be brief."}, {"max_tokens": 9}, {"mask": False}]
    assert [generate(spec, **way)[0] for way in ways * 2] == list("abcde" * 2)


def test_made_up_data_can_go_and_come_unmasked():
    judge = FakeChatClient(f"It is {CARD}.")
    assert generate(judge, f"Your card is {CARD}.", mask=False)[0] == f"It is {CARD}."
    assert judge.requests[0].prompt == f"Your card is {CARD}."


@pytest.mark.parametrize("mask", [True, False])
def test_any_script_arrives_whole_and_half_an_emoji_is_no_obstacle(serve, spec, mask):
    server = serve("Hello.")
    assert generate(spec, "返金 😀 \ud83d", system="é \ud83d", mask=mask)[0] == "Hello."
    assert server.requests[0].prompt == "é ?\n\n返金 😀 ?"


def test_a_reply_type_is_asked_for_and_validated(serve, spec):
    server = serve({"name": "Refunds", "size": 0}, {"name": "Refunds", "size": 3})
    replies = [generate(spec, reply_type=Topic)[0] for _ in "12"]
    assert replies == [Topic(name="Refunds", size=3)] * 2
    first, second = server.requests
    assert first.schema["required"] == ["name", "size"]
    assert "greater than or equal to 1" in second.prompt


def test_a_cut_or_empty_reply_is_never_returned(serve):
    judge = FakeChatClient(JudgeReply("Hel", Stop.TRUNCATED), "Hello")
    with pytest.raises(UnusableReplyError, match="truncated"):
        generate(judge, max_tokens=5)
    assert [request.max_tokens for request in judge.requests] == [5]
    serve(Say("Hel", "max_tokens"), " ", "Hello")
    assert generate("openai:m")[0] == "Hello"


@pytest.mark.parametrize(
    ("settings", "error"), [({"max_cost": 0}, FatalJudgeError), ({"dry_run": True}, NotSent)]
)
def test_a_budget_or_a_dry_run_holds_it_back(serve, spec, settings, error):
    server = serve()
    with pytest.raises(error):
        generate(spec, settings=settings)
    assert not server.requests


def test_many_dialogues_share_one_limit(serve):
    server = serve(default="Hi", delay=0.002)

    async def run():
        with JudgeSession(concurrency=3) as session:
            customers = [session.consult("openai:m", repeat=str(n)) for n in range(50)]
            return await asyncio.gather(*(each.generate("Speak.") for each in customers))

    assert asyncio.run(run()) == ["Hi"] * 50
    assert len(server.requests) == 50
    assert server.peak <= 3


@pytest.mark.parametrize(
    "wrong",
    [{"judge": "local"}, {"prompt": " "}, {"max_tokens": 0}, {"reply_type": {"type": "object"}}],
)
def test_what_cannot_be_sent_is_refused(wrong):
    with pytest.raises(UsageError):
        generate(**{"judge": FakeChatClient("Hello"), **wrong})
