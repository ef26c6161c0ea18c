"""GeoTIFF's tags, kept as JSON by their numbers. They follow the pixels, so that a result covers the same ground."""

import json
from collections.abc import Callable
from typing import Any

import numpy as np

from bei_studio.files.metadata import markup
from bei_studio.files.metadata.placement import Placement

SCALE, TIES, TRANSFORM, KEYS, GDAL, RPC = "33550", "33922", "34264", "34735", "42112", "50844"
TYPES = {SCALE: "d", TIES: "d", TRANSFORM: "d", KEYS: "H", "34736": "d", "34737": "s", GDAL: "s", RPC: "d"}
RASTER_TYPE, PIXEL_IS_POINT = 1025, 2


def of(value_of: Callable[[int], Any]) -> bytes:
    tags: dict[str, Any] = {}
    for tag, kind in TYPES.items():
        value = value_of(int(tag))
        if kind == "s" and isinstance(value, str):
            tags[tag] = value
        elif kind != "s" and isinstance(value, tuple | np.ndarray | float):
            tags[tag] = np.ravel(value).astype(kind).tolist()
    return json.dumps(tags).encode() if tags else b""


def as_tags(data: bytes) -> list[tuple[int, str, int, Any]]:
    """As tifffile takes them."""
    tags = json.loads(data or b"{}").items()
    return [(int(tag), TYPES[tag], len(value), value.encode() if TYPES[tag] == "s" else value) for tag, value in tags]


def moved(data: bytes, placement: Placement, notes: list[str]) -> bytes:
    tags = json.loads(data)
    if placement.source == placement.result and placement.is_resize:
        return data
    keys = tags.get(KEYS, [])
    centre = 0.5 * ((RASTER_TYPE, PIXEL_IS_POINT) in zip(keys[4::4], keys[7::4], strict=False))
    shift = np.array([[1, 0, centre], [0, 1, centre], [0, 0, 1]])  # such a file counts from the first pixel's middle
    forward = np.linalg.inv(shift) @ placement.matrix @ shift
    back = np.eye(4)
    back[np.ix_([0, 1, 3], [0, 1, 3])] = np.linalg.inv(forward)
    scale, ties, transform = (tags.pop(tag, []) for tag in (SCALE, TIES, TRANSFORM))
    if len(transform) == 16:
        tags[TRANSFORM] = (np.reshape(transform, (4, 4)) @ back).ravel().tolist()
    elif len(scale) == 3 and len(ties) == 6:
        ground = np.diag([scale[0], -scale[1], scale[2], 1])
        ground[:3, 3] = ties[3:] - ground[:3, :3] @ ties[:3]
        ground = ground @ back
        if placement.is_unturned:
            tags[SCALE], tags[TIES] = [ground[0, 0], -ground[1, 1], scale[2]], [0, 0, 0, *ground[:3, 3]]
        else:
            tags[TRANSFORM] = ground.ravel().tolist()
    else:
        points = np.reshape(ties[: len(ties) // 6 * 6], (-1, 6))
        points[:, :2] = points[:, :2] @ forward[:2, :2].T + forward[:2, 2]
        tags[TIES] = points.ravel().tolist()
        tags[SCALE] = [*placement.pixel_size(*scale[:2]), *scale[2:]] if len(scale) > 1 else []
    if tags.pop(RPC, None):
        notes.append("Its satellite camera model (RPC) was left out.")
    if (items := markup.parsed(tags.get(GDAL, "").encode())) is not None:
        markup.remove(items, [item for item in items if item.get("name", "").startswith("STATISTICS_")])
        tags[GDAL] = markup.written(items).decode()
    return json.dumps({tag: value for tag, value in tags.items() if value}).encode()
