"""Pictures in and out of the window: files, drops and the clipboard."""

import tempfile
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np
from numpy import ndarray
from PySide6.QtCore import QMimeData, QObject, QSettings, Signal
from PySide6.QtGui import QGuiApplication, QImage, QImageReader
from PySide6.QtWidgets import QWidget

from bei_studio.assets import RESOURCES
from bei_studio.files.encoders import Report
from bei_studio.files.formats import JPEG, format_for, kept_suffix
from bei_studio.files.picture import Picture
from bei_studio.files.reading import decode, read_mask
from bei_studio.files.writing import holds_all, write, write_sheets
from bei_studio.gui import dialogs
from bei_studio.gui.canvas.images import to_pixels
from bei_studio.gui.model.studio import Studio
from bei_studio.gui.model.worker import Activity, ignore, plain, reporting
from bei_studio.pipeline.recipe import Recipe
from bei_studio.saving import sheets_for
from bei_studio.scene.observation import Observation

PNG_TYPE, MOST_RECENT, MOST_COPIED = "image/png", 8, 200_000_000
SAMPLE = RESOURCES / "sample.png"


def recent_files() -> list[Path]:
    return [Path(name) for name in QSettings().value("recent", [], list)]  # type: ignore[attr-defined]


def local_paths(data: QMimeData) -> list[Path]:
    return [Path(url.toLocalFile()) for url in data.urls() if url.isLocalFile()]


def copied(data: QMimeData) -> QMimeData:
    """What `Filing.take` reads of a drop, which lives only as long as its event."""
    copy = QMimeData()
    copy.setUrls(data.urls())
    copy.setData(PNG_TYPE, data.data(PNG_TYPE))
    if data.hasImage():
        copy.setImageData(data.imageData())
    return copy


def can_take(data: QMimeData) -> bool:
    return data.hasImage() or data.hasFormat(PNG_TYPE) or bool(local_paths(data))


def decode_png(data: bytes) -> Picture:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "the pasted picture")
        path.write_bytes(data)
        return decode(path)


