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
from training.networks import NETWORKS, STEM_GAIN, Edges, Fill, Holes, Level, Trunk


def blocks(g: Graph, x: str, stack: Any, gate: str | None, patches: Patches | None = None) -> str:
    for block in stack:
        threshold = -block.first.bias.abs()
        hidden = (
            g("Add", patches.conv(x, block.first.weight), threshold) if patches else g.conv(x, block.first, threshold)
        )
        hidden = g("Relu", hidden)
        hidden = g("Mul", hidden, gate) if gate else hidden
        x = g("Add", x, patches.conv(hidden, block.second.weight) if patches else g.conv(hidden, block.second))
    return x


def level(g: Graph, x: str, layer: Level, gates: list[str | None]) -> str:
    assert layer.inner is not None
    x = blocks(g, x, layer.before, gates[0])
    inner = g.conv(x, layer.down)
    width = layer.down.out_channels
    if layer.inner.inner is None:
        patches = Patches(g, inner)
        gate = gates[1] and patches.enter(gates[1], width)
        inner = patches.leave(blocks(g, patches.enter(inner, width), layer.inner.before, gate, patches), layer.up)
    else:
        inner = g("DepthToSpace", g.conv(level(g, inner, layer.inner, gates[1:]), layer.up), blocksize=2, mode="CRD")
    return blocks(g, g("Add", x, inner), layer.after, gates[0])


def trunk(g: Graph, layer: Trunk, gates: list[str | None]) -> str:
    x = g("Conv", g("Pad", "picture", [0, 0, 1, 1] * 2, mode="edge"), layer.stem_weight())
    return level(g, g("Mul", x, gates[0]) if gates[0] else x, layer.body, gates[1:])


def outputs(g: Graph, network: nn.Module) -> list[str]:
    gates: list[str | None] = [None] * 3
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
    example = {"picture": torch.rand(1, 3, 48, 80)}
    if isinstance(network, Holes):
        example["missing"] = (torch.rand(1, 1, 48, 80) < 0.2).float()
    inputs = [helper.make_tensor_value_info(n, TensorProto.FLOAT, [*x.shape[:2], "H", "W"]) for n, x in example.items()]
    results = [helper.make_tensor_value_info(n, TensorProto.FLOAT, [1, None, None, None]) for n in outputs(g, network)]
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
