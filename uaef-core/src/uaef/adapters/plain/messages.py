"""One reader for lists of messages in every dialect, since real logs mix them."""

from collections.abc import Iterable
from typing import Any

from uaef.adapters import values
from uaef.adapters.context import ReadContext
from uaef.adapters.plain.blocks import read_calls, read_content, read_result
from uaef.adapters.values.speakers import usual_role
from uaef.adapters.values.text import Fields, as_text, first
from uaef.models import MessageRole

_SPEAKER_KEYS = ("role", "speaker", "sender", "from", "author")
_TEXT_KEYS = ("content", "text", "value", "message", "utterance", "parts", "body")
_TIME_KEYS = ("timestamp", "created_at", "time")
_LANGCHAIN_TYPES = {"human": "user", "ai": "assistant", "function": "tool"}
_CALL_ITEMS = ("function_call", "custom_tool_call", "mcp_call")
_TEXT_ONLY = frozenset({"role", "content", "name", "tool_call_id"})
_CALLS_ONLY = frozenset({"role", "content", "tool_calls", "function_call"})
_REASONING_KEYS = ("reasoning", "reasoning_content")
_CALLS_OR_REFUSAL = frozenset(
    {"tool_calls", "toolCalls", "tools_called", "invalid_tool_calls", "function_call"}
    | {"additional_kwargs", "refusal"}
)
_BESIDE_TEXT = _CALLS_OR_REFUSAL | {*_REASONING_KEYS, "is_item"}
_OTHER_CONTENT = _CALLS_OR_REFUSAL | {"output", "result", "choices", "_silent", *_TEXT_KEYS}
SILENT = "_silent"
"""Marks a row that says nothing, but shows that its speaker takes part."""
EMPTY_ROW = "A row with no text was left out."


def read_messages(messages: Iterable[Any], context: ReadContext) -> list[Fields]:
    """Messages in any dialect, as the fields of `Message`, ready for `AgentTrace.model_validate`.

    One message can become several: a tool's result is a message of its own.
    """
    given = list(messages)
    flat = [m for m in given if type(m) is dict and type(m.get("role")) is str and "content" in m]
    if len(flat) < len(given):
        flat = [
            m if type(m) is dict and type(m.get("role")) is str else _flat(m, number)
            for number, m in enumerate(_without_events(given, context), 1)
        ]
    roles = context.roles([message["role"] for message in flat])
    day_first = _day_order(flat, context) if flat and len(flat[-1]) > 2 else None
    read: list[Fields] = []
    for message in flat:
        role, text = roles[message["role"]], message.get("content")
        # Nearly all messages have one of the first two shapes, which skip the search for dialects.
        if type(text) is str and _TEXT_ONLY.issuperset(message):
            read.append({**message, "role": role})
        elif (
            (text is None or type(text) is str)
            and _CALLS_ONLY.issuperset(message)
            and (calls := _listed_calls(message))
        ):
            read.append({"role": role, "content": text, "tool_calls": calls})
        elif SILENT not in message:
            _add_message(message, role, read, context, day_first)
        elif role is MessageRole.ASSISTANT and read and read[-1]["role"] is MessageRole.USER:
            read.append({"role": role})  # a blank reply is the agent's failure
        else:
            context.note(EMPTY_ROW)
    return read


def is_message(record: Any) -> bool:
    """Whether a record is a single message, in any dialect."""
    if not isinstance(record, dict):
        return False
    record = unwrapped(record)
    kind = record.get("type")
    if isinstance(kind, str) and _is_item(kind) and ("id" in record or "call_id" in record):
        return True
    said = "tool_calls" in record or not record.keys().isdisjoint(_TEXT_KEYS)
    if said and _speaker(record) is not None:
        return True
    return {"role", "content"} <= values.columns.renamed(record).keys()


def unwrapped(message: Fields) -> Fields:
    """The message within LangChain's `lc: 1` and `{type, data}` shapes, or a `message` field."""
    if "lc" in message and isinstance(message.get("kwargs"), dict):
        return {**message["kwargs"], "type": str(message["id"][-1])}
    if "type" in message and isinstance(message.get("data"), dict):
        return {**message["data"], "type": message["type"]}
    inner = message.get("message")
    return {**message, **inner} if isinstance(inner, dict) and "role" in inner else message