class Filing(QObject):
    batch_wanted = Signal(object)  # several files, or a folder

    def __init__(self, studio: Studio, window: QWidget) -> None:
        super().__init__(window)
        self.studio, self.document, self.lane, self.window = studio, studio.document, studio.filing, window

    def leaving(self, then: Callable[[], object]) -> None:
        """Call `then` once the user has saved what is unsaved, or agreed to lose it."""
        document = self.document
        if document.has_unsaved_result:
            answer = dialogs.ask(self.window, f"Save your work on {document.name} first?", "Save…", "Discard")
        elif document.has_unused_mask:
            question = f"What you painted on {document.name} is not repaired yet."
            answer = dialogs.ask(self.window, question, "Save the Mask…", "Discard")
        else:
            answer = "Discard"
        if answer == "Discard":
            then()
        elif answer:
            (self.save if document.has_unsaved_result else self.save_mask)(then)

    def open(self) -> None:
        self.open_paths(dialogs.choose_sources(self.window, "Open a Picture"))

    def open_paths(self, paths: Sequence[Path]) -> None:
        if len(paths) > 1 or (paths and paths[0].is_dir()):
            self.batch_wanted.emit(list(paths))
        elif paths:
            self._open(lambda: decode(paths[0]), paths[0].absolute())

    def take(self, data: QMimeData) -> None:
        """Something pasted or dropped. PNG data is preferred, since Qt's own images lose the profile."""
        if paths := local_paths(data):
            self.open_paths(paths)
        elif png := bytes(data.data(PNG_TYPE).data()):
            self._open(lambda: decode_png(png), None)
        elif data.hasImage():
            image = QImage(data.imageData())
            self._open(lambda: Picture(to_pixels(image)), None)
        else:
            self.studio.said.emit("The clipboard holds no picture.")

    def _open(self, reader: Callable[[], Picture], path: Path | None) -> None:
        def read() -> tuple[Picture, ndarray]:
            picture = reader()
            return picture, Observation(picture.pixels).pixels.copy()

        def show(result: tuple[Picture, ndarray]) -> None:
            picture = result[0]
            self.document.open(*result, path)
            notes = list(picture.notes)
            if picture.more:
                notes.append(f"It has {len(picture.frames)} frames; the first is shown, and all are enlarged.")
            self.studio.said.emit(" ".join(notes))
            if path and path != SAMPLE:
                recent = [str(path), *(str(other) for other in recent_files() if other != path)]
                QSettings().setValue("recent", recent[:MOST_RECENT])
                QSettings().setValue("folder", str(path.parent))

        self.leaving(lambda: self.lane.start(Activity.OPENING, plain(read), show))

    def suggestion(self, tail: str, suffix: str | None = None) -> Path:
        path = self.document.path
        folder = path.parent if path and path != SAMPLE else dialogs.last_folder()
        source = path or Path("picture.png")
        return folder / f"{source.stem}-{tail}{suffix or kept_suffix(source)}"

    def save(self, then: Callable[[], object] = ignore) -> None:
        document = self.document
        if not self.studio.editor.is_free():
            return
        width, height = document.camera.size
        # A JPEG would lose alpha or depth that the source had, so it is only ever suggested for a JPEG's pixels.
        suggestion = self.suggestion("edited" if document.camera.copies else f"{width}x{height}")
        if format_for(suggestion) is JPEG and document.picture.lossless:
            suggestion = suggestion.with_suffix(".png")
        target = dialogs.choose_target(self.window, "Save", suggestion)
        if target is None:
            return
        recipe = document.recipe
        frames = document.picture.frames
        state = document.state()
        if not holds_all(target, frames):
            question = f"{format_for(target).name} cannot hold this picture's {len(frames)} frames."
            if not dialogs.ask(self.window, question, "Save the First Frame Only"):
                return
            recipe = replace(recipe, first_frame=True)
        writer = self._writer(recipe)

        def done(_: None) -> None:
            document.mark_saved(state)
            self.studio.said.emit(f"Saved {target.name}.")
            self.studio.changed.emit()
            then()

        self.lane.start(Activity.SAVING, reporting(partial(writer, target)), done)

    def _writer(self, recipe: Recipe) -> Callable[[Path, Report], None]:
        """Writes the document as it is now. The window's small tiles are slower, so they serve if mostly done."""
        picture, scene = self.document.picture, self.studio.scene
        inferred = scene if scene and len(scene.pending()) <= len(scene.boxes()) // 3 else None
        self.studio.stop_working_ahead()
        return lambda target, report: write_sheets(
            target, sheets_for(picture, recipe, inferred), recipe.quality, recipe.strip, report
        )

    def copy(self) -> None:
        if not self.studio.editor.is_free():
            return
        if self.document.camera.box.area > MOST_COPIED:
            self.studio.failed.emit(
                ValueError(f"The clipboard takes up to {MOST_COPIED // 10**6} megapixels; save it instead.")
            )
            return
        writer = self._writer(replace(self.document.recipe, first_frame=True))

        def encode(report: Report) -> tuple[bytes, QImage]:
            with tempfile.TemporaryDirectory() as folder:
                path = Path(folder, "copy.png")
                writer(path, report)
                QImageReader.setAllocationLimit(0)
                return path.read_bytes(), QImageReader(str(path)).read()

        def done(result: tuple[bytes, QImage]) -> None:
            data = QMimeData()
            data.setData(PNG_TYPE, result[0])
            data.setImageData(result[1])
            QGuiApplication.clipboard().setMimeData(data)
            self.studio.said.emit("Copied.")

        self.lane.start(Activity.COPYING, reporting(encode), done)

    def load_mask(self) -> None:
        document = self.document

        def read(path: Path) -> ndarray:
            mask = read_mask(path)
            Observation(document.picture.pixels, mask)  # refuses a mask of another size, or a full one
            return mask

        for path in dialogs.choose_sources(self.window, "Load a Mask")[:1]:
            self.lane.start(Activity.OPENING, plain(read, path), partial(document.paint, document.box))

    def save_mask(self, then: Callable[[], object] = ignore) -> None:
        def done(_: None) -> None:
            self.document.release_mask()
            self.studio.said.emit("Saved the mask.")
            then()

        if target := dialogs.choose_target(self.window, "Save the Mask", self.suggestion("mask", ".png")):
            self.lane.start(Activity.SAVING, plain(write, target, self.document.mask * np.uint8(255)), done)
