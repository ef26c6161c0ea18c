"""XMP: its regions and sizes follow the pixels, and what described the old file goes."""

import hashlib
from collections.abc import Iterable, Mapping
from xml.etree.ElementTree import Element, SubElement

import numpy as np

from bei_studio.files.metadata import markup
from bei_studio.files.metadata.placement import Placement

IPTC_EXTENSION, OURS = "http://iptc.org/std/Iptc4xmpExt/2008-02-29/", "urn:bei-studio:xmp:1/"
SOURCE_TYPE, SOURCE_TYPES = "Iptc4xmpExt:DigitalSourceType", "http://cv.iptc.org/newscodes/digitalsourcetype/"
PREFIXES = {
    "http://ns.adobe.com/tiff/1.0/": "tiff",
    "http://ns.adobe.com/exif/1.0/": "exif",
    "http://ns.adobe.com/xap/1.0/": "xmp",
    "http://ns.adobe.com/xmp/note/": "xmpNote",
    "http://ns.adobe.com/xmp/sType/Area#": "stArea",
    "http://ns.adobe.com/xap/1.0/sType/Dimensions#": "stDim",
    "http://www.metadataworkinggroup.com/schemas/regions/": "mwg-rs",
    "http://ns.microsoft.com/photo/1.2/t/Region#": "MPReg",
    "http://ns.google.com/photos/1.0/panorama/": "GPano",
    "http://ns.google.com/photos/1.0/container/": "Container",
    IPTC_EXTENSION: "Iptc4xmpExt",
    OURS: "bei",
}
# How the names of properties start: copies of what EXIF or the file states, and parts of the old file.
STALE = (
    *("tiff:Orientation", "tiff:ImageWidth", "tiff:ImageLength", "tiff:XResolution", "tiff:YResolution"),
    *("exif:PixelXDimension", "exif:PixelYDimension", "exif:SubjectArea", "exif:SubjectLocation", "exif:FocalPlane"),
    *("xmp:Thumbnails", "Container:Directory", "hdrgm:", "GCamera:MotionPhoto", "GCamera:MicroVideo"),
)
# These locate things by shares of the sides, so they hold through a resize and nothing else.
PROPORTIONAL = ("Iptc4xmpExt:ImageRegion", "acdsee-rs:Regions", "crs:Crop", "crs:HasCrop", "GDepth:", "GImage:")
PANORAMA = (
    ("FullPanoWidthPixels", "CroppedAreaImageWidthPixels", "CroppedAreaLeftPixels"),
    ("FullPanoHeightPixels", "CroppedAreaImageHeightPixels", "CroppedAreaTopPixels"),
)
EMPTY = (
    b'<x:xmpmeta xmlns:x="adobe:ns:meta/">'
    b'<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#"/></x:xmpmeta>'
)
NOT_IN_XML = dict.fromkeys({*range(32), *range(0xD800, 0xE000), 0xFFFE, 0xFFFF} - {9, 10, 13}, "\ufffd")


