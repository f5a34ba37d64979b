"""A server's URL, with the credentials that it can hold kept apart from what may be shown."""

from urllib.parse import parse_qsl, unquote, urlsplit

from uaef.errors import UsageError


class ServerUrl:
    def __init__(self, url: str, if_invalid: str) -> None:
        """`if_invalid` is the message of the `UsageError`, which must not quote the URL."""
        try:
            parts = urlsplit(url := url.strip())
            valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
        except ValueError:
            valid = False
        if not valid:
            raise UsageError(if_invalid)
        self.host = parts.netloc.rpartition("@")[2]
        self.address = f"{parts.scheme}://{self.host}{parts.path.rstrip('/')}"
        """Without the login and the query."""
        self.login, self.query = login_in(url), parts.query
        self.secrets = [unquote(parts.password or ""), *(v for _, v in parse_qsl(parts.query))]
        self.may_hold_secrets = parts.username is not None or bool(parts.query)

    def with_query(self, url: str) -> str:
        return f"{url}?{self.query}".removesuffix("?")


def login_in(url: str) -> str | None:
    """The `user:password` that an address holds."""
    parts = urlsplit(url)
    return unquote(f"{parts.username}:{parts.password or ''}") if parts.username else None
