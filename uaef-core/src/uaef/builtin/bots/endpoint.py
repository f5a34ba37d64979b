"""The connection to a bot over HTTP, and what its failures mean."""

import json
import os
from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any

from urllib3 import make_headers

from uaef.bots import (
    LARGEST_REPLY,
    BotError,
    BotOptions,
    BotUnavailableError,
    BotUnreachableError,
    FatalBotError,
)
from uaef.builtin.bots.replies import TOO_LARGE, parse_body, reading
from uaef.errors import UsageError
from uaef.http import CertificateError, ConnectError, HttpClient, HttpError, Response
from uaef.privacy import without_secrets
from uaef.threads import DaemonThreads
from uaef.urls import ServerUrl

KEY = "UAEF_BOT_API_KEY"
SOCKET_GRACE = 1  # seconds: the turn's deadline comes first, then the socket is closed
_TOKEN_LENGTH = 16  # a shorter value in a reply may be an ordinary word


class Endpoint:
    """One server. With no `headers`, its credentials come from the URL or `UAEF_BOT_API_KEY`."""

    def __init__(
        self,
        url: str,
        options: BotOptions,
        headers: Mapping[str, str] | None = None,
        secrets: Iterable[str] = (),
    ) -> None:
        self._url = ServerUrl(url, "The bot's address must be a URL such as http://localhost:8000.")
        self._host, self.address = self._url.host, self._url.address
        key = os.environ.get(KEY, "").strip() if headers is None else ""
        self._advice = f"set {KEY}" if headers is None else "check the template's headers"
        login = make_headers(basic_auth=self._url.login)
        given = login or ({"authorization": f"Bearer {key}"} if key else {})
        given |= {name.lower(): value for name, value in (headers or {}).items()}
        for name, value in given.items():
            if not (value.isascii() and value.isprintable()):
                raise UsageError(f"The header {name} has a character that cannot be sent.")
        self._headers = {"content-type": "application/json"} | given
        self._secrets = [*secrets, *given.get("authorization", "").split()[-1:], *self._url.secrets]
        self._tokens = [s for s in self._secrets if len(s) >= _TOKEN_LENGTH and "://" not in s]
        self._timeout = options.timeout + SOCKET_GRACE
        self._http, self._threads = HttpClient(self.address), DaemonThreads()
        self._has_answered = False

    def url(self, path: str = "") -> str:
        """The address with `path` at its end, whether or not the user typed that too."""
        return self._url.with_query(self.address.removesuffix(path) + path)

    async def request(
        self, method: str, url: str, body: Any = None, headers: Mapping[str, str] | None = None
    ) -> Any:
        """`body` is sent as JSON, unless it is bytes."""
        content = body if body is None or isinstance(body, bytes) else json.dumps(body).encode()
        send = partial(
            self._http.request, method, url, content, {**self._headers, **(headers or {})}
        )
        try:
            response = await self._threads.run(
                partial(send, timeout=self._timeout, limit=LARGEST_REPLY)
            )
        except CertificateError as error:
            raise FatalBotError(f"{error}: set SSL_CERT_FILE to its authority's.") from None
        except ConnectError as error:
            raise BotUnreachableError(f"The bot is unreachable: {error}") from None
        except HttpError as error:
            raise BotError(f"No reply came: {error}") from None
        text = response.body.decode("utf-8-sig", errors="replace")
        if not 200 <= response.status < 300:
            raise self._failure(response, self.without_secrets(text))
        if response.too_large:
            raise BotError(TOO_LARGE)
        self._has_answered = True
        kind = response.headers.get("content-type", "")
        try:
            with reading():
                return parse_body(without_secrets(text, self._tokens), kind)
        except BotError as error:
            raise BotError(self.without_secrets(str(error))) from None

    def without_secrets(self, text: str) -> str:
        return without_secrets(text, self._secrets)

    def _failure(self, response: Response, text: str) -> BotError:
        status = response.status
        said = f"{self._host} answered {status}: {' '.join(text.split())}".rstrip(":. ")
        if status == 401:  # its message can hold part of the key
            return FatalBotError(f"{self._host} wants valid credentials: {self._advice}.")
        if status < 400:
            return FatalBotError(f"{self._host} redirects the request: name the final address.")
        if status == 402 or "insufficient_quota" in text:
            return FatalBotError(f"The bot's quota is spent: {said}.")
        if status == 429:
            return BotUnavailableError(said, response.retry_after)
        # Later, these can be about one message or one session.
        if status in (403, 404, 405, 407) and not self._has_answered:
            return FatalBotError(f"Check the bot's name, address and credentials: {said}.")
        return BotError(said)
