"""Write a trained network as ONNX, and check it against Torch."""

import argparse
import os
from pathlib import Path
from typing import Any

import numpy as np
import torch
from onnx import TensorProto, helper
from torch import nn

from training.graph import Graph, Patches
from training.networks import (
    FEATURE_GAINS,
    FEATURE_MEANS,
    FLAW_GAIN,
    NETWORKS,
    SHIFT_GAIN,
    STANDING,
    STEM_GAIN,
    Damage,
    Edges,
    Fill,
    Gauge,
    Holes,
    Level,
    Stem,
    Trunk,
    TunedBlock,
    TunedTrunk,
    balanced,
)

WINOGRAD_WIDTH = 64  # narrower blocks gain nothing from it
Guides = list[str | None]  # one a level, finest first


def linear(g: Graph, x: str, layer: Any) -> str:
    return g("Gemm", x, *layer.parameters(), transB=1)


def silu(g: Graph, x: str) -> str:
    return g("Mul", x, g("Sigmoid", x))


def tuned_hidden(g: Graph, x: str, block: TunedBlock, code: str, patches: Patches | None) -> str:
    shift, gain = (g("MatMul", code, half.T) for half in block.tune.weight.chunk(2))
    threshold = g("Neg", g("Abs", g("Add", g("Mul", shift, SHIFT_GAIN), block.first.get_parameter("bias"))))
    gain = g("Add", gain, 1.0)
    if patches:
        hidden = patches.conv(x, block.first.weight)
    else:
        hidden = g("Conv", x, block.first.weight, pads=[1] * 4)
        # Coming from a convolution, these have the runtime's own layout, and the features can stay in it.
        threshold, gain = (
            g.in_own_layout(g.reshape(each, 1, -1, 1, 1), block.first.out_channels) for each in (threshold, gain)
        )
    return g("Mul", g("Relu", g("Add", hidden, threshold)), gain)


def blocks(g: Graph, x: str, stack: Any, gate: str | None, patches: Patches | None = None) -> str:
    for block in stack:
        if isinstance(block, TunedBlock):
            hidden = tuned_hidden(g, x, block, gate, patches)
        else:
            threshold = -block.first.bias.abs()
            first = (
                g("Add", patches.conv(x, block.first.weight), threshold)
                if patches
                else g.conv(x, block.first, threshold)
            )
            hidden = g("Mul", g("Relu", first), gate) if gate else g("Relu", first)
        x = g("Add", x, patches.conv(hidden, block.second.weight) if patches else g.conv(hidden, block.second))
    return x


def level(g: Graph, x: str, layer: Level, gates: Guides, looks: Guides) -> str:
    """On planes, down to the first level that is wide enough for patches."""
    assert layer.inner is not None
    x = blocks(g, x, layer.before, gates[0])
    inner = g("Add", g.conv(x, layer.down), looks[0]) if looks[0] else g.conv(x, layer.down)
    width = layer.down.out_channels
    if width >= WINOGRAD_WIDTH:
        patches = Patches(g, *(g("Shape", inner, start=axis, end=axis + 1) for axis in (2, 3)))
        inner = patches.leave(
            wide_level(patches, patches.enter(inner, width), layer.inner, gates[1:], looks[1:]), layer.up
        )
    else:
        inner = g.conv(level(g, inner, layer.inner, gates[1:], looks[1:]), layer.up)
        inner = g("DepthToSpace", inner, blocksize=2, mode="CRD")
    return blocks(g, g("Add", x, inner), layer.after, gates[0])


def wide_level(patches: Patches, x: str, layer: Level, gates: Guides, looks: Guides) -> str:
    g, gate, block = patches.g, gates[0], layer.before[0]
    if gate and not isinstance(block, TunedBlock):
        gate = patches.enter(gate, block.first.out_channels)
    x = blocks(g, x, layer.before, gate, patches)
    if layer.inner is None:
        return x
    coarser = patches.halved()
    inner = coarser.descend(x, patches, layer.down)
    inner = g("Add", inner, coarser.enter(looks[0], layer.down.out_channels)) if looks[0] else inner
    inner = wide_level(coarser, inner, layer.inner, gates[1:], looks[1:])
    return blocks(g, g("Add", x, coarser.ascend(inner, patches, layer.up)), layer.after, gate, patches)


def stem(g: Graph, layer: Stem, factor: int = 1) -> str:
    picture = "picture" if factor == 1 else g("AveragePool", "picture", kernel_shape=[factor] * 2, strides=[factor] * 2)
    return g("Conv", g("Pad", picture, [0, 0, 1, 1] * 2, mode="edge"), balanced(layer.weight))


def trunk(g: Graph, layer: Trunk | TunedTrunk, gates: Guides) -> str:
    if isinstance(layer, TunedTrunk):
        code = linear(g, silu(g, linear(g, g("Mul", "flaws", FLAW_GAIN), layer.code[0])), layer.code[2])
        first, *looks = (stem(g, each, 1 << n) for n, each in enumerate(layer.stems))
        return level(g, first, layer.body, [code] * len(layer.stems), looks)
    x = stem(g, layer.stem)
    return level(g, g("Mul", x, gates[0]) if gates[0] else x, layer.body, gates[1:], [None] * 2)


