"""Work into the window: pictures, projects, masks, models, drops and the clipboard."""

import tempfile
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path

from numpy import ndarray
from PySide6.QtCore import QMimeData, QObject, Signal
from PySide6.QtGui import QImage

from bei_studio.assets import SAMPLE
from bei_studio.files.formats import PROJECT_SUFFIX, Dump, Headerless
from bei_studio.files.picture import Picture
from bei_studio.files.reading import decode, read_mask
from bei_studio.files.video import is_video
from bei_studio.files.writing import write
from bei_studio.gui import dialogs, recent
from bei_studio.gui.canvas.images import to_pixels
from bei_studio.gui.dump_dialog import ask_for_dump
from bei_studio.gui.model import choosing, recovery
from bei_studio.gui.model.worker import Activity, plain
from bei_studio.gui.saving import PNG_TYPE, Saving
from bei_studio.gui.stretch_dialog import Stretch, ask_for_stretch
from bei_studio.imaging.progress import ignore
from bei_studio.pipeline.evaluator import Evaluator
from bei_studio.pipeline.original import Original, opened_burst
from bei_studio.pipeline.project import Project, read_project
from bei_studio.pipeline.recipe import Recipe
from bei_studio.pipeline.stage import observed
from bei_studio.priors import DEFAULT_PRIOR, is_model_file, prior_named
from bei_studio.scene.choices import MOST_FRAMES

# As bytes these keep their colour profile and depth, which Qt's own images may lose. macOS pastes TIFF.
CODED_TYPES = {PNG_TYPE: ".png", "image/tiff": ".tif"}
PASTED = "Untitled"
MERGE, BATCH = "Merge Them", "Batch…"


def local_paths(data: QMimeData) -> list[Path]:
    return [Path(url.toLocalFile()) for url in data.urls() if url.isLocalFile()]


def copied(data: QMimeData) -> QMimeData:
    """What `Opening.take` reads of a drop, which lives only as long as its event."""
    copy = QMimeData()
    copy.setUrls(data.urls())
    for kind in CODED_TYPES:
        copy.setData(kind, data.data(kind))
    if data.hasImage():
        copy.setImageData(data.imageData())
    return copy


def can_take(data: QMimeData) -> bool:
    return data.hasImage() or any(map(data.hasFormat, CODED_TYPES)) or bool(local_paths(data))


def begun(original: Original, picture: Picture, recipe: Recipe) -> Project:
    if original.dump and original.dump.pattern:
        recipe = replace(recipe, demosaic=True, pattern=original.dump.pattern)
    evaluator = Evaluator(picture)
    evaluator.camera(recipe)  # refuses pixels that cannot be used
    return Project(original, evaluator, (recipe,))


def from_file(path: Path, dump: Dump | None, recipe: Recipe) -> Project | None:
    """None for a file with no header, whose size has to be asked for."""
    if path.suffix.lower() == PROJECT_SUFFIX:
        return read_project(path)
    try:
        picture = decode(path, dump)
    except Headerless:
        return None
    return begun(Original.of(path, dump), picture, recipe)


def from_burst(paths: Sequence[Path], stretch: Stretch | None, recipe: Recipe) -> Project:
    recipe = recipe if prior_named(recipe.prior).merges else recipe.under(DEFAULT_PRIOR)
    return begun(*opened_burst(paths, None, *stretch or ()), replace(recipe, merge=True))


def from_bytes(data: bytes, suffix: str, recipe: Recipe) -> Project:
    original = Original(PASTED + suffix, data)
    return begun(original, original.decoded(), recipe)


def from_image(image: QImage, recipe: Recipe) -> Project:
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        path = Path(folder, "pasted.png")
        write(path, Picture(to_pixels(image), bytes(image.colorSpace().iccProfile().data()) or None))
        return from_bytes(path.read_bytes(), ".png", recipe)


