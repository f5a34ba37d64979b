"""An HTTP client that follows the proxy variables, follows no redirect and caps a reply's size."""

import ssl
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any, NamedTuple
from urllib.parse import urlsplit
from urllib.request import getproxies

import urllib3

from uaef import __version__
from uaef.errors import UsageError
from uaef.proxies import is_direct
from uaef.urls import login_in

_POOL_SIZE = 1024  # connections are opened on demand, so the caller sets how many
_CONNECT_SECONDS = 10
_CHUNK = 1 << 16


class HttpError(Exception):
    """No whole reply came."""


class ConnectError(HttpError):
    """The request did not reach the server."""


class CertificateError(ConnectError):
    pass


class Response(NamedTuple):
    status: int
    headers: Mapping[str, str]
    body: bytes
    too_large: bool
    """If so, `body` is only its start."""

    @property
    def retry_after(self) -> float | None:
        """The seconds that the server asks to be left alone."""
        with suppress(KeyError, ValueError):
            return max(0.0, float(self.headers["retry-after-ms"]) / 1000)
        with suppress(KeyError, ValueError):
            return max(0.0, float(self.headers["retry-after"]))
        with suppress(KeyError, ValueError):
            until = parsedate_to_datetime(self.headers["retry-after"])
            return max(0.0, until.timestamp() - time.time())
        return None


class HttpClient:
    """The connections to one server. It blocks, can be shared by threads, and never retries."""

    def __init__(self, url: str, *, ca_file: str | None = None, all_proxy: bool = True) -> None:
        """`ca_file` replaces the system's authorities. `all_proxy` is whether ALL_PROXY counts."""
        parts = urlsplit(url)
        self._host = parts.netloc.rpartition("@")[2]
        options: dict[str, Any] = {"maxsize": _POOL_SIZE}
        if parts.scheme == "https":  # or each connection would read the certificates again
            options["ssl_context"] = ssl.create_default_context(cafile=ca_file)
        proxies = getproxies()
        proxy = proxies.get(parts.scheme) or (all_proxy and proxies.get("all"))
        if not proxy or is_direct(url):
            self._pool = urllib3.PoolManager(**options)
            return
        proxy = proxy if "://" in proxy else f"http://{proxy}"
        if not proxy.startswith(("http://", "https://")):
            raise UsageError("Only an http:// or https:// proxy can be used: set HTTPS_PROXY.")
        login = urllib3.make_headers(proxy_basic_auth=login_in(proxy))
        self._pool = urllib3.ProxyManager(proxy, proxy_headers=login, **options)

    def request(
        self,
        method: str,
        url: str,
        body: bytes | None,
        headers: Mapping[str, str],
        *,
        timeout: float,
        limit: int,
    ) -> Response:
        """Gives up on a reply that is silent, or still coming, after `timeout` seconds.

        It unpacks no more than `limit` bytes.
        """
        deadline = time.monotonic() + timeout
        try:
            response = self._pool.urlopen(
                method,
                url,
                body=body,
                headers={"user-agent": f"uaef/{__version__}", **headers},
                timeout=urllib3.Timeout(connect=_CONNECT_SECONDS, read=timeout),
                retries=False,
                redirect=False,
                preload_content=False,
            )
            content = bytearray()
            for chunk in response.stream(_CHUNK, decode_content=True):
                content += chunk
                if len(content) > limit:
                    response.close()
                    break
                if time.monotonic() > deadline:
                    response.close()
                    raise HttpError(f"the reply from {self._host} did not end in time")
        except urllib3.exceptions.ConnectTimeoutError:  # a refusal is one too
            raise ConnectError(f"could not connect to {self._host}") from None
        except urllib3.exceptions.ProxyError:
            raise ConnectError(f"could not connect to {self._host} through the proxy") from None
        except urllib3.exceptions.HTTPError as error:
            if "CERTIFICATE_VERIFY_FAILED" in str(error):
                raise CertificateError(f"The certificate of {self._host} is not trusted") from None
            broke = f"the connection to {self._host} broke ({type(error).__name__})"
            raise HttpError(broke) from None
        too_large = len(content) > limit
        body = bytes(content[:_CHUNK] if too_large else content)
        return Response(response.status, response.headers, body, too_large)
