"""The sentence encoder behind the local judge and the `embed_` metrics."""

import hashlib
import os
from collections.abc import Sequence
from functools import cached_property
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any

from uaef import __version__
from uaef.errors import UsageError

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

REPOSITORY = "Xenova/all-MiniLM-L6-v2"
FILES = ("onnx/model_quantized.onnx", "tokenizer.json")
DIMENSIONS = 384
WINDOW = 254  # the model was tuned on 256 tokens, two of which mark the ends
_LIBRARIES = ("huggingface_hub", "numpy", "onnxruntime", "tokenizers")


class SentenceEncoder:
    """all-MiniLM-L6-v2, from `folder`, else from UAEF_ENCODER_DIR, else from the model hub."""

    def __init__(self, folder: str | Path | None = None) -> None:
        if not all(map(find_spec, _LIBRARIES)):
            raise UsageError(
                "The local encoder needs the `local` extra. "
                'In a clone, run: pip install "./uaef-core[local]"'
            )
        folder = folder or os.environ.get("UAEF_ENCODER_DIR")
        self._model_file, self._tokenizer_file = (
            _in_folder(Path(folder).expanduser(), name) if folder else _from_hub(name)
            for name in FILES
        )
        try:
            self._tokenizer, self._session = self._load()
        except Exception as error:  # onnxruntime's errors share no narrower base
            raise UsageError(
                f"The encoder in {self._tokenizer_file.parent} cannot be read. "
                f"Fetch {' and '.join(FILES)} of {REPOSITORY} again."
            ) from error
        self._first, self._last = self._token_ids("", ends=True)

    @cached_property
    def fingerprint(self) -> str:
        """SHA-256 of the model followed by the tokenizer. A trained head fits one encoder only."""
        digest = hashlib.sha256()
        for path in (self._model_file, self._tokenizer_file):
            with path.open("rb") as file:
                hashlib.file_digest(file, lambda: digest)
        return digest.hexdigest()

    def encode(self, texts: Sequence[str]) -> "NDArray[np.float32]":
        """A unit vector for each text. A long one is read in windows, which are averaged."""
        import numpy as np

        vectors = np.empty((len(texts), DIMENSIONS), np.float32)
        # One text a run: the model quantises over its whole input, so a batch would shift vectors.
        for row, text in enumerate(texts):
            ids = np.array(self._token_ids(text), np.int64)
            windows = np.array_split(ids, max(1, -(-len(ids) // WINDOW)))
            total = np.sum([self._token_sum(window) for window in windows], axis=0)
            vectors[row] = total / np.linalg.norm(total)
        return vectors

    def _token_ids(self, text: str, ends: bool = False) -> list[int]:
        encoding = self._tokenizer.encode(
            text.encode(errors="replace").decode(),  # JSON can carry half a surrogate pair
            add_special_tokens=ends,
            encode_special_tokens=True,
            padding=None,
            truncation=None,
        )
        return list(encoding.ids)

    def _token_sum(self, window: "NDArray[np.int64]") -> Any:
        import numpy as np

        ids = np.concatenate(([self._first], window, [self._last]), dtype=np.int64)[None]
        inputs = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
        }
        return self._session.run(None, inputs)[0][0].sum(axis=0)

    def _load(self) -> tuple[Any, Any]:
        import onnxruntime
        from tokenizers import Tokenizer

        onnxruntime.disable_telemetry_events()
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = options.inter_op_num_threads = 1
        options.enable_cpu_mem_arena = False
        options.log_severity_level = 3
        session = onnxruntime.InferenceSession(
            str(self._model_file), options, providers=["CPUExecutionProvider"]
        )
        return Tokenizer.from_file(self._tokenizer_file).compile(), session


def _in_folder(folder: Path, name: str) -> Path:
    for path in (folder / name, folder / Path(name).name):
        if path.is_file():
            return path
    raise UsageError(f"{folder} has no {name}. Copy that file there from {REPOSITORY}.")


def _from_hub(name: str) -> Path:
    from huggingface_hub import hf_hub_download, try_to_load_from_cache

    if isinstance(cached := try_to_load_from_cache(REPOSITORY, name), str):
        return Path(cached)
    try:
        # The library's own user agent describes the machine.
        headers = {"user-agent": f"uaef/{__version__}"}
        return Path(hf_hub_download(REPOSITORY, name, token=False, headers=headers))
    except Exception as error:  # its HTTP client's errors share no base with its own
        raise UsageError(
            f"The local encoder (23 MB) could not be downloaded ({type(error).__name__}). Go "
            f"online once, or set UAEF_ENCODER_DIR to a folder with {' and '.join(FILES)} "
            f"of {REPOSITORY}."
        ) from error
