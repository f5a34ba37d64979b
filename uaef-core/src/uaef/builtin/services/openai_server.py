"""The connection to an OpenAI-compatible server, and what its failures mean."""

import hashlib
import json
import os
import re
from functools import cached_property
from typing import TYPE_CHECKING, Any

from uaef.builtin.services.service import JSON, Service, bearer, says_too_long
from uaef.judges import (
    FatalJudgeError,
    JudgeError,
    PromptTooLongError,
    RefusedError,
    RetryableError,
    SetupError,
)
from uaef.privacy import without_secrets
from uaef.urls import ServerUrl

if TYPE_CHECKING:
    from uaef.http import HttpClient, Response

_OPENAI = "https://api.openai.com/v1"
_UNKNOWN_MODEL = re.compile(r"model_not_found|(?:invalid|unknown) model", re.IGNORECASE)


class OpenAIServer(Service):
    ca_variable = "SSL_CERT_FILE"

    def __init__(self, base_url: str | None, api_key: str | None) -> None:
        self._base_url = base_url or os.environ.get("OPENAI_BASE_URL") or _OPENAI
        self._given_url, self._given_key = base_url, api_key
        self._url = url = ServerUrl(
            self._base_url, "OPENAI_BASE_URL must be an address such as http://localhost:11434/v1."
        )
        self._host, self.address = url.host, url.address
        query = hashlib.sha256(url.query.encode()).hexdigest()[:8] if url.query else ""
        self.identity = f"{self.address} {query}".strip()

    def __reduce__(self) -> tuple[Any, ...]:
        # Credentials from the environment stay behind: a worker reads its own.
        url = self._given_url if self._url.may_hold_secrets else self._base_url
        return type(self), (url, self._given_key)

    def connect(self) -> "HttpClient":
        from uaef.http import HttpClient

        return HttpClient(self.address)

    def prepare(self, path: str, content: bytes) -> tuple[str, dict[str, str]]:
        return self._url.with_query(f"{self.address}/{path}"), self._headers

    def failure(self, response: "Response") -> JudgeError:
        status, secrets = response.status, [self._key, *self._url.secrets]
        text = without_secrets(response.body.decode(errors="replace"), secrets)
        said = f"{self._host} answered {status}: {_message_in(text)}".rstrip(":. ")
        if 300 <= status < 400:
            return FatalJudgeError(
                f"{self._host} redirects the request, and transcripts are not sent on: "
                "set OPENAI_BASE_URL to the final address."
            )
        if status == 402 or "insufficient_quota" in text:
            return FatalJudgeError(
                f"The quota at {self._host} is spent (insufficient_quota): add credit, then resume."
            )
        if status == 401:  # its message holds part of the key
            return FatalJudgeError(
                f"{self._host} did not accept the credentials: set OPENAI_API_KEY to a valid key."
            )
        if status in (403, 404, 405, 407) or (status < 500 and _UNKNOWN_MODEL.search(text)):
            return FatalJudgeError(f"Check the model's name, the key and OPENAI_BASE_URL: {said}.")
        if status == 413 or (status in (400, 422, 429) and says_too_long(text)):
            return PromptTooLongError(said)
        if status in (408, 409, 429) or status >= 500:
            throttled = status in (429, 529)
            return RetryableError(said, throttled=throttled, retry_after=response.retry_after)
        return RefusedError(said)

    @cached_property
    def _key(self) -> str:
        return (self._given_key or os.environ.get("OPENAI_API_KEY", "")).strip()

    @cached_property
    def _headers(self) -> dict[str, str]:
        from urllib3 import make_headers

        if login := self._url.login:
            return JSON | make_headers(basic_auth=login)
        if self._key:
            return bearer(self._key, "OPENAI_API_KEY")
        if self.address == _OPENAI:
            raise SetupError(
                "No OpenAI credentials were found: set OPENAI_API_KEY, "
                "or OPENAI_BASE_URL for another server."
            )
        return JSON


def _message_in(body: str) -> str:
    try:
        error = json.loads(body)["error"]
        return str(error["message"] if isinstance(error, dict) else error)
    except (ValueError, LookupError, TypeError):
        return body
