"""Starts the `uaef` program."""

import gc
import os


def start() -> None:
    # Or NumPy's idle threads spin on every other core, on import and after each product.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "16")  # 2**16 cycles
    # What is imported lives to the end, so the collector need not search it, now or on exit.
    gc.disable()
    from uaef.cli import main

    gc.freeze()
    gc.enable()
    main()


if __name__ == "__main__":
    start()