class Packet:
    """A property is an attribute or an element. Here it goes by its usual prefix, whichever the file chose."""

    def __init__(self, data: bytes = EMPTY) -> None:
        root = markup.parsed(data)
        if root is None:
            raise ValueError("The XMP is not XML.")
        self.root = root
        self.spaces = {key: uri for part in root.iter() for key, uri in part.items() if key.startswith("xmlns:")}

    def usual(self, name: str) -> str:
        prefix, _, rest = name.partition(":")
        return f"{PREFIXES.get(self.spaces.get(f'xmlns:{prefix}', ''), prefix)}:{rest}"

    def elements(self, name: str) -> list[Element]:
        return [element for element in self.root.iter() if self.usual(element.tag) == name]

    def get(self, within: Element, name: str) -> str | None:
        for element in within.iter():
            for key, value in [(element.tag, element.text or ""), *element.items()]:
                if self.usual(key) == name:
                    return value.strip()
        return None

    def set(self, within: Element, name: str, value: object) -> None:
        """Only where it is stated already."""
        for element in within.iter():
            if self.usual(element.tag) == name:
                element.text = str(value)
            element.attrib |= {key: str(value) for key in element.attrib if self.usual(key) == name}

    def drop(self, *starts: str) -> bool:
        """Returns whether there was any such property."""
        parts = list(self.root.iter())
        attributes = [(part, key) for part in parts for key in part.attrib if self.usual(key).startswith(starts)]
        for part, key in attributes:
            del part.attrib[key]
        elements = [part for part in parts if self.usual(part.tag).startswith(starts)]
        return markup.remove(self.root, elements) or bool(attributes)

    def describe(self, attributes: Mapping[str, str]) -> Element:
        """Add a description, for more properties."""
        holder = next(iter(markup.named(self.root, "RDF")), self.root)
        prefix = holder.tag.partition(":")[0]
        return SubElement(holder, f"{prefix}:Description", {f"{prefix}:about": "", **attributes})

    def add_records(self, name: str, fields: tuple[str, ...], records: Iterable[tuple[str, ...]]) -> None:
        """A property of ours, in the place of any by that name: a bag of records of text."""
        self.drop(name)
        spaces = {"xmlns:bei": OURS, "xmlns:rdf": Packet().spaces["xmlns:rdf"]}
        bag = SubElement(SubElement(self.describe(spaces), name), "rdf:Bag")
        for record in records:
            entry = SubElement(bag, "rdf:li", {"rdf:parseType": "Resource"})
            for field, text in zip(fields, record, strict=True):
                SubElement(entry, field).text = text.translate(NOT_IN_XML)

    def descriptions(self) -> list[Element]:
        return [description for holder in markup.named(self.root, "RDF") for description in holder]

    def data(self) -> bytes:
        head = '<?xpacket begin="\ufeff" id="W5M0MpCehiHzreSzNTczkc9d"?>'.encode()
        return head + markup.written(self.root) + b'<?xpacket end="w"?>'


def moved(data: bytes, placement: Placement, notes: list[str]) -> bytes:
    try:
        packet = Packet(data)
    except ValueError:
        notes.append("Its XMP is damaged, and was left out.")
        return b""
    before = packet.data()
    packet.drop(*STALE)
    if not move_regions(packet, placement):
        notes.append("Regions in its XMP that have no place in the result were left out.")
    if not move_panorama(packet, placement) and packet.drop("GPano:"):
        notes.append("The result is no longer marked as a panorama.")
    counts_pixels = any(unit == "pixel" for unit in image_region_units(packet)) and placement.source != placement.result
    if packet.drop(*(PROPORTIONAL[:counts_pixels] if placement.is_resize else PROPORTIONAL)):
        notes.append("Regions, crops or depth maps in its XMP that no longer fit were left out.")
    return data if packet.data() == before else packet.data()


def image_region_units(packet: Packet) -> list[str | None]:
    return [packet.get(part, "Iptc4xmpExt:rbUnit") for part in packet.elements("Iptc4xmpExt:RegionBoundary")]


def move_regions(packet: Packet, placement: Placement) -> bool:
    """Faces and the like, as the Metadata Working Group and Microsoft write them. Returns whether all are kept."""
    for dimensions in packet.elements("mwg-rs:AppliedToDimensions"):
        for name, side in zip(("stDim:w", "stDim:h"), placement.result, strict=True):
            packet.set(dimensions, name, side)
    if placement.is_resize:
        return True
    lost = []
    for region in markup.named(packet.root, "li"):
        try:
            if not move_region(packet, region, placement):
                lost.append(region)
        except ValueError:  # its numbers are none
            lost.append(region)
    return not markup.remove(packet.root, lost)


def move_region(packet: Packet, region: Element, placement: Placement) -> bool:
    def shown(shares: list[float]) -> list[float]:
        area = placement.area(*(np.multiply(shares, placement.source * 2)))
        return np.divide(area, placement.result * 2).round(6).tolist() if area else []

    if rectangle := packet.get(region, "MPReg:Rectangle"):
        left, top, width, height = map(float, rectangle.split(","))
        if not (area := shown([left + width / 2, top + height / 2, width, height])):
            return False
        x, y, width, height = area
        packet.set(region, "MPReg:Rectangle", f"{x - width / 2:.6f}, {y - height / 2:.6f}, {width:.6f}, {height:.6f}")
    elif packet.get(region, "stArea:x"):
        names = [f"stArea:{letter}" for letter in "xywh"]
        if not (area := shown([float(packet.get(region, name) or 0) for name in names])):
            return False
        for name, share in zip(names, area, strict=True):
            packet.set(region, name, share)
        growth = np.sqrt(abs(np.linalg.det(placement.matrix))) * min(placement.source) / min(placement.result)
        packet.set(region, "stArea:d", round(float(packet.get(region, "stArea:d") or 0) * growth, 6))
    return True


