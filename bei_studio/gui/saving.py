"""Work out of the window: exports, projects, masks and the clipboard; and what is asked before any is lost."""

import tempfile
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path, PureWindowsPath

import numpy as np
from PySide6.QtCore import QMimeData, QObject
from PySide6.QtGui import QGuiApplication, QImage, QImageReader
from PySide6.QtWidgets import QWidget

from bei_studio.assets import SAMPLE
from bei_studio.files.formats import JPEG, PROJECT_SUFFIX, format_for, kept_suffix
from bei_studio.files.tables import Row, write_table
from bei_studio.files.writing import holds_all, write
from bei_studio.gui import dialogs, recent
from bei_studio.gui.canvas.images import to_pixels
from bei_studio.gui.model.document import Saved
from bei_studio.gui.model.recovery import Recovery
from bei_studio.gui.model.studio import Studio
from bei_studio.gui.model.worker import Activity, reporting
from bei_studio.imaging.progress import Report, ignore
from bei_studio.pipeline import maps
from bei_studio.pipeline.export import export
from bei_studio.pipeline.project import write_project

PNG_TYPE, MOST_COPIED = "image/png", 200_000_000
WHOLE_ORIGINAL = "A project holds the whole original, with its location and all that you cropped or repaired away."
ALL_MAPS, MOST_SAMPLED = "Export All Four", 300_000  # pixels whose uncertainty is made without asking
Then = Callable[[], object]


