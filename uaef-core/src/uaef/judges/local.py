"""The judge and the embedder that run on this machine."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import ClassVar

from uaef.judges.encoder import SentenceEncoder
from uaef.judges.protocol import EmbeddingReply

_shared_encoder = cache(SentenceEncoder)


@dataclass(frozen=True)
class LocalJudge:
    """Sends nothing anywhere: each metric decides by its own local method."""

    folder: str | Path | None = None
    """For a metric whose method reads a model from one."""
    model: ClassVar[str] = "local"


@dataclass(frozen=True)
class LocalEmbedder:
    folder: str | Path | None = None
    model: ClassVar[str] = "local"

    @property
    def encoder(self) -> SentenceEncoder:
        """Loaded on first use, and shared by the whole process."""
        return _shared_encoder(str(self.folder or os.environ.get("UAEF_ENCODER_DIR", "")))

    async def embed(self, texts: Sequence[str]) -> EmbeddingReply:
        return EmbeddingReply(self.encoder.encode(texts).tolist())
