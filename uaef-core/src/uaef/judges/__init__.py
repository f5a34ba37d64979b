"""Judges and embedders, and all that lies between a metric's question and its verdict."""

from uaef.judges.bedrock import BedrockEmbedder, BedrockJudge
from uaef.judges.cache import VerdictCache
from uaef.judges.consultation import Consultation, ConversationJudging
from uaef.judges.encoder import SentenceEncoder
from uaef.judges.limits import AdaptiveLimiter, Budget, Limiter, ReservingBudget
from uaef.judges.local import LocalEmbedder, LocalJudge
from uaef.judges.openai import OpenAIEmbedder, OpenAIJudge
from uaef.judges.parsing import LlmJsonParser
from uaef.judges.prices import Price
from uaef.judges.protocol import (
    Embedder,
    EmbeddingReply,
    FatalJudgeError,
    Judge,
    JudgeError,
    JudgeReply,
    JudgeRequest,
    NotSent,
    PromptTooLongError,
    RetryableError,
    Stop,
    UnsupportedError,
    UnusableReplyError,
)
from uaef.judges.question import Answer, Question, Verdict
from uaef.judges.resolving import resolve_embedder, resolve_judge
from uaef.judges.session import JudgeSession

__all__ = [
    "AdaptiveLimiter",
    "Answer",
    "BedrockEmbedder",
    "BedrockJudge",
    "Budget",
    "Consultation",
    "ConversationJudging",
    "Embedder",
    "EmbeddingReply",
    "FatalJudgeError",
    "Judge",
    "JudgeError",
    "JudgeReply",
    "JudgeRequest",
    "JudgeSession",
    "Limiter",
    "LlmJsonParser",
    "LocalEmbedder",
    "LocalJudge",
    "NotSent",
    "OpenAIEmbedder",
    "OpenAIJudge",
    "Price",
    "PromptTooLongError",
    "Question",
    "ReservingBudget",
    "RetryableError",
    "SentenceEncoder",
    "Stop",
    "UnsupportedError",
    "UnusableReplyError",
    "Verdict",
    "VerdictCache",
    "resolve_embedder",
    "resolve_judge",
]