class Saving(QObject):
    def __init__(self, studio: Studio, window: QWidget) -> None:
        super().__init__(window)
        self.studio, self.document, self.runner, self.window = studio, studio.document, studio.file_work, window
        self.recovery = Recovery(self.document, self)
        self.recovery.said.connect(studio.said)
        self._waiting: Then | None = None

    def leaving(self, then: Then) -> None:
        """Call `then` once the user has saved what is unsaved, or agreed to lose it."""
        document = self.document
        if self.runner.activity in (Activity.SAVING, Activity.EXPORTING):
            answer = dialogs.ask(self.window, "A file is still being written.", "Finish It First", "Stop It")
            if answer == "Finish It First" and self.runner.busy:
                self._waiting = then
            elif answer:
                self.runner.cancel()
                self.leaving(then)
            return
        if document.has_unsaved_result:
            question, other = f"Save your work on {document.name} first?", "Export…"
        elif document.has_unused_mask:
            question, other = f"What is marked on {document.name} is not repaired yet.", "Save the Mask…"
        else:
            then()
            return
        answer = dialogs.ask(self.window, question, other, "Save as a Project…", "Discard")
        if answer == "Discard":
            then()
        elif answer:  # an export holds no mask, so there may be more to ask
            save = {"Export…": self.export, "Save the Mask…": self.save_mask}.get(answer, self.save_project)
            save(partial(self.leaving, then))

    def suggestion(self, tail: str, suffix: str | None = None) -> Path:
        path = self.document.path
        folder = path.parent if path and path != SAMPLE else dialogs.last_folder()
        original = Path(PureWindowsPath(self.document.project.original.name).name)  # a project may state any name
        return folder / f"{(path or original).stem}{tail}{suffix or kept_suffix(original)}"

    def write(
        self, activity: Activity, target: Path, job: Callable[[Report], object], saved: Saved, then: Then = ignore
    ) -> None:
        """Run `job`, which writes `target` and may return notes for the user."""

        def done(notes: tuple[str, ...] | None) -> None:
            self.document.mark_saved(target, saved)
            self.recovery.keep()
            self.studio.said.emit(" ".join([f"Saved {target.name}.", *(notes or ())]))
            self.studio.changed.emit()
            waiting, self._waiting = self._waiting, None
            (partial(self.leaving, waiting) if waiting else then)()

        self._waiting = None
        self.runner.start(activity, reporting(job), done)

    def may_write(self) -> bool:
        if self.runner.busy:
            self.studio.said.emit("Wait for the file under way, or cancel it.")
        return not self.runner.busy

    def _choose(self, title: str, tail: str, kind: str, *suffixes: str) -> Path | None:
        suggestion = self.suggestion(tail, suffixes[0])
        return dialogs.choose_file(self.window, title, suggestion, kind, *suffixes) if self.may_write() else None

    def export(self, then: Then = ignore) -> None:
        document = self.document
        if not self.may_write():
            return
        size = document.camera.size
        tail = "-merged" if document.recipe.merge else "-edited"
        suggestion = self.suggestion(tail if size == document.box.size else "-{}x{}".format(*size))
        # A JPEG would lose alpha or depth that the source had, so it is only ever suggested for a JPEG's pixels.
        if format_for(suggestion) is JPEG and document.source.lossless:
            suggestion = suggestion.with_suffix(".png")
        target = dialogs.choose_target(self.window, "Export", suggestion)
        if target is None:
            return
        recipe, frames = document.recipe, document.source.frames
        if not (recipe.first_frame or recipe.merge) and not holds_all(target, frames):
            question = f"{format_for(target).name} cannot hold this picture's {len(frames)} frames."
            if not dialogs.ask(self.window, question, "Export the First Frame Only"):
                return
            recipe = replace(recipe, first_frame=True)
        self.studio.stop_working_ahead()
        job = partial(export, target, document.evaluator.fork(), recipe)
        self.write(Activity.SAVING, target, job, document.held_by_export(), then)

    def save_project(self, then: Then = ignore) -> None:
        title, project = "Save a Project (it holds the whole original)", self.document.project
        if target := self._choose(title, "", "BEI Studio project", PROJECT_SUFFIX):

            def job(_: Report) -> tuple[str, ...]:
                write_project(target, project)
                return (WHOLE_ORIGINAL,)

            recent.remember(target)
            self.write(Activity.SAVING, target, job, self.document.held_by_project(), then)

    def save_mask(self, then: Then = ignore) -> None:
        mask = self.document.mask
        if self.may_write() and (
            target := dialogs.choose_target(self.window, "Save the Mask", self.suggestion("-mask", ".png"))
        ):
            self.write(
                Activity.SAVING, target, lambda _: write(target, mask.cut() * np.uint8(255)), Saved((), (mask,)), then
            )

    def export_view(self, image: QImage) -> None:
        suggestion = self.suggestion("-view", ".png")
        if self.may_write() and (target := dialogs.choose_target(self.window, "Export the View", suggestion)):
            self.write(Activity.EXPORTING, target, lambda _: write(target, to_pixels(image)), Saved())

    def export_table(self, name: str, rows: Sequence[Row]) -> None:
        if target := self._choose(f"Export the {name.title()}", f"-{name}", "CSV", ".csv"):
            self.write(Activity.EXPORTING, target, lambda _: write_table(target, rows), Saved())

    def export_maps(self) -> None:
        document, answer = self.document, ALL_MAPS
        if document.camera.framing.box.area > MOST_SAMPLED:
            question = "The uncertainty takes some minutes for each megapixel. The other maps take seconds."
            answer = dialogs.ask(self.window, question, "Leave It Out", ALL_MAPS) or ""
        if answer and (target := self._choose("Export the Maps", "-maps", "Float TIFF", *maps.SUFFIXES)):
            self.studio.stop_working_ahead()
            evaluator, is_whole = document.evaluator.fork(), answer == ALL_MAPS
            job = partial(maps.write_maps, target, evaluator, document.recipe, uncertainty=is_whole)
            self.write(Activity.EXPORTING, target, job, Saved())

    def copy(self) -> None:
        if not self.may_write():
            return
        if self.document.camera.box.area > MOST_COPIED:
            self.studio.failed.emit(
                ValueError(f"The clipboard takes up to {MOST_COPIED // 10**6} megapixels; export it instead.")
            )
            return
        evaluator, recipe = self.document.evaluator.fork(), replace(self.document.recipe, first_frame=True)

        def encode(report: Report) -> tuple[bytes, QImage]:
            with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
                path = Path(folder, "copy.png")
                export(path, evaluator, recipe, report)
                QImageReader.setAllocationLimit(0)
                return path.read_bytes(), QImageReader(str(path)).read()

        def done(result: tuple[bytes, QImage]) -> None:
            data = QMimeData()
            data.setData(PNG_TYPE, result[0])
            data.setImageData(result[1])
            QGuiApplication.clipboard().setMimeData(data)
            self.studio.said.emit("Copied.")

        self.studio.stop_working_ahead()
        self.runner.start(Activity.COPYING, reporting(encode), done)
