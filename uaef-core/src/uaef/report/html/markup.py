"""A bot's Markdown as a tree of a few harmless tags. No HTML is made, read or trusted.

A node is a string, or a list of a tag and its children. An `ol` has its first number first.
"""

import re
from collections.abc import Iterator, Sequence
from functools import cache, lru_cache
from typing import TYPE_CHECKING, Any

from uaef.privacy.patterns import screen

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

Node = str | list[Any]

_LONGEST = 20_000
_SIGNS = r"(?m)\*\S|`|~~|\]\(|(?:^|\W)_\w|-\s*\||^\s*([-*+>]|#+|\d+[.)]) "
_DEEPEST = 20
_HEADING = re.compile(r"h\d")


@cache
def _parser() -> "MarkdownIt":
    from markdown_it import MarkdownIt

    # Each would hide or reshape plain text, such as the line "[CARD_1]: expired".
    harmful = ["reference", "code", "lheading", "autolink"]
    idle = ["html_block", "html_inline", "linkify", "replacements", "smartquotes"]
    return MarkdownIt("js-default", {"maxNesting": _DEEPEST}).disable(harmful + idle)


@lru_cache(maxsize=1024)  # bots repeat themselves
def tree(text: str) -> list[Node] | None:
    """None where the text is best shown as it is."""
    if len(text) > _LONGEST or not screen(_SIGNS)(text):
        return None
    tokens = _parser().parse(text)
    if any(token.level >= _DEEPEST - 1 for token in tokens):
        return None  # the parser drops what lies deeper
    return _nodes(tokens)


def plain(text: str) -> str:
    """The words without their Markdown."""
    return " ".join("".join(_words(tree(text) or [text])).split())


def _nodes(tokens: Sequence["Token"]) -> list[Node]:
    open_nodes: list[list[Any]] = [[]]
    address = ""
    for token in tokens:
        within = open_nodes[-1]
        if token.hidden:  # the paragraph of a list's item
            continue
        if token.type == "link_open":
            address = _parser().normalizeLinkText(str(token.attrs["href"]))
        elif token.type == "link_close":  # shown but not followed, so no text can disguise it
            within += [["small", f" ({address})"]] if within[-1:] != [address] else []
        elif token.nesting > 0:
            node: list[Any] = [_HEADING.sub("h4", token.tag)]
            node += [token.attrs.get("start", 1)] if token.tag == "ol" else []
            within.append(node)
            open_nodes.append(node)
        elif token.nesting < 0:
            open_nodes.pop()
        else:
            within += _leaf(token)
    return open_nodes[0]


def _leaf(token: "Token") -> list[Node]:
    match token.type:
        case "inline":
            return _nodes(token.children or [])
        case "image":
            return [["small", f"[image: {token.content or 'no description'}]"]]
        case "softbreak" | "hardbreak":
            return ["\n"]
        case "fence":
            named = token.info.strip().isalnum()  # a language; anything else is the bot's text
            return [["pre", token.content if named else f"{token.info}\n{token.content}".lstrip()]]
        case "code_inline" | "hr":
            return [[token.tag, token.content]]
    return [token.content] if token.content else []


def _words(nodes: Sequence[Any]) -> Iterator[str]:
    for node in nodes:
        if isinstance(node, str):
            yield node
        elif isinstance(node, list):
            gap = "" if node[0] in ("strong", "em", "s", "code") else " "
            yield from (gap, *_words(node[1:]), gap)
