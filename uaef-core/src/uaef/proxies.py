"""Which addresses are reached without the proxy."""

from contextlib import suppress
from ipaddress import ip_address, ip_network
from typing import Any
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass


def is_direct(url: str) -> bool:
    """Python's own reading of NO_PROXY knows names, but no ranges such as 10.0.0.0/8."""
    parts = urlsplit(url)
    for entry in getproxies().get("no", "").replace(",", " ").split():
        with suppress(ValueError):  # one of the two is a name
            if ip_address(parts.hostname or "") in ip_network(entry, strict=False):
                return True
    return bool(proxy_bypass(parts.netloc.rpartition("@")[2]))


def aws_client(session: Any, service: str, **options: Any) -> Any:
    """A boto3 client that follows `is_direct`. `options` are those of botocore's `Config`."""
    from botocore.config import Config

    client = session.client(service, config=Config(**options))
    if getproxies() and is_direct(client.meta.endpoint_url):
        return session.client(service, config=Config(proxies={}, **options))
    return client
