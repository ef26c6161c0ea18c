"""Reading TIFF: through libvips, or through tifffile for the pages that libvips gets wrong."""

import logging
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import tifffile

from bei_studio.files import vips
from bei_studio.files.adapters import Frames, from_vips, load
from bei_studio.files.exif import Exif
from bei_studio.files.limits import check_pages
from bei_studio.files.picture import Picture

logging.getLogger("tifffile").addHandler(logging.NullHandler())  # what matters of its complaints is raised too

VIPS_COMPRESSIONS = {*range(1, 9), 32773, 32946}  # none, fax, LZW, JPEG, Deflate and PackBits


def read_tiff(path: Path) -> Frames:
    def frame(number: int, page: Any) -> Picture:
        if max(np.add(page.dataoffsets, page.databytecounts)) > path.stat().st_size:  # libvips would leave tiles blank
            raise EOFError("it ends before its pixels do")
        is_plain = page.photometric in (1, 2) and page.bitspersample % 8 == 0 and 1 not in page.extrasamples
        beyond_vips = page.bitspersample > 32 or page.compression not in VIPS_COMPRESSIONS or page.is_tiled
        image = plain_page(page) if is_plain and beyond_vips else load(path, "tiff", page=number)
        return from_vips(image, page.compression not in (tifffile.COMPRESSION.JPEG, tifffile.COMPRESSION.OJPEG))

    with tifffile.TiffFile(path) as file:
        pages = list(enumerate(page.aspage() for page in file.pages))
        pages = [(number, page) for number, page in pages if not (page.is_reduced or page.is_mask)] or pages[:1]
        check_pages([(page.imagewidth, page.imagelength) for _, page in pages])
        first, *more = (frame(*page) for page in pages)
    exif = Exif.of_file(path).block()
    return [replace(first, metadata={**first.metadata, **({"exif": exif} if exif else {})}), *more]


def plain_page(page: Any) -> vips.Image:
    """A grey or RGB TIFF page, in the form that libvips gives. It lacks some codecs, and hides damage in tiles."""
    image = vips.from_array(np.moveaxis(page.asarray(), 0, -1) if page.axes[0] == "S" else page.asarray())
    if page.resolutionunit > 1:
        across, down = page.get_resolution("MILLIMETER")
        image = image.copy(xres=across, yres=down)
        image.set_type(vips.TEXT, "resolution-unit", "in")
    image.set_type(vips.INTEGER, "orientation", int(page.tags.valueof("Orientation", 1)))
    for name, data in (("icc-profile-data", page.iccprofile), ("xmp-data", page.tags.valueof("XMP"))):
        if data:
            image.set_type(vips.BLOB, name, data)
    return image
