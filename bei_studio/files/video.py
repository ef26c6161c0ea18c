"""A stretch of a video, as the frames of one picture."""

from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from bei_studio.files import colour, vips
from bei_studio.files.formats import VIDEO_SUFFIXES, Unreadable
from bei_studio.files.limits import check_input
from bei_studio.files.picture import Picture
from bei_studio.scene.choices import MOST_FRAMES, USUAL_STRETCH

# A playlist under a video's name must not make FFmpeg open anything else.
CONTAINERS = {"format_whitelist": "mov,matroska,avi,mpegts,mpeg,asf,flv,ogg,dv,mxf,yuv4mpegpipe"}
SLACK = 1e-4  # seconds, for times that were rounded


def is_video(path: Path) -> bool:
    return path.suffix.lower() in VIDEO_SUFFIXES


def picture_of(frame: Any, pixel_shape: float) -> Picture:
    from av.video.reformatter import Interpolation

    is_deep = frame.format.components[0].bits > 8
    # Without these flags, FFmpeg rounds coarsely and repeats each colour sample.
    exact = Interpolation.BICUBIC | Interpolation.ACCURATE_RND | Interpolation.FULL_CHR_H_INT
    pixels = frame.to_ndarray(format="rgb48le" if is_deep else "rgb24", interpolation=exact)
    turns = round(frame.rotation / 90)
    resolution = None if pixel_shape == 1 else (72.0, 72.0 * pixel_shape)[:: -1 if turns % 2 else 1]
    profile = colour.nclx_profile(frame.color_primaries, frame.color_trc)
    return Picture(np.ascontiguousarray(np.rot90(pixels, turns)), profile, resolution)  # type: ignore[arg-type]


def read_stretch(path: Path, start: float = 0.0, count: int | None = None) -> Picture:
    """`count` frames, upright, from `start` seconds on. Raises as `decode` does."""
    try:
        import av
    except ImportError as error:
        raise ValueError(f"Cannot read {path.name}: a video needs the 'video' extra to be installed.") from error
    wanted = USUAL_STRETCH if count is None else count
    if wanted not in range(2, MOST_FRAMES + 1) or not 0 <= start < np.inf:
        raise ValueError(f"A stretch starts at 0 seconds or later, and has 2 to {MOST_FRAMES} frames.")
    try:
        with path.open("rb") as file, av.open(file, "r", container_options=CONTAINERS) as video:
            if not video.streams.video:
                raise Unreadable("it holds no video")
            stream = video.streams.video[0]
            check_input(stream.codec_context.width, stream.codec_context.height, wanted)
            stream.codec_context.thread_type = "AUTO"
            first = start + float((stream.start_time or 0) * (stream.time_base or 0))
            if start:  # some containers land after the key frame that was asked for
                video.seek(int(max(first - 10, 0) * av.time_base))
            later = (each for each in video.decode(stream) if each.time is None or each.time > first - SLACK)
            frames = [picture_of(each, float(stream.sample_aspect_ratio or 1)) for each in islice(later, wanted)]
            has_more = next(later, None) is not None
        if not frames:
            raise Unreadable(f"it has no frame at or after {start:g} seconds")
    except Unreadable as error:
        raise ValueError(f"Cannot read {path.name}: {error}.") from error
    except av.FFmpegError as error:
        raise ValueError(f"Cannot read {path.name}: it is damaged, or no video of a kind we read.") from error
    except OSError as error:
        raise type(error)(f"Cannot read {path}: {vips.reason(error)}.") from error
    notes = (f"Took {wanted} frames from {start:g} seconds on.",) if has_more and count is None else ()
    return replace(frames[0], more=tuple(frames[1:]), notes=notes)
