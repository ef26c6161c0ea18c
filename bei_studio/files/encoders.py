"""What the formats' writers share: handing finished frames to libvips or Pillow."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

from PIL import Image

from bei_studio.files import colour, vips
from bei_studio.files.formats import Format
from bei_studio.files.metadata.exif_room import ExifRoom
from bei_studio.files.picture import Picture
from bei_studio.files.rasters import Raster
from bei_studio.imaging.pixels import white
from bei_studio.imaging.progress import Report


@dataclass(frozen=True)
class Frame:
    """Pixels at the format's depth, which last until the next frame is asked for, and what to say of them."""

    raster: Raster
    like: Picture  # all of it holds for the result, but for its pixels


@dataclass(frozen=True)
class Encoding:
    format: Format
    quality: int | None  # None is lossless
    count: int  # of the frames
    byte_count: int  # of their pixels together
    report: Report  # takes the share done of the current frame


def prepared(frame: Frame, encoding: Encoding) -> vips.Image:
    """In channels that the format has, and with its profile and resolution."""
    image, profile = frame.raster.image(), frame.like.profile
    if image.bands % 2 == 0 and not encoding.format.has_alpha:
        image = image.flatten(background=white(frame.raster.dtype))
    if image.bands < 3 and profile and not encoding.format.has_grey:
        image, profile = colour.to_srgb(image, profile), None
    across, down = (
        min(dpi / vips.MILLIMETRES_AN_INCH, vips.MOST_A_MILLIMETRE) for dpi in frame.like.resolution or (72, 72)
    )
    image = image.copy(xres=across, yres=down)
    if profile:
        image.set_type(vips.BLOB, "icc-profile-data", profile)
    return image


def save_still(
    path: Path,
    saver: str,
    image: vips.Image,
    encoding: Encoding,
    options: Mapping[str, object],
    inserted: tuple[int, bytes] = (0, b""),
) -> None:
    """`inserted` is a place in the file, and metadata of our own for it: libvips drops the tags it does not know."""
    place, own = inserted
    with path.open("wb+", buffering=0) as file, watched(image, encoding.report) as image:
        file.seek(len(own))
        save = getattr(image, f"{saver}save_target")
        save(vips.Target.new_to_descriptor(file.fileno()), **{"keep": "icc:xmp", **options})
        if own:  # the file's head moves up into the room that was left, and ours follows it
            file.seek(len(own))
            head = file.read(place)
            file.seek(0)
            file.write(head + own)


def save_in_container(path: Path, saver: str, frame: Frame, encoding: Encoding, options: Mapping[str, object]) -> None:
    """For WebP and AVIF, where nothing can be inserted afterwards."""
    image, metadata = prepared(frame, encoding), frame.like.metadata
    room = ExifRoom(metadata["exif"]) if "exif" in metadata else None
    for name, data in (("xmp-data", metadata.get("xmp")), ("exif-data", room and room.stand_in())):
        if data:
            image.set_type(vips.BLOB, name, data)
    # Unless told not to, libvips makes up an EXIF block. These formats need that for their resolution.
    save_still(path, saver, image, encoding, {**options, "keep": "all"} if room or frame.like.resolution else options)
    if room:
        with path.open("rb+") as file:
            room.fill(file)


@contextmanager
def watched(image: vips.Image, report: Report) -> Iterator[vips.Image]:
    """`image`, reporting as it is computed. If `report` raises, that stops the work and is raised here."""
    interruptions: list[BaseException] = []

    def watch(running: vips.Image, progress: Any) -> None:
        try:
            report(progress.percent / 100)
        except BaseException as interruption:  # it cannot pass through C
            interruptions.append(interruption)
            running.set_kill(True)

    image = image.copy()
    image.set_progress(True)
    image.signal_connect("eval", watch)
    try:
        yield image
    finally:
        if interruptions:
            raise interruptions[0]


def save_sequence(
    path: Path, name: str, first: Frame, rest: Iterator[Frame], encoding: Encoding, **own_options: object
) -> None:
    """An animation, or a multi-picture JPEG. libvips writes only one of these, and Pillow all."""
    images, profiles, durations = [], [], []
    for frame in chain([first], rest):
        image = prepared(frame, encoding)
        images.append(Image.fromarray(vips.to_array(image)))
        profiles.append(vips.field(image, "icc-profile-data"))
        durations.append(frame.like.duration or 100)
    like = first.like
    stated = {key: like.metadata.get(key) for key in ("exif", "xmp")}
    options: dict[str, Any] = {**stated, "icc_profile": profiles[0], "dpi": like.resolution}
    options = {key: value for key, value in options.items() if value} | own_options
    images[0].save(path, name, save_all=True, append_images=images[1:], duration=durations, loop=like.loops, **options)
