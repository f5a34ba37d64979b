"""Writes a file that only its owner can read, whole or not at all."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from uaef.errors import UsageError


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """A file to write bytes to, which takes the place of `path` once the block ends well."""
    real = path.resolve()
    if not real.parent.is_dir():
        raise UsageError(f"There is no folder {path.parent}.")
    if path.exists() and not path.is_file():
        raise UsageError(f"{path} is not an ordinary file, so it was left alone.")
    descriptor, draft = tempfile.mkstemp(dir=real.parent, prefix=".uaef-")
    try:
        with os.fdopen(descriptor, "wb") as file:
            yield file
        Path(draft).replace(real)
    finally:
        Path(draft).unlink(missing_ok=True)
