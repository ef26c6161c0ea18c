"""Building an ONNX graph by hand, for the sake of one trick: wide blocks run as Winograd F(4×4, 3×3) convolutions made
of Gather and MatMul. That is the same function with a quarter of the multiplications.
"""

import itertools
from typing import Any

import numpy as np
import onnx
from numpy import float32, ndarray
from onnx import TensorProto, helper, numpy_helper
from torch import Tensor, nn

# Lavin and Gray, "Fast Algorithms for Convolutional Neural Networks": Y = Aᵀ [(G g Gᵀ) ⊙ (Bᵀ d B)] A.
BT = np.array(
    [
        [4, 0, -5, 0, 1, 0],
        [0, -4, -4, 1, 1, 0],
        [0, 4, -4, -1, 1, 0],
        [0, -2, -1, 2, 1, 0],
        [0, 2, -1, -2, 1, 0],
        [0, 4, 0, -5, 0, 1],
    ]
)
G = np.array([[6, 0, 0], [-4, -4, -4], [-4, 4, -4], [1, 2, 4], [1, -2, 4], [0, 0, 24]]) / 24
AT = np.array([[1, 1, 1, 1, 1, 0], [0, 1, -1, 2, -2, 0], [0, 1, 1, 4, 4, 0], [0, 1, -1, 8, -8, 1]])
Value = str | Tensor | ndarray | float | list[int]  # a node's name or a constant


class Graph:
    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []
        self.names = (f"t{i}" for i in itertools.count())

    def name(self, value: Value) -> str:
        if isinstance(value, str):
            return value
        array = value.detach().numpy() if isinstance(value, Tensor) else np.asarray(value)
        array = array.astype(np.int64 if array.dtype.kind == "i" else float32)
        self.constants.append(numpy_helper.from_array(array, next(self.names)))
        return self.constants[-1].name

    def __call__(self, operator: str, *inputs: Value, **attributes: Any) -> str:
        names = [self.name(value) for value in inputs]
        self.nodes.append(helper.make_node(operator, names, [next(self.names)], **attributes))
        return self.nodes[-1].output[0]

    def reshape(self, x: Value, *sides: str | int) -> str:
        return self("Reshape", x, self("Concat", *([s] if isinstance(s, int) else s for s in sides), axis=0))

    def conv(self, x: str, layer: nn.Conv2d, bias: Tensor | None = None, gain: float = 1) -> str:
        bias = layer.bias if bias is None else bias
        parameters = [gain * layer.weight] + ([] if bias is None else [bias])
        return self("Conv", x, *parameters, pads=layer.padding * 2, strides=layer.stride)

    def in_own_layout(self, x: str, width: int) -> str:
        """This convolution changes nothing, but lets the runtime go straight to its own layout."""
        return self("Conv", x, np.ones((width, 1, 1, 1)), group=width)