def gauge(g: Graph, network: Gauge) -> list[str]:
    x = g("Conv", "picture", STEM_GAIN * balanced(network.stem.weight), strides=network.stem.stride)
    x = g("Div", x, g("Sqrt", g("Add", g("Abs", x), 0.1)))
    for layer in network.body:
        x = g("Relu", g.conv(x, layer))
    mean, most = (g("Flatten", g(pool, x)) for pool in ("GlobalAveragePool", "GlobalMaxPool"))
    x = g("Concat", mean, g("Div", g("Log", g("Add", mean, 0.01)), 3.0), g("Div", most, 4.0), axis=1)
    x = linear(g, silu(g, linear(g, x, network.head[0])), network.head[2])
    flaws, spread = (g("Slice", x, [start], [start + 3], [1]) for start in (0, 3))
    return [flaws, g("Add", g("Mul", g("Exp", spread), 0.1), 0.01)]


def outputs(g: Graph, network: nn.Module) -> list[str]:
    gates: Guides = [None] * 3
    if isinstance(network, Gauge):
        return gauge(g, network)
    if isinstance(network, Damage):
        features = g("Sub", g("Mul", "picture", np.array(FEATURE_GAINS)), np.array(FEATURE_MEANS))
        x = g.conv(level(g, g.conv(features, network.stem), network.body, gates, gates), network.head)
        x = g("DepthToSpace", x, blocksize=2, mode="CRD")
        weighed = g("Mul", g("Slice", x, [1], [1 + STANDING], [1]), g("Slice", features, [3], [3 + STANDING], [1]))
        return [g("Add", g("Sub", g("Slice", x, [0], [1], [1]), 4.0), g("ReduceSum", weighed, [1]))]
    if isinstance(network, Edges):
        x = trunk(g, network.trunk, gates)
        width = network.colour.in_channels
        energy = g("Conv", g("Mul", x, x), np.full((1, width, 1, 1), 1 / width), np.full(1, 1e-3))
        geometry = g("Mul", g("Conv", x, 2 * network.geometry.weight), g("Reciprocal", g("Sqrt", energy)))
        bias = 2 * network.geometry.get_parameter("bias")[:, None, None]
        return [g.conv(x, network.colour, gain=1 / STEM_GAIN), g("Add", geometry, bias)]
    if isinstance(network, Holes):
        gates = [g.conv("missing", network.stem_gate, 1 + network.stem_gate.get_parameter("bias"))]
        shape = "missing"
        for look, gate in zip(network.shapes, network.gates, strict=True):
            shape = g("Relu", g.conv(shape, look))
            gates.append(g.conv(shape, gate, torch.ones(gate.out_channels)))
        network = network.fill
    assert isinstance(network, Fill)
    return [g.conv(trunk(g, network.trunk, gates), network.head, gain=1 / STEM_GAIN)]


def exported(network: nn.Module) -> bytes:
    """The network as ONNX. It is run once against Torch, so that a wrong graph is never written."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"
    import onnxruntime

    g = Graph()
    example = {"picture": torch.rand(1, 3 + STANDING * isinstance(network, Damage), 64, 96)}
    if isinstance(network, Holes):
        example["missing"] = (torch.rand(1, 1, 64, 96) < 0.2).float()
    inputs = [helper.make_tensor_value_info(n, TensorProto.FLOAT, [*x.shape[:2], "H", "W"]) for n, x in example.items()]
    if isinstance(getattr(network, "trunk", None), TunedTrunk):
        example["flaws"] = torch.rand(1, 3)
        inputs.append(helper.make_tensor_value_info("flaws", TensorProto.FLOAT, [1, 3]))
    results = [helper.make_tensor_value_info(n, TensorProto.FLOAT, None) for n in outputs(g, network)]
    graph = helper.make_graph(g.nodes, type(network).__name__, inputs, results, g.constants)
    model = helper.make_model(graph, opset_imports=[helper.make_opsetid("", 17)], ir_version=8).SerializeToString()
    ours = onnxruntime.InferenceSession(model).run(None, {name: x.numpy() for name, x in example.items()})
    theirs = network(*example.values())
    for got, wanted in zip(ours, theirs if isinstance(theirs, tuple) else [theirs], strict=True):
        np.testing.assert_allclose(got, wanted.detach(), atol=2e-3)
    return model


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("name", choices=NETWORKS)
    parser.add_argument("weights", type=Path, help="a checkpoint, or the weights alone")
    parser.add_argument("out", type=Path)
    args = parser.parse_args()
    network = NETWORKS[args.name]()
    saved = torch.load(args.weights, map_location="cpu")
    network.load_state_dict(saved.get("weights", saved))
    args.out.write_bytes(exported(network))


if __name__ == "__main__":
    main()
