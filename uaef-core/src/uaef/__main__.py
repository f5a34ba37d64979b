"""Starts the `uaef` program."""

import gc
import os


def start() -> None:
    # Or NumPy's idle threads spin on every other core, on import and after each product.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "16")  # 2**16 cycles
    # Imports and conversations make many objects and few cycles, so the collector can wait.
    gc.set_threshold(50_000)
    from uaef.cli import main

    try:
        main()
    finally:
        gc.freeze()  # or it would search them all on exit


if __name__ == "__main__":
    start()
