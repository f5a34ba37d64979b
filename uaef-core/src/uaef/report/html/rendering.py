"""Fills the templates, and allows the page nothing but its own styles and scripts."""

from base64 import b64encode
from collections.abc import Iterable
from hashlib import sha256
from importlib.resources import files
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup
from pydantic_core import to_json

from uaef import __version__
from uaef.report.content.usage import cost
from uaef.report.html.links import MOST_ROWS
from uaef.report.html.markup import plain
from uaef.report.html.names import in_words
from uaef.report.sections import Links, Quote
from uaef.report.text import cut
from uaef.stats import BASES, percent, points
from uaef.wording import counted

_PACKAGE = "uaef.report.html"
_STYLES = ("base", "overview", "charts", "conversations", "review", "print")
_SCRIPTS = ("common", "chat", "scores", "search", "browser", "flips", "labels", "review", "routing")
_LONGEST_TEXT = 1_000
_DATA = "<!--data-->"  # no text can pass for it, since its brackets would be escaped


def render(data: dict[str, Any], conversations: list[bytes], **parts: Any) -> list[bytes]:
    """The page, in pieces. `parts` are drawn here, and the rest by the page's scripts."""
    environment = Environment(
        loader=PackageLoader(_PACKAGE),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        finalize=_bounded,
        optimized=False,  # each template is compiled to be filled once
    )
    environment.filters |= {
        "percent": percent,
        "points": points,
        "counted": counted,
        "cost": cost,
        "number": "{:,}".format,
        "heading": _heading,
        "in_words": in_words,
        "plain": plain,
        "along": "{:.2%}".format,
    }
    environment.tests |= {
        "links": lambda cell: isinstance(cell, Links),
        "quote": lambda cell: isinstance(cell, Quote),
    }
    environment.globals.update(bases=BASES, most_rows=MOST_ROWS)
    folder = files(_PACKAGE)
    style = "\n".join((folder / "styles" / f"{name}.css").read_text("utf-8") for name in _STYLES)
    scripts = [(folder / "scripts" / f"{name}.js").read_text("utf-8") for name in _SCRIPTS]
    page = environment.get_template("page.html").render(
        version=__version__,
        policy=_policy(style, scripts),
        style=Markup(style),
        scripts=map(Markup, scripts),
        data=Markup(_DATA),
        **parts,
    )
    before, _, after = page.encode(errors="replace").partition(_DATA.encode())
    listed = [piece for each in conversations for piece in (b",", each)][1:]
    start = embedded(data).removesuffix(b"}") + b',"conversations":['
    return [before, start, *listed, b"]}", after]


def embedded(value: Any) -> bytes:
    """JSON that cannot end the element that holds it."""
    return to_json(value, inf_nan_mode="null").replace(b"<", b"\\u003c")


def _heading(name: str) -> str:
    """Words get a capital; a name such as `code_tool_success` or a model's id is left alone."""
    return name[:1].upper() + name[1:] if name.partition(" ")[0].isalpha() else name


def _bounded(value: Any) -> Any:
    """No name or reason can swell the page."""
    return cut(value, _LONGEST_TEXT) if type(value) is str else value


def _policy(style: str, scripts: Iterable[str]) -> Markup:
    def hashed(source: str) -> str:
        return f"'sha256-{b64encode(sha256(source.encode()).digest()).decode()}'"

    return Markup(
        f"default-src 'none'; style-src {hashed(style)}; "
        f"script-src {' '.join(map(hashed, scripts))}; img-src data:; base-uri 'none'; "
        "form-action 'none'; require-trusted-types-for 'script'"
    )
