"""Running the packaged networks in ONNX Runtime."""

import functools
import os
import threading

from numpy import ndarray

from bei_studio.assets import RESOURCES

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read once, at import

import onnxruntime

onnxruntime.disable_telemetry_events()  # Windows ignores the variable

GPU_PROVIDERS = ("CUDAExecutionProvider", "ROCMExecutionProvider")
LOADING = threading.Lock()


@functools.cache
def session(name: str) -> onnxruntime.InferenceSession:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # each core has a tile of its own
    options.enable_mem_pattern = False  # tiles differ in shape, and each shape would keep a plan's worth of memory
    options.log_severity_level = 3
    gpus = [provider for provider in GPU_PROVIDERS if provider in onnxruntime.get_available_providers()]
    # TensorFloat-32 has too few bits for 16-bit pictures.
    providers = [(gpu, {"use_tf32": 0} if gpu.startswith("CUDA") else {}) for gpu in gpus]
    model = (RESOURCES / "networks" / f"{name}.onnx").read_bytes()
    return onnxruntime.InferenceSession(model, options, [*providers, "CPUExecutionProvider"])


def run(name: str, *inputs: ndarray) -> list[ndarray]:
    """A network's outputs for one example; they have no axis for the batch."""
    with LOADING:
        network = session(name)
    feed = {slot.name: planes[None] for slot, planes in zip(network.get_inputs(), inputs, strict=True)}
    return [output[0] for output in network.run(None, feed)]