class Opening(QObject):
    batch_wanted = Signal(object)  # several files, or a folder

    def __init__(self, saving: Saving) -> None:
        super().__init__(saving)
        self.saving, self.studio, self.window = saving, saving.studio, saving.window
        self.document, self.runner = saving.document, saving.runner

    def open(self) -> None:
        self.open_paths(dialogs.choose_sources(self.window, "Open a Picture or a Project"))

    def add_models(self) -> None:
        choosing.add_models(self.studio, dialogs.choose_sources(self.window, "Add a Model", dialogs.MODELS))

    def open_paths(self, paths: Sequence[Path]) -> None:
        models, paths = list(filter(is_model_file, paths)), [path for path in paths if not is_model_file(path)]
        if models and paths:  # they are only added, since either may be ready first
            self.studio.methods.load(models, ignore)
        else:
            choosing.add_models(self.studio, models)
        if any(path.is_dir() for path in paths) or len(paths) > MOST_FRAMES:
            self.batch_wanted.emit(list(paths))
        elif len(paths) > 1:
            question = f"Are these {len(paths)} files frames of one view, to merge? A batch works on each by itself."
            answer = dialogs.ask(self.window, question, MERGE, BATCH)
            if answer == MERGE:
                self.merge(paths)
            elif answer:
                self.batch_wanted.emit(list(paths))
        elif any(map(is_video, paths)):
            self.merge(paths)
        elif paths:
            path = paths[0].absolute()
            self.saving.leaving(partial(self._read, partial(from_file, path, None), path))

    def open_frames(self) -> None:
        self.merge(dialogs.choose_sources(self.window, "Open Frames of One View, or a Video"))

    def merge(self, paths: Sequence[Path]) -> None:
        video = next(filter(is_video, paths), None)
        stretch = ask_for_stretch(self.window, video) if video else None
        if paths and (stretch or not video):
            reader = partial(from_burst, paths, stretch)
            self.saving.leaving(partial(self._read, reader, paths[0].absolute()))

    def take(self, data: QMimeData) -> None:
        """Something pasted or dropped."""
        coded = ((bytes(data.data(kind).data()), suffix) for kind, suffix in CODED_TYPES.items())
        if paths := local_paths(data):
            self.open_paths(paths)
        elif found := next((each for each in coded if each[0]), None):
            self.saving.leaving(partial(self._read, partial(from_bytes, *found), None))
        elif data.hasImage():
            self.saving.leaving(partial(self._read, partial(from_image, QImage(data.imageData())), None))
        else:
            self.studio.said.emit("The clipboard holds no picture.")

    def start(self, paths: Sequence[Path]) -> None:
        """Offer back the work that a crash left behind, or else open `paths`."""
        for path in recovery.abandoned():
            question = "BEI Studio ended while there was unsaved work."
            answer = dialogs.ask(self.window, question, "Carry On with It", "Discard")
            if answer == "Discard":
                recovery.discard(path.parent)
                continue
            if answer:
                self.runner.start(Activity.OPENING, plain(read_project, path), partial(self._recovered, path))
                return
            break
        self.open_paths(paths)

    def _recovered(self, path: Path, project: Project) -> None:
        self.saving.recovery.adopt(path)
        self._take_up(project, None, is_saved=False)

    def _take_up(self, project: Project, path: Path | None, is_saved: bool = True) -> None:
        self.document.open(project, path, is_saved)
        if project.notes:  # it will not look as it did, which the status bar would say too quietly
            dialogs.tell(self.window, "\n\n".join(project.notes))

    def _read(self, reader: Callable[[Recipe], Project | None], path: Path | None) -> None:
        self.runner.start(Activity.OPENING, plain(reader, self.document.fresh_recipe()), partial(self._show, path))

    def _show(self, path: Path | None, project: Project | None) -> None:
        if project is None:
            if path and (dump := ask_for_dump(self.window, path)):
                self._read(partial(from_file, path, dump), path)
            return
        self.saving.recovery.forget()
        self._take_up(project, path)
        picture = project.evaluator.source
        frames = [f"It has {len(picture.frames)} frames; the first is shown, and all get the same treatment."]
        self.studio.said.emit(" ".join([*picture.notes, *frames * (bool(picture.more) and not project.recipe.merge)]))
        is_whole = not project.original.more or (path and path.suffix.lower() == PROJECT_SUFFIX)
        if path and path != SAMPLE and is_whole:  # one file of a burst would not bring the others back
            recent.remember(path)

    def load_mask(self) -> None:
        document, picture = self.document, self.studio.prepared.picture

        def read(path: Path) -> ndarray:
            mask = read_mask(path, picture)
            observed(picture, Recipe(), mask)  # refuses a mask of another size, or a full one
            return mask

        for path in dialogs.choose_sources(self.window, "Load a Mask")[:1] if self.saving.may_write() else ():
            self.runner.start(Activity.OPENING, plain(read, path), partial(document.paint, document.box))
