"""Cuts the pretrained encoder down to the files that no retraining changes."""

import json
from collections import Counter
from pathlib import Path

import numpy as np
import wordfreq
from huggingface_hub import hf_hub_download
from numpy.typing import NDArray
from safetensors.numpy import load_file, save_file
from tokenizers import Tokenizer

from uaef_contact_center.judge.card import WEIGHTS
from uaef_contact_center.judge.language import LANGUAGES
from uaef_contact_center.judge.pieces import pieces

REPOSITORY = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
REVISION = "e8f8c211226b894fcb81acc59f3b34ba3efd5f42"
BASE = WEIGHTS / "base.safetensors"
LAYERS = 12
OTHER_LANGUAGES = "ca cs da fi fil hu id is lt lv ms nb pl ro sh sk sl sv tr vi".split()  # noqa: SIM905
_COMMONEST_WORDS = 60_000
_SPECIAL_PIECES = 4
_LAST_LATIN_LETTER = "ɏ"

Tensors = dict[str, NDArray[np.generic]]


def build() -> None:
    kept = _cut_vocabulary()
    save_file(_quantised(load_file(_download("model.safetensors")), kept), BASE)
    tables = {code: _piece_costs(code, len(kept)) for code in [*LANGUAGES, *OTHER_LANGUAGES]}
    np.savez_compressed(WEIGHTS / "languages.npz", allow_pickle=False, **tables)


def _download(name: str) -> Path:
    return Path(hf_hub_download(REPOSITORY, name, revision=REVISION, token=False))


def _cut_vocabulary() -> list[int]:
    """Keeps the pieces of the kept languages' words, Latin letters, figures, signs and emoji."""
    path = _download("tokenizer.json")
    whole = Tokenizer.from_file(path).compile()
    used = {
        piece
        for language in LANGUAGES
        for word in wordfreq.top_n_list(language, _COMMONEST_WORDS)
        for piece in whole.encode(f"{word} {word.capitalize()}", padding=None).ids
    }
    tokenizer = json.loads(path.read_bytes())
    vocabulary = tokenizer["model"]["vocab"]

    def is_kept(number: int, piece: str) -> bool:
        letters = "".join(filter(str.isalpha, piece))
        short = len(letters) < 2 or (len(letters) < 4 and letters.isupper())
        latin = max(letters, default="") <= _LAST_LATIN_LETTER
        return number < _SPECIAL_PIECES or (latin and (short or number in used))

    kept = [number for number, (piece, _) in enumerate(vocabulary) if is_kept(number, piece)]
    tokenizer["model"]["vocab"] = [vocabulary[number] for number in kept]
    tokenizer |= {"added_tokens": [], "truncation": None, "padding": None, "post_processor": None}
    text = json.dumps(tokenizer, ensure_ascii=False, separators=(",", ":"))
    (WEIGHTS / "tokenizer.json").write_text(text, "utf-8")
    return kept


def _quantised(bert: Tensors, kept: list[int]) -> Tensors:
    """Each matrix in 8 bits, with a scale for each row."""
    tensors: Tensors = {}

    def matrix(name: str, weights: NDArray[np.float32]) -> None:
        scale = np.abs(weights).max(1, keepdims=True) / 127
        tensors[name], tensors[f"{name}.scale"] = (weights / scale).round().astype(np.int8), scale

    def joined(prefix: str, parts: str, kind: str) -> NDArray[np.float32]:
        return np.concatenate([bert[f"{prefix}{part}.{kind}"] for part in parts.split()])

    def norm(name: str, source: str) -> None:
        tensors.update({f"{name}.{kind}": bert[f"{source}.{kind}"] for kind in ("weight", "bias")})

    matrix("words", joined("embeddings.", "word_embeddings", "weight")[kept])
    positions = joined("embeddings.", "position_embeddings", "weight")[:128]
    tensors["positions"] = positions + joined("embeddings.", "token_type_embeddings", "weight")[0]
    norm("norm", "embeddings.LayerNorm")
    for layer in range(LAYERS):
        prefix = f"encoder.layer.{layer}."
        for name, parts in {
            "qkv": "attention.self.query attention.self.key attention.self.value",
            "mix": "attention.output.dense",
            "up": "intermediate.dense",
            "down": "output.dense",
        }.items():
            matrix(f"{layer}.{name}", joined(prefix, parts, "weight"))
            tensors[f"{layer}.{name}.bias"] = joined(prefix, parts, "bias")
        norm(f"{layer}.mix_norm", f"{prefix}attention.output.LayerNorm")
        norm(f"{layer}.down_norm", f"{prefix}output.LayerNorm")
    return tensors


def _piece_costs(language: str, size: int) -> NDArray[np.uint8]:
    """How surprising each piece is in a language, in tenths of a nat."""
    counts: Counter[int] = Counter()
    frequencies = wordfreq.get_frequency_dict(language)
    for word in wordfreq.top_n_list(language, _COMMONEST_WORDS):
        for piece in pieces(word):
            counts[piece] += frequencies[word]
    shares = np.array([counts[piece] for piece in range(size)]) / counts.total()
    return (-10 * np.log(shares + 1e-7)).round().astype(np.uint8)


if __name__ == "__main__":
    build()
