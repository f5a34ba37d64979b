"""Small values that many formats share: text, tool definitions, passages and token counts."""

import json
import re
from collections.abc import Iterable, Mapping
from typing import Any
from unicodedata import normalize

from pydantic_core import from_json

AMOUNT_KEYS = ("input_tokens", "output_tokens", "latency", "cost")
_AMOUNT = re.compile(r"\d+([.,]\d+)?([eE][-+]?\d+)?")
_THOUSANDS = re.compile(r"[,. ](?=\d{3}\b)")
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


def unpacked(value: Any) -> Any:
    """The list or object that a string holds as JSON; any other value as it is."""
    if isinstance(value, str) and value.lstrip().startswith(("[", "{")):
        try:
            return from_json(value)
        except ValueError:
            return value
    return value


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
    return texts, [str(id_) for id_ in ids] if complete else None


def read_amount(value: Any, key: str) -> float | None:
    """One of `AMOUNT_KEYS` as a number; None if it is none, or could be two (1,234)."""
    if type(value) in (int, float):
        return None if value != value else value  # pandas writes a gap as NaN
    text = normalize("NFKC", str(value)).strip().removeprefix("$")
    if key.endswith("tokens"):
        text = _THOUSANDS.sub("", text)
    elif _TWO_READINGS.fullmatch(text):
        return None
    return float(text.replace(",", ".")) if _AMOUNT.fullmatch(text) else None


def count_tokens(usages: Iterable[Any]) -> dict[str, int]:
    """The total of usage reports in any vendor's dialect, as fields of `AgentTrace`."""
    totals: dict[str, int] = {}
    for usage in usages:
        if not isinstance(usage, dict):
            continue
        for field, keys in _TOKEN_KEYS.items():
            if (count := first(usage, keys)) is not None:
                totals[field] = totals.get(field, 0) + int(count)
        if "input_tokens" in totals:
            totals["input_tokens"] += sum(int(usage.get(key) or 0) for key in _CACHED_TOKEN_KEYS)
    return totals