def move_panorama(packet: Packet, placement: Placement) -> bool:
    """Returns whether Google's photo sphere properties could follow."""
    if not placement.is_unturned:
        return False
    for axis, names in enumerate(PANORAMA):
        try:
            full, part, start = (float(packet.get(packet.root, f"GPano:{name}") or 0) for name in names)
            scale = placement.matrix[axis, axis] * placement.source[axis] / (part or placement.source[axis])
            values = round(full * scale), placement.result[axis], round(start * scale - placement.matrix[axis, 2])
        except ValueError, OverflowError:
            return False
        for name, value in zip(names, values, strict=True):
            packet.set(packet.root, f"GPano:{name}", value)
    return True


def with_texts(data: bytes, texts: Mapping[str, str]) -> bytes:
    """A PNG's keywords and texts, for the formats that have no place of their own for them."""
    packet = Packet(data or EMPTY)
    packet.add_records("bei:Texts", ("bei:Keyword", "bei:Text"), texts.items())
    return packet.data()


def with_models(data: bytes, models: Iterable[tuple[str, str]]) -> bytes:
    """Say in IPTC's words that a trained model had a hand in the picture, and name it beside any that had before."""
    packet, fields = Packet(data or EMPTY), ("bei:Model", "bei:SHA256")
    entries = [entry for bag in packet.elements("bei:Models") for entry in markup.named(bag, "li")]
    earlier = [tuple(packet.get(entry, field) or "" for field in fields) for entry in entries]
    packet.add_records("bei:Models", fields, dict.fromkeys([*earlier, *models]))
    if packet.get(packet.root, SOURCE_TYPE) != f"{SOURCE_TYPES}trainedAlgorithmicMedia":  # wholly generated already
        packet.drop(SOURCE_TYPE)
        kind = f"{SOURCE_TYPES}compositeWithTrainedAlgorithmicMedia"
        packet.describe({"xmlns:Iptc4xmpExt": IPTC_EXTENSION, SOURCE_TYPE: kind})
    return packet.data()


def digest(extension: bytes) -> bytes:
    return hashlib.md5(extension, usedforsecurity=False).hexdigest().upper().encode()


def split(data: bytes, most: int) -> tuple[bytes, bytes]:
    """A packet of at most `most` bytes, and an extension with its largest properties (XMP, part 3, 1.1.3.1)."""
    if len(data) <= most:
        return data, b""
    packet, extension = Packet(data), Packet()
    moved_out = extension.describe(packet.spaces)
    owners = packet.descriptions()
    properties: list[tuple[int, Element, Element | str]]
    properties = [(len(markup.written(child)), owner, child) for owner in owners for child in owner]
    properties += [
        (len(markup.written(Element("a", {key: value}))) - len("<a />"), owner, key)
        for owner in owners
        for key, value in owner.items()
    ]
    link = packet.describe({"xmlns:xmpNote": "http://ns.adobe.com/xmp/note/", "xmpNote:HasExtendedXMP": "0" * 32})
    excess = len(packet.data()) - most
    for size, owner, part in sorted(properties, key=lambda entry: -entry[0]):
        if excess <= 0:
            break
        if isinstance(part, Element):
            owner.remove(part)
            moved_out.append(part)
        elif part.startswith("xmlns") or markup.local(part) == "about":
            continue
        else:
            moved_out.set(part, owner.attrib.pop(part))
        excess -= size
    if excess > 0:  # it is long for some other reason, so all of it moves
        extension, packet = Packet(data), Packet()
        link = packet.describe({key: value for key, value in link.items() if "xmpNote" in key})
    rest = markup.written(extension.root)
    link.set("xmpNote:HasExtendedXMP", digest(rest).decode())
    return packet.data(), rest


def joined(data: bytes, extensions: Mapping[bytes, bytes]) -> bytes:
    """The reverse of `split`. `extensions` are by their digest, and only the one that the packet names counts."""
    try:
        packet = Packet(data)
        extension = Packet(extensions.get((packet.get(packet.root, "xmpNote:HasExtendedXMP") or "").encode(), b""))
    except ValueError:
        return data
    packet.drop("xmpNote:HasExtendedXMP")
    for description in extension.descriptions():
        packet.describe(extension.spaces | description.attrib).extend(description)
    return packet.data()
