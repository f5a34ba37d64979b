"""A judge for tests."""

from collections import deque

from uaef.judges import JudgeError, JudgeReply, JudgeRequest


class FakeChatClient:
    """Serves its replies in order: text, a `JudgeReply`, or an exception to raise.

    It declares no identity, so its answers are never cached.
    """

    model = "fake"

    def __init__(self, *replies: str | JudgeReply | BaseException) -> None:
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
        if isinstance(reply, BaseException):
            raise reply
        return JudgeReply(reply) if isinstance(reply, str) else reply