class Patches:
    """Features as rows of channels, ordered by place in their 4×4 patch and then by patch.

    One extra patch stays zero, since no bias is positive, and serves as the padding.
    """

    def __init__(self, g: Graph, height: str, width: str) -> None:
        self.g, self.height, self.width = g, height, width
        self.down, self.across = g("Div", self.height, [4]), g("Div", self.width, [4])
        patches = g("Mul", self.down, self.across)
        self.zeros = g("Squeeze", patches)  # a row of the extra patch
        starts = g("Mul", np.arange(16).reshape(1, 4, 1, 4), g("Add", patches, [1]))
        rows = g("Add", starts, g.reshape(self.count(patches), self.down, 1, self.across, 1))
        self.rows = g.reshape(rows, self.height, self.width)  # where each pixel is kept
        padded = g("Pad", self.rows, [1, 1, 1, 1], self.zeros)
        spans = [g("Add", np.arange(6)[:, None], g("Mul", self.count(side), [4])) for side in (self.down, self.across)]
        around = g("Gather", g("Gather", padded, spans[0]), spans[1], axis=2)
        around = g.reshape(g("Transpose", around, perm=[0, 2, 1, 3]), 36, -1)
        self.around = g("Pad", around, [0, 0, 0, 1], self.zeros)  # the 6×6 that each patch reads

    def halved(self) -> "Patches":
        return Patches(self.g, self.g("Div", self.height, [2]), self.g("Div", self.width, [2]))

    def count(self, end: str) -> str:
        return self.g("Range", np.array(0), self.g("Squeeze", end), np.array(1))

    def ordered(self, x: str, width: int, extra: Value | None = None) -> str:
        """(H, W, width) as rows. Those of the extra patch hold `extra`, or 0."""
        g = self.g
        x = g.reshape(
            g("Transpose", g.reshape(x, self.down, 4, self.across, 4, width), perm=[1, 3, 0, 2, 4]), 16, -1, width
        )
        return g.reshape(g("Pad", x, [0, 0, 0, 0, 1, 0], *([] if extra is None else [extra])), -1, width)

    def enter(self, x: str, width: int) -> str:
        return self.ordered(self.g("Transpose", x, perm=[0, 2, 3, 1]), width)

    def descend(self, x: str, finer: "Patches", down: nn.Conv2d) -> str:
        """`down`, from the rows `x` of the `finer` level."""
        g = self.g
        blocks = g("Transpose", g.reshape(finer.rows, self.height, 2, self.width, 2), perm=[0, 2, 1, 3])
        x = g.reshape(g("Gather", x, self.ordered(blocks, 4, finer.zeros)), -1, 4 * down.in_channels)
        return g("MatMul", x, down.weight.permute(2, 3, 1, 0).flatten(0, 2))

    def spread(self, x: str, up: nn.Conv2d) -> str:
        """`up`, with each row's four pixels one after the other."""
        return self.g("MatMul", x, up.weight.reshape(up.out_channels // 4, 4, -1).permute(2, 1, 0).flatten(1))

    def ascend(self, x: str, finer: "Patches", up: nn.Conv2d) -> str:
        """`up` and its pixel shuffle, to rows of the `finer` level."""
        g = self.g
        places = g(
            "Add", g.reshape(g("Mul", self.rows, [4]), self.height, 1, self.width, 1), np.arange(4).reshape(2, 1, 2)
        )
        order = finer.ordered(places, 1, g("Mul", self.zeros, np.array(4)))
        return g("Gather", g.reshape(self.spread(x, up), -1, up.out_channels // 4), g.reshape(order, -1))

    def conv(self, x: str, weight: Tensor) -> str:
        g, width = self.g, len(weight)
        # The runtime folds this product once; storing it would make the file four times as large.
        filters = g.reshape(g("MatMul", np.kron(G, G), weight.permute(2, 3, 1, 0).reshape(9, -1)), 36, width, width)
        x = g("MatMul", 1.0 * BT, g.reshape(g("Gather", x, self.around), 6, 6, -1))
        x = g("MatMul", 1.0 * BT, g.reshape(x, 6, -1))
        x = g("MatMul", g.reshape(x, 36, -1, width), filters)
        x = g("MatMul", 1.0 * AT, g.reshape(x, 6, -1))
        return g.reshape(g("MatMul", 1.0 * AT, g.reshape(x, 4, 6, -1)), -1, width)

    def leave(self, x: str, up: nn.Conv2d) -> str:
        """`up`, its pixel shuffle and the way back to planes, in one."""
        g, width = self.g, up.out_channels // 4
        x = self.spread(x, up)
        rows = g("Add", g.reshape(g("Mul", self.rows, [2]), self.height, 1, self.width), np.arange(2)[:, None])
        x = g.reshape(g("Gather", g.reshape(x, -1, 2 * width), rows), 1, g("Mul", self.height, [2]), -1, width)
        return g.in_own_layout(g("Transpose", x, perm=[0, 3, 1, 2]), width)
