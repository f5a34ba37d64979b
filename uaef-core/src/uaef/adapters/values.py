"""Small values that many formats share: text, tool definitions, passages and token counts."""

import ast
import json
import re
from collections.abc import Iterable, Mapping
from typing import Any
from unicodedata import normalize

from pydantic_core import from_json

from uaef.adapters.context import ReadContext

AMOUNT_KEYS = ("input_tokens", "output_tokens", "latency", "cost")
LONGEST_LITERAL = 100_000
_PYTHON_LISTS = ("['", "[{'", '["')
_AMOUNT = re.compile(r"\d+([.,]\d+)?([eE][-+]?\d+)?")
_THOUSANDS = re.compile(r"[,. ](?=\d{3}\b)")
_GROUPED = re.compile(r"[1-9]\d{0,2}([,. ])\d{3}(?:\1\d{3})*(?!\1)[.,](?:\d\d?|\d{4,})")
_TWO_READINGS = re.compile(r"[1-9]\d{0,2},\d{3}")
_TOKEN_KEYS = {
    "input_tokens": ("prompt_tokens", "input_tokens", "inputTokens", "promptTokens"),
    "output_tokens": ("completion_tokens", "output_tokens", "outputTokens", "completionTokens"),
}
# Anthropic and Bedrock count cached input apart from the rest; OpenAI includes it.
_CACHED_TOKEN_KEYS = (
    "cache_creation_input_tokens",
    "cache_read_input_tokens",
    "cacheReadInputTokens",
    "cacheWriteInputTokens",
)


def first(record: Mapping[str, Any], keys: Iterable[str]) -> Any:
    """The value of the first of these keys that has one."""
    for key in keys:
        if (value := record.get(key)) is not None:
            return value
    return None


def as_text(value: Any) -> str:
    if value is None:
        return ""
    return value if isinstance(value, str) else json.dumps(value, ensure_ascii=False, default=str)


def as_id(value: Any) -> Any:
    """pandas and spreadsheets turn the id 4 into 4.0."""
    return int(value) if type(value) is float and value.is_integer() else value


def unpacked(value: Any) -> Any:
    """The list or object that a string holds as JSON, or the list as pandas prints it."""
    if isinstance(value, str) and value.lstrip().startswith(("[", "{")):
        try:
            return from_json(value)
        except ValueError:
            return python_literal(value) if value.startswith(_PYTHON_LISTS) else value
    return value


def python_literal(text: str) -> Any:
    """The data that Python printed; the text itself if it is no such thing."""
    if len(text) > LONGEST_LITERAL:
        return text
    try:
        return from_json(json.dumps(ast.literal_eval(text)))
    except (ValueError, TypeError, SyntaxError, MemoryError, RecursionError):
        return text


def read_ids(ids: Any) -> Any:
    ids = unpacked(ids)
    return list(map(as_id, ids)) if isinstance(ids, list) else ids


def read_tools(tools: Any) -> list[dict[str, Any]]:
    """Tool definitions in any vendor's dialect, as the fields of `ToolDefinition`."""
    definitions = []
    for tool in unpacked(tools) or ():
        if isinstance(tool, str):
            tool = {"name": tool}
        tool = tool.get("function") or tool.get("toolSpec") or tool
        schema = unpacked(first(tool, ("parameters", "input_schema", "inputSchema"))) or {}
        if name := tool.get("name") or tool.get("type"):
            definitions.append(
                {
                    "name": name,
                    "description": tool.get("description") or "",
                    "parameters": schema.get("json", schema),
                }
            )
    return definitions


def read_documents(documents: Any) -> tuple[list[str], list[str] | None]:
    """The texts of retrieved passages, and their ids if all have one."""
    listed = unpacked(documents)
    if not isinstance(listed, list):
        listed = [documents] if documents else []
    texts, ids = [], []
    for document in listed:
        if isinstance(document, dict):
            document = document.get("kwargs", document)
            text = first(document, ("page_content", "pageContent", "text", "content", "snippet"))
            ids.append(first(document, ("id", "doc_id", "document_id", "file_id")))
            document = document if text is None else text
        texts.append(as_text(document))
    complete = ids and len(ids) == len(texts) and None not in ids
    return texts, [str(as_id(id_)) for id_ in ids] if complete else None


def read_amount(value: Any, key: str) -> float | None:
    """One of `AMOUNT_KEYS` as a number; None if it is none, or could be two (1,234)."""
    if type(value) in (int, float):
        return None if value != value else value  # pandas writes a gap as NaN
    text = normalize("NFKC", str(value)).strip().removeprefix("$")
    if key.endswith("tokens") or _GROUPED.fullmatch(text):
        text = _THOUSANDS.sub("", text)
    elif _TWO_READINGS.fullmatch(text):
        return None
    return float(text.replace(",", ".")) if _AMOUNT.fullmatch(text) else None


def sum_amounts(values: Iterable[Any], key: str, context: ReadContext) -> float | None:
    """None if there is none, or if one is no number, since the rest would be too low a total."""
    amounts = [read_amount(value, key) for value in values if value is not None]
    if None in amounts:
        context.note(f"A conversation's {key} was left out, as it is not a plain number.")
        return None
    return round(sum(filter(None, amounts)), 10) if amounts else None


def count_tokens(usages: Iterable[Any], context: ReadContext) -> dict[str, float]:
    """The total of usage reports in any vendor's dialect, as fields of `AgentTrace`."""
    reports = [usage for usage in usages if isinstance(usage, dict)]
    totals = {}
    for field, keys in _TOKEN_KEYS.items() if reports else ():
        counts = [count for usage in reports if (count := first(usage, keys)) is not None]
        if counts and field == "input_tokens":
            counts += [usage.get(key) for usage in reports for key in _CACHED_TOKEN_KEYS]
        if (total := sum_amounts(counts, field, context)) is not None:
            totals[field] = total
    return totals
