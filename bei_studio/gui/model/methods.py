"""The methods that the window offers: the priors, those of plug-ins, and the models that the user has added."""

from collections.abc import Callable, Generator, Sequence
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, QSettings, Signal

from bei_studio.gui.model.worker import Activity, Runner, Worker
from bei_studio.pipeline.added import add_model, added_models, remove_model
from bei_studio.priors import PRIORS, ModelFile, Prior, is_model_file, load_plugins

ENLARGE, REPAIR = "enlarge", "repair"
Tried = tuple[dict[ModelFile, str], list[str]]  # the task of each that works, and a sentence for each that does not


def trying(paths: Sequence[str], worker: Worker) -> Generator[None, None, Tried]:
    tasks, sentences = {}, []
    for count, path in enumerate(paths):
        worker.report(count / len(paths))
        try:
            _ = is_model_file(path) and ModelFile.at(path).network
            yield  # a model whose loading was cancelled is not added
            model = add_model(path)
            tasks[model] = REPAIR if model.can(REPAIR) else ENLARGE
        except (ValueError, OSError) as error:
            sentences.append(str(error))
    return tasks, sentences


class Methods(QObject):
    """A model is loaded only when it is wanted. Its task is remembered, so that the lists need none loaded."""

    changed = Signal()

    def __init__(self, runner: Runner) -> None:
        super().__init__(runner)
        self.runner, self.broken_plugins, self.models = runner, load_plugins(), added_models()
        tasks = QSettings().value("model_tasks")
        self._tasks: dict[str, str] = tasks if isinstance(tasks, dict) else {}

    @property
    def priors(self) -> dict[str, Prior]:
        return PRIORS | {model.name: model for model in self.models}

    def may(self, prior: Prior, task: str) -> bool:
        """`Prior.can`, as far as that is known. A model that the command added has not been loaded here."""
        if isinstance(prior, ModelFile):
            return task in (ENLARGE, REPAIR) and self._tasks.get(prior.name, task) == task
        return prior.can(task)

    def look_again(self) -> None:
        """The command may have changed the list, and files come and go."""
        if (models := added_models()) != self.models:
            self.models = models
            self.changed.emit()

    def load(self, paths: Sequence[str | Path], then: Callable[[ModelFile], object]) -> None:
        """Try the files and add those that work. `then` gets the last of those."""

        def done(tried: Tried) -> None:
            tasks, sentences = tried
            self._tasks |= {model.name: task for model, task in tasks.items()}
            QSettings().setValue("model_tasks", self._tasks)
            self.models = added_models()
            self.changed.emit()
            if tasks:
                then(list(tasks)[-1])
            if sentences:
                self.runner.failed.emit(ValueError("\n\n".join(sentences)))

        self.runner.start(Activity.LOADING, partial(trying, list(map(str, paths))), done)

    def remove(self, model: ModelFile) -> None:
        try:
            remove_model(model.name)
        except (ValueError, OSError) as error:
            self.runner.failed.emit(error)
        self.look_again()
