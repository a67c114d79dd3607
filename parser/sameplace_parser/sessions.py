"""ONNX Runtime, set up to use the caller's thread alone."""

import onnxruntime  # type: ignore[import-untyped]


def open_session(file_name: str, graph: bytes) -> onnxruntime.InferenceSession:
    onnxruntime.disable_telemetry_events()  # for a caller who started it before ORT_DISABLE_TELEMETRY was set
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = options.inter_op_num_threads = 1
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    options.enable_mem_pattern = False  # it would keep a plan for every shape ever seen
    options.log_severity_level = 3
    try:
        return onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
    except Exception as error:  # ONNX Runtime's errors share no narrower base
        raise ValueError(f"{file_name} is not a network that ONNX Runtime can load") from error
