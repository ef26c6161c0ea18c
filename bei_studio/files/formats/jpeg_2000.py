"""JPEG 2000, as a JP2 file or a bare codestream. OpenJPEG is called through imagecodecs, which keeps the depth."""

from pathlib import Path

import imagecodecs
from PIL.Jpeg2KImagePlugin import Jpeg2KImageFile

from bei_studio.files import vips
from bei_studio.files.adapters import Frames, from_cmyk, stated, widened
from bei_studio.files.containers import find
from bei_studio.files.limits import check_input
from bei_studio.files.metadata import present
from bei_studio.files.picture import Picture

CODESTREAM = b"\xff\x4f\xff\x51"
DEPTH_PLACE = 42  # of the first component's bits, less one, in the codestream
XMP_ID = bytes.fromhex("be7acfcb97a942e89c71999491e3afac")
EXIF_ID = b"JpgTiffExif->JP2"


def read(path: Path) -> Frames:
    with Jpeg2KImageFile(path) as header:
        check_input(*header.size)
    data = path.read_bytes()
    file = memoryview(b"" if data.startswith(CODESTREAM) else data)
    pixels = imagecodecs.jpeg2k_decode(data)
    stream = next(iter(find(file, b"jp2c")), memoryview(data))
    if pixels.dtype.kind == "u" and pixels.itemsize < 4 and not find(file, b"jp2h", b"pclr"):
        pixels = widened(pixels, 2 ** (stream[DEPTH_PLACE] + 1) - 1)
    profile = next((bytes(box[3:]) for box in find(file, b"jp2h", b"colr") if box[:1] in (b"\2", b"\3")), None)
    if header.mode == "CMYK":
        pixels = vips.to_array(from_cmyk(vips.from_array(pixels).copy(interpretation="cmyk"), profile))
        return [Picture(pixels, notes=("CMYK was converted to sRGB.",))]
    extras = {bytes(box[:16]): bytes(box[16:]) for box in find(file, b"uuid")}
    metadata = present({"xmp": extras.get(XMP_ID, b""), "exif": extras.get(EXIF_ID, b"")})
    return [Picture(pixels, profile, stated(header.info.get("dpi")), metadata)]
