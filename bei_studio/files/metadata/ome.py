"""The OME-XML that describes a microscope's TIFF: the size of a pixel, and which page is which plane."""

import math
from xml.etree.ElementTree import Element

from bei_studio.files.metadata import markup
from bei_studio.files.metadata.placement import Placement

PHYSICAL, UNITS = ("PhysicalSizeX", "PhysicalSizeY"), ("PhysicalSizeXUnit", "PhysicalSizeYUnit")
HEAD = b'<?xml version="1.0" encoding="UTF-8"?>'


def moved(data: bytes, placement: Placement, notes: list[str]) -> bytes:
    root = markup.parsed(data)
    try:
        if root is None:
            raise ValueError("It is not XML.")
        for pixels in markup.named(root, "Pixels"):
            move_pixels(pixels, placement)
    except ValueError, KeyError, ZeroDivisionError:
        notes.append("Its OME description cannot follow the pixels, and was left out.")
        return b""
    if placement.is_resize and placement.source == placement.result:
        return data
    if markup.remove(root, markup.named(root, "ROI") + markup.named(root, "ROIRef")):
        notes.append("The regions in its OME description were left out.")
    positions = [plane.attrib.pop(key, None) for plane in ([] if placement.is_resize else markup.named(root, "Plane"))
                 for key in ("PositionX", "PositionY")]  # fmt: skip
    if any(positions):
        notes.append("The stage positions in its OME description were left out.")
    return HEAD + markup.written(root)


def move_pixels(pixels: Element, placement: Placement) -> None:
    size = int(pixels.attrib["SizeX"]), int(pixels.attrib["SizeY"])
    if size != placement.source:  # another series in the same file
        if not placement.is_resize:
            raise ValueError("The placement is for another size.")
        width, height = (math.floor(side + 0.5) for side in placement.point(*size))
        placement = Placement.of(size, (width, height))
    pixels.attrib |= {"SizeX": str(placement.result[0]), "SizeY": str(placement.result[1])}
    if stated := [float(pixels.attrib[key]) for key in PHYSICAL if key in pixels.attrib]:
        if not placement.is_unturned and len({pixels.get(key, "µm") for key in UNITS}) > 1:
            raise ValueError("The sides have different units.")
        sides = placement.pixel_size(stated[0], stated[-1])
        pixels.attrib |= {key: f"{side:.12g}" for key, side in zip(PHYSICAL, sides, strict=True)}


def planes(pixels: Element) -> int:
    return math.prod(int(pixels.get(f"Size{axis}", 1)) for axis in "ZTC") // samples(pixels)


def samples(pixels: Element) -> int:
    return max([1, *(int(channel.get("SamplesPerPixel", 1)) for channel in markup.named(pixels, "Channel")[:1])])


def for_file(data: bytes, pages: int) -> bytes:
    """The description for a file of its own with so many pages. If these are not all planes, they become one stack."""
    root = markup.parsed(data)
    if root is None or not (series := markup.named(root, "Pixels")):
        return b""
    markup.remove(root, markup.named(root, "UUID"))  # they name the old file
    root.attrib.pop("UUID", None)
    if sum(map(planes, series)) != pages:
        first, places = series[0], markup.named(series[0], "TiffData")
        first.attrib |= {"SizeZ": str(pages), "SizeT": "1", "SizeC": str(samples(first))}
        others = markup.named(root, "Image")[1:] + markup.named(first, "Channel")[1:]
        markup.remove(root, others + markup.named(first, "Plane")[1:] + places[1:])
        for place in places[:1]:
            place.attrib = {"IFD": "0", "PlaneCount": str(pages)}
    return HEAD + markup.written(root)
