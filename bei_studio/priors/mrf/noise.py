"""Estimating a picture's noise."""

import numpy as np

from bei_studio.imaging.pixels import colour_channels
from bei_studio.scene.observation import Observation

CROP, CROPS, BLOCK = 66, 36, 8


def estimated_noise(observation: Observation) -> float:
    """The standard deviation of white noise, with white at 1.

    Immerkær's filter removes all that is smooth along either axis. Texture passes it too, so only the quietest
    blocks count.
    """
    boxes = observation.box.tiles((CROP, CROP))
    levels = []
    for box in boxes[:: max(1, len(boxes) // CROPS)]:
        planes = observation.planes(box)
        planes = np.where(observation.known(box), planes, np.nan)
        if observation.has_alpha:
            planes = np.where(planes[-1] > 0, planes[: colour_channels(len(planes))], np.nan)
        rough = np.diff(np.diff(planes, 2, axis=1), 2, axis=2) / 6
        rows, columns = (side // BLOCK for side in rough.shape[1:])
        blocks = rough[:, : rows * BLOCK, : columns * BLOCK].reshape(len(planes), rows, BLOCK, columns, BLOCK)
        levels.append(np.sqrt((blocks**2).mean((2, 4))).ravel())
    found = np.concatenate(levels)
    found = found[np.isfinite(found)]
    # For pure noise, a tenth of the blocks lie under 0.8 of its deviation.
    return float(np.quantile(found, 0.1)) / 0.8 if len(found) else 0.0
