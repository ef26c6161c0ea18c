"""JPEG, and MPO files of several."""

import struct
import warnings
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import simplejpeg

from bei_studio.files import vips
from bei_studio.files.adapters import Frames, from_pillow, from_vips
from bei_studio.files.encoders import Encoding, Frame, prepared, save_sequence, save_still
from bei_studio.files.formats import Damaged
from bei_studio.files.limits import check_input
from bei_studio.files.metadata import Metadata, iptc, xmp
from bei_studio.files.picture import Picture

warnings.filterwarnings("ignore", "Image appears to be a malformed MPO")  # it is then read as the JPEG that it is

START, END = b"\xff\xd8", b"\xff\xd9"
BASELINE, EXTENDED, PROGRESSIVE, HUFFMAN, SCAN = 0xC0, 0xC1, 0xC2, 0xC4, 0xDA
APP0, APP1, APP2, APP13 = 0xE0, 0xE1, 0xE2, 0xED
XMP, MORE_XMP = b"http://ns.adobe.com/xap/1.0/\0", b"http://ns.adobe.com/xmp/extension/\0"
PHOTOSHOP = b"Photoshop 3.0\0"
ROOM = 65_400  # for data in a segment, after the longest of those names
MOST_PADDING = 8  # stray bytes before a marker; more than that are data that the decoder lost track of
BLANK = 256  # zeros in a row
DAMAGE = ("Corrupt JPEG data", "Premature end", "Inconsistent progression")
Segments = list[tuple[int, bytes]]


def read(path: Path) -> Frames:
    data = path.read_bytes()
    picture = from_bytes(data)
    if not any(marker == APP2 and body.startswith(b"MPF\0") for marker, body in split(data)[0]):
        return [picture]
    from PIL.JpegImagePlugin import jpeg_factory

    with path.open("rb") as file, jpeg_factory(file) as several:
        entries = getattr(several, "mpinfo", {}).get(0xB002, [])[1:]
        kinds = [entry["Attribute"]["MPType"] for entry in entries]
        if any(kind.startswith("Multi-Frame") for kind in kinds) or (kinds and path.suffix.lower() == ".mpo"):
            return [picture, *from_pillow(several, lossless=False)[1:]]
    extra = ("Its HDR gain map or depth map is not carried over.",) if "Undefined" in kinds else ()
    return [replace(picture, notes=picture.notes + extra)]


def split(data: bytes) -> tuple[Segments, bytes]:
    """The segments up to the first scan's header, without any padding between them, and all that follows."""
    segments, at = [], len(START)
    while 0 <= (at := data.find(b"\xff", at)) < len(data) - 4:
        marker = data[at + 1]
        if marker in (0, 1, 0xFF, *range(0xD0, 0xD9)):  # these have no length
            at += 1
            continue
        start, at = at + 4, at + 2 + int.from_bytes(data[at + 2 : at + 4])
        segments.append((marker, data[start:at]))
        if marker == SCAN:
            return segments, data[at:]
    raise Damaged("it ends before its pixels begin")


def joined(segments: Segments) -> bytes:
    return b"".join(bytes([0xFF, marker]) + (len(body) + 2).to_bytes(2) + body for marker, body in segments)


def from_bytes(data: bytes) -> Picture:
    """libjpeg only warns of damage, and tells only its first warning. So harmless oddities are mended first."""
    segments, rest = split(data)
    bodies = dict(segments)
    is_sequential = BASELINE in bodies or EXTENDED in bodies
    if is_sequential:  # some cameras leave the range of coefficients blank
        segments[-1] = SCAN, bodies[SCAN][:-3] + bytes([0, 63, 0])
    segments = [(marker, b"JFIF\0\1" + body[6:] if body[:5] == b"JFIF\0" else body) for marker, body in segments]
    head = START + joined(segments)
    scans, end, _ = rest.partition(END)
    if not end and PROGRESSIVE in bodies and not has_all_scans(joined(segments[-1:]) + scans, bodies[PROGRESSIVE]):
        raise Damaged("it ends before its last scan")
    stream = head + rest + END
    image = vips.Image.jpegload_buffer(stream, fail_on="error", unlimited=True, access="sequential")
    check_input(image.width, image.height)
    if damage := damage_in(stream, segments, scans, is_sequential):
        raise Damaged(damage)
    picture = from_vips(image, lossless=False)
    return replace(picture, metadata={**picture.metadata, **long_metadata(segments)})


def first_warning(stream: bytes) -> str:
    """Of damage, from a quick pass at an eighth of the size. libvips misses what libjpeg says of the last rows."""
    try:
        is_inked = simplejpeg.decode_jpeg_header(stream)[2] in ("CMYK", "YCCK")
        simplejpeg.decode_jpeg(stream, "CMYK" if is_inked else "GRAY", min_height=1, min_width=1, strict=True)
    except ValueError as warning:
        return str(warning) if any(words in str(warning) for words in DAMAGE) else ""
    return ""


