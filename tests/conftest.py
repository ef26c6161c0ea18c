import os

os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")

import pytest
from drawn import shapes

import bei_studio as bei
import bei_studio.gui  # it sets Qt's options, so it comes before Qt
from bei_studio.cli import main


@pytest.fixture(autouse=True)
def own_state(tmp_path_factory, monkeypatch):
    folder = tmp_path_factory.mktemp("state")
    monkeypatch.setenv("XDG_STATE_HOME", str(folder))  # for commands in a process of their own
    monkeypatch.setattr("bei_studio.files.state.user_state_path", lambda *_, **__: folder)


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)

    def run(line):
        try:
            code = main(line.split())
        except SystemExit as exit:
            code = exit.code
        printed = capsys.readouterr()
        assert not printed.out and "Traceback" not in printed.err
        return code, printed.err

    return run


@pytest.fixture
def photo():
    return shapes(60, 84)


@pytest.fixture
def photo_file(tmp_path, photo):
    bei.write(tmp_path / "photo.png", photo)
    return tmp_path / "photo.png"
