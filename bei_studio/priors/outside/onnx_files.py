"""Opening an ONNX file. It is a graph of the runtime's own operators; no library of others is ever registered."""

import os
from pathlib import Path
from typing import Any

import numpy as np
from numpy import float32, ndarray

from bei_studio.priors.outside.network import NOT_PICTURES, Network, Unusable
from bei_studio.priors.prior import cause

os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read once, at import

import onnxruntime

onnxruntime.disable_telemetry_events()  # Windows ignores the variable

PRECISIONS = {"float": "float32", "float16": "float16", "double": "float64", "uint8": "uint8"}
MASK_TYPES = PRECISIONS | {"bool": "bool"}
CHANNELS = (1, 3, 4)


def session_of(path: Path) -> onnxruntime.InferenceSession:
    from onnxruntime.capi.onnxruntime_pybind11_state import InvalidProtobuf

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1  # each core has a tile of its own
    options.enable_mem_pattern = False  # each shape of tile would keep a plan's worth of memory
    options.log_severity_level = 4  # finding the sizes that it takes makes it fail on purpose
    try:
        return onnxruntime.InferenceSession(
            path, options, ["CPUExecutionProvider"], enable_fallback=False, read_config_from_model=False
        )
    except Exception as error:
        if isinstance(error, InvalidProtobuf) or not path.stat().st_size:
            raise Unusable(path.name, "it is no ONNX model, or is damaged") from error
        why = str(error).rpartition(" failed:")[2].rpartition(" : ")[2]
        raise Unusable(path.name, f"ONNX Runtime cannot load it ({cause(type(error)(why))})") from error


def type_of(slot: Any) -> str:
    return slot.type.removeprefix("tensor(").removesuffix(")")


def shape_of(slot: Any) -> list[int]:
    """0 for a side that is free. A file that states no shape is taken at its word."""
    return [max(side, 0) if isinstance(side, int) else 0 for side in slot.shape] or [0] * 4


def opened(path: Path) -> Network:
    session = session_of(path)
    # The picture, then the mask.
    slots = sorted(session.get_inputs(), key=lambda slot: ("mask" in slot.name.lower(), 3 not in shape_of(slot)))
    if len(slots) not in (1, 2) or any(len(shape_of(slot)) != 4 for slot in slots) or not session.get_outputs():
        takes = " and ".join(f"{slot.name} {slot.shape}" for slot in slots) or "nothing"
        raise Unusable(path.name, f"{NOT_PICTURES}, since it takes {takes}")
    if type_of(slots[0]) not in PRECISIONS or type_of(slots[-1]) not in MASK_TYPES:
        raise Unusable(path.name, f"{NOT_PICTURES}, since it takes {' and '.join(map(type_of, slots))} values")
    _, *shape = shape_of(slots[0])
    is_interleaved = shape[0] not in CHANNELS and shape[2] in CHANNELS
    channels, height, width = map(int, np.roll(shape, is_interleaved))
    output = session.get_outputs()[0].name

    def fed(slot: Any, planes: ndarray) -> ndarray:
        dtype = MASK_TYPES[type_of(slot)]
        planes = np.rint(255 * planes.clip(0, 1)) if dtype == "uint8" else planes
        batch = (np.moveaxis(planes, 0, 2) if is_interleaved else planes)[None]
        return np.ascontiguousarray(batch.repeat(count, 0) if (count := shape_of(slot)[0]) > 1 else batch, dtype)

    def run(*inputs: ndarray) -> ndarray:
        [result] = session.run([output], {slot.name: fed(slot, each) for slot, each in zip(slots, inputs, strict=True)})
        if not isinstance(result, ndarray) or result.ndim != 4:
            return np.asarray(result)
        planes = np.moveaxis(result[0], 2, 0) if is_interleaved and result.shape[3] in CHANNELS else result[0]
        return planes / float32(255) if planes.dtype == np.uint8 else planes.astype(float32, copy=False)

    return Network(path.name, run, channels, PRECISIONS[type_of(slots[0])], len(slots) == 2, (width, height))
