"""A judge for tests."""

import json
from collections import deque
from typing import Any

from uaef.judges import JudgeError, JudgeReply, JudgeRequest

Reply = str | dict[str, Any] | JudgeReply | BaseException | type[BaseException]


class FakeChatClient:
    """Serves its replies in order: text, a dict as JSON, a `JudgeReply`, or an exception to raise.

    It declares no identity, so its answers are never cached.
    """

    model = "fake"

    def __init__(self, *replies: Reply) -> None:
        if any(isinstance(reply, list | tuple) for reply in replies):
            raise TypeError("Give each reply as an argument of its own: FakeChatClient(*replies)")
        self._replies = deque(replies)
        self._given = len(replies)
        self.requests: list[JudgeRequest] = []

    async def complete(self, request: JudgeRequest) -> JudgeReply:
        self.requests.append(request)
        if not self._replies:
            raise JudgeError(
                f"FakeChatClient ran out of replies: it was given {self._given}, "
                f"and this is request {len(self.requests)}"
            )
        reply = self._replies.popleft()
        if isinstance(reply, BaseException | type):
            raise reply
        if isinstance(reply, dict):
            reply = json.dumps(reply)
        return JudgeReply(reply) if isinstance(reply, str) else reply
