"""Model files that the tests build for themselves."""

import itertools

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

from bei_studio.priors.outside.onnx_files import onnxruntime


class Graph:
    def __init__(self):
        self.nodes, self.constants, self.names = [], [], (f"t{n}" for n in itertools.count())

    def __call__(self, operator, *inputs, **attributes):
        names = [each if isinstance(each, str) else self.constant(each) for each in inputs]
        self.nodes.append(helper.make_node(operator, names, [next(self.names)], **attributes))
        return self.nodes[-1].output[0]

    def constant(self, values):
        array = values if isinstance(values, np.ndarray) and values.dtype == np.int64 else np.float32(values)
        self.constants.append(numpy_helper.from_array(np.asarray(array), next(self.names)))
        return self.constants[-1].name

    def save(self, path, inputs, result, kind=TensorProto.FLOAT, **options):
        slots = [helper.make_tensor_value_info(name, kind, shape) for name, shape in inputs.items()]
        output = helper.make_tensor_value_info(result, kind, None)
        graph = helper.make_graph(self.nodes, "tiny", slots, [output], self.constants)
        onnx.save(helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8), path, **options)
        return str(path)


def enlarger(
    path, scale=2, channels=3, size=("w", "h"), reach=3, gain=1.1, kind=TensorProto.FLOAT, step=1, interleaved=False,
    whites=(1, 1), **options
):  # fmt: skip
    """It repeats each pixel, drifts by `gain`, and makes up a texture from the pixels `reach` away."""
    g, rng = Graph(), np.random.default_rng(0)
    x = g("Div", g("Cast", "x", to=TensorProto.FLOAT), whites[0])
    x = g("Transpose", x, perm=[0, 3, 1, 2]) if interleaved else x
    x = g("DepthToSpace", g("SpaceToDepth", x, blocksize=step), blocksize=step) if step > 1 else x
    weights = rng.normal(0, 0.04, (channels * scale**2, channels, 3, 3))
    weights -= weights.mean((1, 2, 3), keepdims=True)
    weights[:, :, 1, 1] += gain * np.eye(channels).repeat(scale**2, 0)
    x = g("Conv", x, weights, pads=[reach] * 4, dilations=[reach] * 2)
    x = g("Mul", g("Clip", g("DepthToSpace", x, blocksize=scale, mode="CRD"), 0, 1), whites[1])
    x = g("Transpose", x, perm=[0, 2, 3, 1]) if interleaved else x
    shape = [1, *size[::-1], channels] if interleaved else [1, channels, *size[::-1]]
    return g.save(path, {"x": shape}, g("Cast", x, to=kind), kind, **options)


def inpainter(path, size=("w", "h"), white=1, marks_known=False):
    """LaMa's inputs and output. It fills a hole with the mean of what is known, and changes the rest a little."""
    g = Graph()
    known = "mask" if marks_known else g("Sub", 1, "mask")
    seen = g("Mul", "image", known)
    mean = g("Div", g("GlobalAveragePool", seen), g("GlobalAveragePool", known))
    result = g("Add", g("Mul", seen, 0.9), g("Mul", mean, g("Sub", 1, known)))
    return g.save(path, {"mask": [1, 1, *size[::-1]], "image": [1, 3, *size[::-1]]}, g("Mul", result, white))


def applying(path, function, shape=(1, 3, "h", "w")):
    g = Graph()
    return g.save(path, {"x": shape}, function(g, "x"))


def run_whole(path, picture):
    planes = np.float32(picture / 255).transpose(2, 0, 1)[None]
    return np.rint(255 * onnxruntime.InferenceSession(path).run(None, {"x": planes})[0][0].transpose(1, 2, 0))