def _is_event(entry: Fields) -> bool:
    """Whether an entry among messages holds no words and no call, as "typing" does."""
    inner = unwrapped(entry)
    says_nothing = _OTHER_CONTENT.isdisjoint(inner) and not _is_item(str(inner.get("type")))
    return says_nothing and "content" not in values.columns.renamed(inner)


def _without_events(entries: list[Any], context: ReadContext) -> list[Any]:
    """If a known speaker has nothing but events, its text is under another name: they are kept."""
    if not (events := [entry for entry in entries if type(entry) is dict and _is_event(entry)]):
        return entries
    dropped = set(map(id, events))
    said = [entry for entry in entries if id(entry) not in dropped]
    heard = {_speaker(unwrapped(entry)) for entry in said if isinstance(entry, dict)}
    unheard = filter(None, {_speaker(event) for event in events} - heard)
    roles = {context.chosen_role(name) or usual_role(name) for name in unheard}
    if not said or roles & {MessageRole.USER, MessageRole.ASSISTANT}:
        return entries
    for event in events:
        context.note(f"An entry with no text was left out. Its fields are {', '.join(event)}.")
    return said


def _day_order(messages: list[Fields], context: ReadContext) -> bool | None:
    last = first(messages[-1], _TIME_KEYS)
    if not isinstance(last, str) or last[:4].isdecimal():
        return None
    return values.times.day_order(
        (first(message, _TIME_KEYS) for message in messages), context.note
    )


def _flat(message: Any, number: int) -> Fields:
    """The message with its speaker under `role`."""
    if isinstance(message, list | tuple) and len(message) == 2:
        message = {"role": message[0], "content": message[1]}
    if not isinstance(message, dict):
        raise ValueError(f"message {number} is not an object with a role and content")
    if message.get("choices"):  # a whole chat completion, appended to the history
        message = message["choices"][0]
    message = unwrapped(message)
    if (speaker := _speaker(message)) is not None:
        return {**message, "role": speaker}
    if isinstance(kind := message.get("type"), str) and _is_item(kind):
        return _from_item(message, kind)
    if (speaker := _speaker(named := values.columns.renamed(message))) is not None:
        return {**named, "role": speaker}
    if not message.keys().isdisjoint(_SPEAKER_KEYS):
        raise ValueError(f"message {number} has an empty role")
    raise ValueError(
        f"message {number} has no role. Its fields are {', '.join(message) or 'none'}; "
        "name the speaker's with --map role=FIELD"
    )


def _speaker(message: Fields) -> str | None:
    speaker = first(message, _SPEAKER_KEYS)
    if isinstance(speaker, dict):
        speaker = first(speaker, ("role", "type", "name"))
    if isinstance(speaker, str | int):
        return str(speaker)
    kind = str(message.get("type")).lower().removesuffix("chunk").removesuffix("message")
    return kind if kind in ("user", "assistant", "system", "tool") else _LANGCHAIN_TYPES.get(kind)


def _is_item(kind: str) -> bool:
    return kind in ("reasoning", "mcp_list_tools") or kind.endswith(("_call", "_call_output"))


def _from_item(item: Fields, kind: str) -> Fields:
    """An item of OpenAI's Responses API, which has a type in place of a role."""
    if kind.endswith("_output"):
        return {"role": "tool", "content": [item], "is_item": True}
    if kind in _CALL_ITEMS:
        return {"role": "assistant", "tool_calls": [item], "is_item": True}
    if kind.endswith("_call"):  # a hosted tool, such as web search
        given = {key: item[key] for key in ("queries", "code") if key in item}
        call = {
            "name": kind.removesuffix("_call"),
            "id": first(item, ("call_id", "id")),
            "arguments": item.get("action") or given,
            "result": first(item, ("results", "outputs")),
            "error": item.get("status") == "failed",
        }
        return {"role": "assistant", "tool_calls": [call], "is_item": True}
    return {"role": "assistant", "content": [item] if kind == "reasoning" else "", "is_item": True}


