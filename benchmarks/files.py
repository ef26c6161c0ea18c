"""Huge pictures and whole folders, through the command."""

import struct
import zlib

import bei_studio as bei
from benchmarks.common import Bench, command, once, show


def huge(bench: Bench) -> None:
    """A photograph at 4×: 2.4 and 24 megapixels in"""
    for suffix, clean in ((".tif", 0), (".png", 0), (".jpg", 0), (".tif", 1)):
        target = bench.folder / f"huge{suffix}"
        small, large = (
            command("upscale", bench.file(*size), "-o", target, "--scale", 4, "--overwrite", "--clean", clean)
            for size in ((1897, 1265), (6000, 4000))
        )
        assert not large.code
        times = f"{small.seconds:.1f} s and {large.seconds:.1f} s ({large.seconds / small.seconds:.1f}×)"
        show(
            f"{suffix}, clean {clean}",
            f"{times}; peak {large.megabytes:.0f} MB; file {target.stat().st_size / 1e6:.0f} MB",
        )
        target.unlink()


def framed(bench: Bench) -> None:
    """A 2.4-megapixel photograph at 4× to TIFF: upright, straightened by 3°, and the same area cropped from 24"""
    upright, target = bench.file(1897, 1265), bench.folder / "framed.tif"
    for prior, clean in (("learned", 1), ("learned", 0), ("bei", 0)):
        words = "-o", target, "--scale", 4, "--overwrite", "--prior", prior, "--clean", clean
        inner = "--crop", "100,100,1797,1165"
        runs = (upright, *inner), (upright, *inner, "--rotate", 3), (bench.file(6000, 4000), *inner)
        level, tilted, cropped = (min(command("upscale", *run, *words).seconds for _ in range(2)) for run in runs)
        show(f"{prior}, clean {clean}", f"{level:.2f} s; {tilted:.2f} s ({tilted / level:.2f}×); {cropped:.2f} s")


def batch(bench: Bench) -> None:
    """200 half-megapixel JPEGs at 2×"""
    folder = bench.folder / "many"
    whole = bench.photograph(4000, 3000)
    folder.mkdir()
    for number in range(200):
        y, x = 160 * (number // 20), 160 * (number % 20)
        bei.write(folder / f"{number}.jpg", whole[y : y + 612, x : x + 816])
    pictures = [bei.read(path).pixels for path in folder.iterdir()]
    bei.upscale(pictures[0], 2)
    alone = sum(once(lambda picture=picture: bei.upscale(picture, 2)) for picture in pictures)
    run = command("upscale", folder, "-o", bench.folder / "many-out", "--scale", 2)
    assert not run.code
    show(
        "the command; inference and recapture alone", f"{run.seconds:.1f} s; {alone:.1f} s; {run.seconds / alone:.2f}×"
    )


def false_size(bench: Bench) -> None:
    """A small file that claims 100,000×100,000 pixels"""
    data = bytearray(bench.file(64, 64, ".png").read_bytes())
    data[16:24] = struct.pack(">II", 100_000, 100_000)
    data[29:33] = struct.pack(">I", zlib.crc32(data[12:29]))
    (bench.folder / "false.png").write_bytes(data)
    run = command("upscale", bench.folder / "false.png", "-o", bench.folder / "never.png", "--scale", 2)
    show(f"exit code {run.code}", f"{run.seconds:.2f} s; peak {run.megabytes:.0f} MB")


FIGURES = huge, framed, batch, false_size
