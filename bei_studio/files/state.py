"""Where the app keeps what it remembers between runs."""

from pathlib import Path

from platformdirs import user_state_path


def state_folder() -> Path:
    return user_state_path("bei-studio", appauthor=False, ensure_exists=True)
