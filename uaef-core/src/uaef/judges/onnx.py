"""Opens an ONNX model to run on this machine's processor."""

import os
from pathlib import Path
from typing import Any


def onnx_session(path: Path, threads: int = 1) -> Any:
    """An `onnxruntime.InferenceSession` with its telemetry off, whose idle threads sleep."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # it is read once, on import
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    options.log_severity_level = 3
    slower_when_fused = ["SkipLayerNormFusion"]
    return onnxruntime.InferenceSession(
        path, options, ["CPUExecutionProvider"], disabled_optimizers=slower_when_fused
    )
