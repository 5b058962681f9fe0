"""onnxruntime, as every network here is run."""

import os

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read on import; the official builds report home

import onnxruntime
from onnxruntime.capi import onnxruntime_pybind11_state as errors

# They share no base class but Exception.
FAILURES = (
    errors.Fail,
    errors.InvalidArgument,
    errors.InvalidGraph,
    errors.InvalidProtobuf,
    errors.NoSuchFile,
    errors.NotImplemented,
    errors.RuntimeException,
    RuntimeError,
)


def open_session(model: bytes) -> onnxruntime.InferenceSession:
    """One thread: the networks are small, and a pool would only spin beside the server."""
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.log_severity_level = 4  # failures arrive as exceptions
    # ONNX can name files of weights. Under this "folder" there are none to find.
    folder = "session.model_external_initializers_file_folder_path"
    options.add_session_config_entry(folder, os.devnull)
    providers = ["CPUExecutionProvider"]
    return onnxruntime.InferenceSession(model, options, providers, enable_fallback=False)
