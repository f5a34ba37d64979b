"""What the connections to Bedrock and to an OpenAI-compatible server have in common."""

import json
import re
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, ClassVar

from pydantic_core import to_json

from uaef.errors import UsageError
from uaef.judges import JudgeError, ReplyTooLargeError, RetryableError, SetupError
from uaef.threads import DaemonThreads

if TYPE_CHECKING:
    from uaef.http import HttpClient, Response

ABOUT_TOKEN_CAP = re.compile(r"(?i)max_tokens is too large|max.?tokens: |maximum tokens")
JSON = {"content-type": "application/json"}
_TOO_LONG = re.compile(
    r"(?i)too long|too large|context.(?:length|size|window|limit)|too many input tokens|maxLength"
)
_SOCKET_GRACE = 0.05  # the run's deadline comes first, then the socket is closed


class Service(ABC):
    """Posts JSON, and raises each failure as the kind of `JudgeError` that it is."""

    ca_variable: ClassVar[str]

    @abstractmethod
    def connect(self) -> "HttpClient": ...

    @abstractmethod
    def prepare(self, path: str, content: bytes) -> tuple[str, dict[str, str]]:
        """A request's URL and headers. It is called in the request's thread, so it may block."""

    @abstractmethod
    def failure(self, response: "Response") -> JudgeError: ...

    async def post(self, path: str, body: Any, deadline: float, limit: int) -> "Response":
        """`limit` is the most bytes that the reply may have."""
        return await self._threads.run(partial(self._post, self._http, path, body, deadline, limit))

    def _post(
        self, http: "HttpClient", path: str, body: Any, deadline: float, limit: int
    ) -> "Response":
        from uaef.http import CertificateError, ConnectError, HttpError

        content, timeout = to_json(body), deadline + _SOCKET_GRACE
        url, headers = self.prepare(path, content)
        try:
            response = http.request("POST", url, content, headers, timeout=timeout, limit=limit)
        except CertificateError as error:
            advice = f"set {self.ca_variable} to its authority's certificate"
            raise SetupError(f"{error}: {advice}.") from None
        except HttpError as error:
            sent = not isinstance(error, ConnectError)
            raise RetryableError(str(error), maybe_billed=sent) from None
        if response.status != 200:
            raise self.failure(response)
        if response.too_large:
            raise ReplyTooLargeError(limit)
        return response

    @cached_property
    def _threads(self) -> DaemonThreads:
        return DaemonThreads()

    @cached_property
    def _http(self) -> "HttpClient":
        try:
            return self.connect()
        except UsageError as error:
            raise SetupError(str(error)) from None
        except OSError:
            raise SetupError(f"No certificate can be read: check {self.ca_variable}.") from None


def bearer(key: str, variable: str) -> dict[str, str]:
    if not (key.isascii() and key.isprintable()):
        raise SetupError(f"{variable} holds a character that no key has: copy it again.")
    return JSON | {"authorization": f"Bearer {key}"}


def says_too_long(message: str) -> bool:
    """Whether it is the prompt that is too long, and not the schema or the token cap."""
    other = "grammar" in message or "schema" in message or ABOUT_TOKEN_CAP.search(message)
    return not other and bool(_TOO_LONG.search(message))


def token_count(value: object) -> int | None:
    return value if type(value) is int and value >= 0 else None


@contextmanager
def reading(response: "Response") -> Iterator[Any]:
    """The reply's JSON. A fault in it, or in reading it within the block, is worth a retry."""
    try:
        yield json.loads(response.body)
    except (LookupError, TypeError, AttributeError, ValueError):
        raise RetryableError("the server's reply is malformed", maybe_billed=True) from None