def _add_message(
    message: Fields,
    role: MessageRole,
    read: list[Fields],
    context: ReadContext,
    day_first: bool | None,
) -> None:
    if "content" not in message and message.keys().isdisjoint(_TEXT_KEYS):
        message = values.columns.renamed(message)
    given = first(message, _TEXT_KEYS)
    fields: Fields = {"role": role, "content": given, "name": message.get("name")}
    if (time := first(message, _TIME_KEYS)) is not None:
        fields["timestamp"] = values.times.read_time(time, day_first)
        if time and fields["timestamp"] is None:
            context.note("A message's time was left out, as it is no clear date and time.")
    if type(given) is str and role != "tool" and _BESIDE_TEXT.isdisjoint(message):
        read.append(fields)
        return
    calls = _listed_calls(message)
    if given is None and not calls and message.keys().isdisjoint((*_TEXT_KEYS, "output", "result")):
        raise ValueError(
            f"a message has no text. Its fields are {', '.join(message)}; "
            "name the text's with --map text=FIELD"
        )
    reasoning = first(message, _REASONING_KEYS)
    results, closing = [], ""
    if given is not None and type(given) is not str:
        content = read_content(given) if role is not MessageRole.TOOL or _wraps(given) else None
        if content:
            results, fields["content"] = content.results, content.text
            if content.calls and (cut := content.before_server_result) is not None:
                parts = (content.texts[:cut], content.texts[cut:])
                fields["content"], closing = map("\n".join, parts)
            reasoning = "\n".join(content.reasoning) or reasoning
            # LangChain lists a call both among the blocks and under `tool_calls`.
            listed = {call["id"] for call in calls}
            calls += [call for call in content.calls if call["id"] not in listed]
            for kind in content.attachments:
                context.note(f"A message's {kind} part was left out, as it is not text.")
    if role is MessageRole.TOOL and not results:
        # A tool message's own `id` is seldom that of its call.
        _add_result(fields | read_result({**message, "id": None}), read)
        return
    fields["content"] = fields["content"] or message.get("refusal") or ""
    fields["tool_calls"] = calls
    if reasoning:
        fields["reasoning"] = as_text(reasoning)
    if calls or not results:
        _add_or_join(fields, read, message.get("is_item", False))
    for result in results:
        _add_result({**result, "timestamp": fields.get("timestamp")}, read)
    if results and not calls and fields["content"]:
        read.append(fields)
    if closing:
        read.append({**fields, "content": closing, "tool_calls": [], "reasoning": None})


def _wraps(content: Any) -> bool:
    """Whether a tool message's content is result blocks, rather than the tool's own data."""
    try:
        return bool(read_content(content).results)
    except (AttributeError, TypeError):
        return False


def _listed_calls(message: Fields) -> list[Fields]:
    calls = (
        message.get("tool_calls") or message.get("toolCalls") or message.get("tools_called") or []
    )
    if invalid := message.get("invalid_tool_calls"):
        calls = [*calls, *({**call, "name": call.get("name") or ""} for call in invalid)]
    if not calls and (legacy := message.get("function_call")):
        calls = [legacy]
    if not calls and (raw := message.get("additional_kwargs")):
        return _listed_calls(raw)
    return read_calls(calls) if calls else []


def _add_or_join(fields: Fields, read: list[Fields], is_item: bool) -> None:
    """Items in a row are one step of the model: its reasoning, then its words or parallel calls."""
    last = read[-1] if read else {}
    if last.get("role") is fields["role"] is MessageRole.ASSISTANT and is_item:
        last["tool_calls"] = last.get("tool_calls", []) + fields["tool_calls"]
        steps = filter(None, (last.get("reasoning"), fields.get("reasoning")))
        last["reasoning"] = "\n".join(steps) or None
    elif not is_item or fields["tool_calls"] or fields.get("reasoning"):
        read.append(fields)


def _add_result(result: Fields, read: list[Fields]) -> None:
    if error := result.pop("error"):
        for call in (call for earlier in reversed(read) for call in earlier.get("tool_calls", ())):
            if result["tool_call_id"] and call["id"]:
                fits = call["id"] == result["tool_call_id"]
            else:
                fits = result["name"] in (None, call["name"])
            if fits:
                call["error"] = error
                break
    read.append(result)
