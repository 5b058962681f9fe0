"""onnxruntime, as every network here is run."""

import os

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read on import; the official builds report home

import onnxruntime


def open_session(model: bytes) -> onnxruntime.InferenceSession:
    """One thread: the networks are small, and a pool would only spin beside the server."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 4  # failures arrive as exceptions
    return onnxruntime.InferenceSession(model, options, providers=["CPUExecutionProvider"])
