"""The conversation formats that core reads, one a file."""

from uaef.adapters.base import Adapter
from uaef.adapters.formats.anthropic import Anthropic
from uaef.adapters.formats.converse import BedrockConverse
from uaef.adapters.formats.exchange import Exchange
from uaef.adapters.formats.langchain import LangChain
from uaef.adapters.formats.openai import OpenAIChat, OpenAIResponses
from uaef.adapters.formats.plain import Plain
from uaef.adapters.formats.rows import MessageList, Questions, QuestionTurns, Utterances
from uaef.adapters.formats.sharegpt import ShareGPT
from uaef.adapters.formats.tau import Tau2, TauBench
from uaef.adapters.formats.text import Text

# The first to recognise a record reads it, so the looser formats come last.
ADAPTERS: list[Adapter] = [
    TauBench(),
    Tau2(),
    ShareGPT(),
    Exchange(),
    LangChain(),
    BedrockConverse(),
    Anthropic(),
    OpenAIChat(),
    OpenAIResponses(),
    Plain(),
    Text(),
    Utterances(),
    QuestionTurns(),
    Questions(),
    MessageList(),
]