def has_all_scans(scans: bytes, frame_header: bytes) -> bool:
    """Whether every coefficient of every component gets its last bit."""
    finished = 0
    for scan in scans.split(bytes([0xFF, SCAN]))[1:]:
        header = scan[2 : int.from_bytes(scan[:2])]
        if len(header) > 3 and not header[-1] & 15:
            finished += header[0] * (header[-2] - header[-3] + 1)
    return finished >= 64 * int.from_bytes(frame_header[5:6])


def damage_in(stream: bytes, segments: Segments, scans: bytes, is_sequential: bool) -> str:
    """Empty if there is none. Padding is no damage, nor is whatever a camera leaves after a whole picture."""
    warning = first_warning(stream)
    before, found, marker = warning.partition(" extraneous bytes before marker ")
    unused = int(before.split()[-1]) if found else 0
    is_padding = bool(found) and (unused <= MOST_PADDING or bytes(unused) + b"\xff" in scans + END)
    is_tail = is_sequential and marker.startswith("0xd9")
    if warning and not (is_padding or is_tail):
        return warning.lower()
    # Zeros decode as picture, often with no warning. Whole files have many in a row only as the code for flat blocks.
    used = scans[: len(scans) - unused * is_tail].rstrip(b"\0")
    has_blank = is_sequential and bytes(BLANK) in used and not (is_padding and unused >= BLANK)
    return (
        "part of its data is blank"
        if has_blank and (not zeros_are_flat(segments) or (is_tail and not is_padding))
        else ""
    )


def zeros_are_flat(segments: Segments) -> bool:
    """Whether each Huffman table's code of zeros means "nothing here". The standard tables' do not."""
    tables = b"".join(body for marker, body in segments if marker == HUFFMAN)
    firsts = []
    while len(tables) > 17:
        firsts.append(tables[17])
        tables = tables[17 + sum(tables[1:17]) :]
    return bool(firsts) and not any(firsts)


def long_metadata(segments: Segments) -> Metadata:
    """XMP and IPTC that go on over several segments."""
    parts: dict[bytes, list[bytes]] = defaultdict(list)
    for _, body in segments:
        if body.startswith(MORE_XMP):  # then a digest of 32 bytes, the whole length, and this part's place
            parts[body[len(MORE_XMP) :][:32]].append(body[len(MORE_XMP) + 36 :])
    extensions = {digest: b"".join(part[4:] for part in sorted(own)) for digest, own in parts.items()}
    packets = [body.removeprefix(XMP) for _, body in segments if body.startswith(XMP) and extensions]
    resources = b"".join(body.removeprefix(PHOTOSHOP) for _, body in segments if body.startswith(PHOTOSHOP))
    found = {"xmp": xmp.joined(packets[0], extensions)} if packets else {}
    return found | ({"iptc": PHOTOSHOP + resources} if resources else {})


def xmp_and_iptc(metadata: Metadata) -> Segments:
    packet, extension = xmp.split(metadata.get("xmp", b""), ROOM)
    segments = [(APP1, XMP + packet)] if packet else []
    lead = MORE_XMP + xmp.digest(extension) + len(extension).to_bytes(4)
    segments += [(APP1, lead + at.to_bytes(4) + extension[at : at + ROOM]) for at in range(0, len(extension), ROOM)]
    resource = iptc.as_resource(metadata["iptc"]) if "iptc" in metadata else b""
    return segments + [(APP13, PHOTOSHOP + resource[at : at + ROOM]) for at in range(0, len(resource), ROOM)]


def with_segments(several: bytes, own: Segments) -> bytes:
    """An MPO file with more segments before its index, which states the first picture's length."""
    segments, rest = split(several)
    place = next(number for number, (_, body) in enumerate(segments) if body.startswith(b"MPF\0"))
    length = several.index(END + START) + len(END)
    old, new = (value.to_bytes(4, "little") + bytes(4) for value in (length, length + len(joined(own))))
    segments[place : place + 1] = [*own, (APP2, segments[place][1].replace(old, new, 1))]
    return START + joined(segments) + rest


def write(path: Path, frames: Iterator[Frame], encoding: Encoding) -> None:
    first = next(frames)
    metadata, resolution = first.like.metadata, first.like.resolution
    if encoding.count > 1:  # the pictures are found by their distance from a later segment, so ours can go before it
        save_sequence(path, "MPO", first, frames, encoding, quality=encoding.quality, subsampling="4:4:4", xmp=b"")
        path.write_bytes(with_segments(path.read_bytes(), xmp_and_iptc(metadata)))
        return
    density = [min(round(dpi), 65535) for dpi in resolution or (1, 1)]
    segments = [(APP0, struct.pack(">5s3B2H2x", b"JFIF", 1, 2, bool(resolution), *density))]
    segments += [(APP1, metadata["exif"])] if "exif" in metadata else []
    own = joined(segments + xmp_and_iptc(metadata))
    save_still(path, "jpeg", prepared(first, encoding), encoding, {"Q": encoding.quality}, (len(START), own))
