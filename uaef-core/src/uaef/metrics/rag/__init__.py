"""The quality of replies, and of the retrieval behind them."""

from uaef.metrics.rag.answers import AnswerCorrectness, Completeness, Fluency, Relevance
from uaef.metrics.rag.grounding import ContextPrecision, ContextRecall, Faithfulness
from uaef.metrics.rag.ranking import RecallAtK, ReciprocalRank
from uaef.metrics.rag.similarity import AnswerSimilarity, QueryContext, ResponseContext
from uaef.metrics.rag.text import Contains, ExactMatch

METRICS = (
    Faithfulness,
    Relevance,
    Fluency,
    AnswerCorrectness,
    Completeness,
    ContextPrecision,
    ContextRecall,
    RecallAtK,
    ReciprocalRank,
    ExactMatch,
    Contains,
    AnswerSimilarity,
    ResponseContext,
    QueryContext,
)
