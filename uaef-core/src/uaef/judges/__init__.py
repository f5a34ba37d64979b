"""Judges and embedders, and all that lies between a metric's question and its verdict."""

from uaef.judges.asking.cache import VerdictCache
from uaef.judges.asking.consultation import Consultation, ConversationJudging
from uaef.judges.local import LocalEmbedder, LocalJudge
from uaef.judges.onnx import onnx_session
from uaef.judges.prompts.parsing import LlmJsonParser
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
from uaef.judges.sending.limits import AdaptiveLimiter, Budget, Limiter, ReservingBudget
from uaef.judges.sending.prices import Price
from uaef.judges.services.bedrock import BedrockEmbedder, BedrockJudge
from uaef.judges.services.openai import OpenAIEmbedder, OpenAIJudge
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
    "Stop",
    "UnsupportedError",
    "UnusableReplyError",
    "Verdict",
    "VerdictCache",
    "onnx_session",
    "resolve_embedder",
    "resolve_judge",
]
