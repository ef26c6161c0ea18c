"""What the canvas is to show, as frozen values that can cross to the thread that draws."""

from dataclasses import dataclass

from bei_studio.gui.model.maps import Kind, Patch, SceneMap
from bei_studio.imaging.masks import Mask
from bei_studio.scene.camera import Camera
from bei_studio.scene.observation import Observation
from bei_studio.scene.scene import Scene


@dataclass(frozen=True)
class PlainPicture:
    """Pixels to show with nothing inferred."""

    observation: Observation
    profile: bytes | None = None


@dataclass(frozen=True)
class Shot:
    """All that is drawn, apart from where the view is."""

    picture: PlainPicture
    camera: Camera | None = None
    scene: Scene | None = None
    before: PlainPicture | None = None
    masks: tuple[Mask, ...] = ()
    overlay: Kind | None = None
    maps: SceneMap | Patch | None = None
    opacity: float = 1.0
    progress: int = 0  # counts the scene's improvements
    avoided: Mask | None = None
    is_draft: bool = False  # of work under way, which needs the cores more than a fine drawing does
    mixing: str = ""  # the camera's "clean" or "detail", if only that is on the move
