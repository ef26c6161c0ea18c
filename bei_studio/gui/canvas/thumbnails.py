"""Small pictures of frames. They are made on a worker."""

from collections.abc import Generator

from PySide6.QtCore import Qt
from PySide6.QtGui import QImage

from bei_studio.files.picture import Picture
from bei_studio.gui.canvas.images import displayable, shrunk, to_image
from bei_studio.gui.model.worker import Worker
from bei_studio.imaging.boxes import Size
from bei_studio.imaging.pixels import bounds
from bei_studio.pipeline.recipe import Recipe
from bei_studio.pipeline.stage import observed


def thumbnail(frame: Picture, size: Size) -> QImage:
    """As large as fits `size`. That of a mosaic is grey."""
    factor = max(frame.size[0] // size[0], frame.size[1] // size[1], 1)
    observation = observed(frame, Recipe())
    small = shrunk(frame.pixels, bounds(frame.pixels), factor, False, observation.has_alpha)
    image = to_image(displayable(small, observation), frame.profile)
    return image.scaled(*size, Qt.AspectRatioMode.KeepAspectRatio, Qt.TransformationMode.SmoothTransformation)


def thumbnails(source: Picture, size: Size, _: Worker) -> Generator[QImage]:
    for frame in source.frames:
        yield thumbnail(frame, size)
