"""Outside models: Real-ESRGAN's general model and SPAN, written out from the peers' weights."""

import functools
import importlib.util
import os
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from unittest import mock

import numpy as np
import onnx
import peers
import yardstick
from numpy import ndarray

import bei_studio as bei
from bei_studio.priors import prior_named
from bei_studio.priors.outside.network import Network
from bei_studio.scene.camera import Camera
from benchmarks.common import Bench, command, show

BARE = {"realesrgan": peers.realesrgan, "span": peers.span}
QUICK_SIZE = 574, 383  # as many pixels as the window recaptures for a frame while a slider moves


def graph_of(session: Callable[[], object]) -> onnx.ModelProto:
    with mock.patch.object(peers.onnxruntime, "InferenceSession", lambda data, _: onnx.load_from_string(data)):
        return session.__wrapped__()


@functools.cache
def written(folder: Path) -> list[Path]:
    """The `.safetensors` comes last, and only where it can be loaded."""
    model = graph_of(peers.realesrgan_session)
    graph = model.graph  # it gives what to add to a nearest-neighbour enlargement
    graph.initializer.append(onnx.numpy_helper.from_array(np.float32([1, 1, 4, 4]), "scales"))
    graph.node.append(onnx.helper.make_node("Resize", ["x", "", "scales"], ["nearest"]))
    graph.node.append(onnx.helper.make_node("Add", [graph.output[0].name, "nearest"], ["y"]))
    graph.output[0].name = "y"
    paths = [folder / name for name in ("realesrgan.onnx", "span.onnx", "realesrgan.safetensors")]
    onnx.save(model, paths[0])
    onnx.save(graph_of(peers.span_session), paths[1])
    if not importlib.util.find_spec("spandrel"):
        return paths[:2]
    from safetensors.numpy import save_file

    weights = {}
    for key, values in np.load(peers.WEIGHTS / "realesrgan-general.npz").items():
        layer, part = key.split(".")
        name = f"{2 * int(layer) + 1}.weight" if part == "slope" else f"{2 * int(layer)}.{part}"
        weights[f"body.{name}"] = values.astype(np.float32)
    save_file(weights, paths[2])
    return paths


def seams(bench: Bench) -> None:
    """Tiled against whole, with pinning off: the share of pixels within one level, and the worst"""
    picture = bench.photograph(700, 560)
    whole = functools.cache(lambda name: yardstick.as_bytes(BARE[name](yardstick.unit(picture))).astype(int))
    for path in written(bench.folder):
        off = abs(bei.upscale(picture, 4, prior=path, pin=False) - whole(path.stem)).max(2)
        show(f"{path.name}, reach {prior_named(path).network.reach}", f"{(off <= 1).mean():.4%}", off.max())


def seconds(job: Callable[[], object]) -> tuple[float, float]:
    """On the wall's clock and on the processor's."""
    began = time.perf_counter(), time.process_time()
    job()
    return time.perf_counter() - began[0], time.process_time() - began[1]


def speed(bench: Bench) -> None:
    """One megapixel at 4×: ONNX Runtime alone, ours, and the ratio"""
    picture = bench.photograph(1024, 1024)
    feed = {"x": np.ascontiguousarray(yardstick.unit(picture).transpose(2, 0, 1)[None])}
    options = peers.onnxruntime.SessionOptions()
    options.intra_op_num_threads = os.cpu_count()
    options.add_session_config_entry("session.force_spinning_stop", "1")
    for path in written(bench.folder)[:2]:
        alone = functools.partial(peers.onnxruntime.InferenceSession(path, options).run, None, feed)
        ours = functools.partial(bei.upscale, picture, 4, prior=path)
        rounds = np.array([[seconds(alone), seconds(ours)] for _ in range(3)])  # the first warms up
        for clock, (theirs, own) in zip(("wall", "processor"), rounds[1:].min(0).T, strict=True):
            show(f"{path.name}, {clock}", f"{theirs:.2f} s", f"{own:.2f} s", f"{own / theirs:.2f}×")


def memory(bench: Bench) -> None:
    """The command on 24 megapixels at 4×, to JPEG"""
    for path in written(bench.folder)[:2]:
        words = "-o", bench.folder / "large.jpg", "--overwrite", "--scale", 4, "--prior", path
        run = command("upscale", bench.file(6000, 4000), *words)
        show(path.name, f"{run.megabytes:.0f} MB", f"{run.seconds:.0f} s", f"exit {run.code}")


def block_means(pixels: ndarray, side: int) -> ndarray:
    rows, columns = (each // side for each in pixels.shape[:2])
    return pixels[: rows * side, : columns * side].reshape(rows, side, columns, side, -1).mean((1, 3))


def pinning(bench: Bench) -> None:
    """The worst drift of a 16×16 block's mean, in levels: unpinned; then pinned, at Detail 1, 0.5 and 0"""
    truths = [truth for name in ("kodak", "graphics") for truth in bench.pictures(name).values()]
    groups = {
        "sharp": [truth[:256, :256] for truth in truths[::2]],
        "flawed": [
            yardstick.as_bytes(case[1][0]) for truth in truths[::3] for case in yardstick.restore_cases(truth, 0)
        ],
    }
    for path in written(bench.folder)[:2]:
        for name, pictures in groups.items():
            worst = np.zeros(4)
            for picture in pictures:
                scene = bei.infer(picture, path)
                results = [bei.upscale(picture, 4, prior=path, pin=False)]
                results += [scene.recapture(4, detail=detail) for detail in (1, 0.5, 0)]
                worst = worst.clip([abs(block_means(each, 64) - block_means(picture, 16)).max() for each in results])
            show(f"{path.name}, {name} pictures", *(f"{each:.2f}" for each in worst))


def restoring(bench: Bench) -> None:
    """The yardstick's `restore` in dB, soft / dim / web: the bare model; pinned; and pinned at Detail 0.5"""
    for path in written(bench.folder)[:2]:
        ours = functools.partial(bei.upscale, scale=4, prior=path)
        methods = BARE[path.stem], ours, functools.partial(ours, detail=0.5)
        for name in ("set14", "kodak", "graphics"):
            scores = (yardstick.quality("restore", each, yardstick.pictures(name)).values() for each in methods)
            show(f"{path.name}, {name}", *(" / ".join(f"{each:.3f}" for each in own) + ";" for own in scores))


def dragging(bench: Bench) -> None:
    """Recapturing a frame of a drag at 4× on one megapixel: the median on each clock, and runs of the model"""
    scene = bei.infer(bench.photograph(1024, 1024), written(bench.folder)[1], clean=0)
    scene.recapture(4, detail=0.5)
    drags = {
        "Scale": [(scale, 1) for scale in np.linspace(1.5, 8, 60)],
        "Scale, at Detail 0.5": [(scale, 0.5) for scale in np.linspace(1.5, 8, 60)],
        "Detail": [(4, detail) for detail in np.linspace(0, 1, 60)],
    }
    for name, steps in drags.items():
        times = []
        with mock.patch.object(Network, "raw", autospec=True, side_effect=Network.raw) as runs:
            for scale, detail in steps:
                camera = Camera.of(scene.observation, scene.observation.box.scaled(scale).size, clean=0, detail=detail)
                region = camera.box.around(camera.box, QUICK_SIZE)
                times.append(seconds(functools.partial(scene.preview, replace(camera, anchored=False), region)))
        show(name, *(f"{1e3 * each:.1f} ms" for each in np.median(times, 0)), runs.call_count)


FIGURES = (seams, pinning, restoring, dragging, speed, memory)
