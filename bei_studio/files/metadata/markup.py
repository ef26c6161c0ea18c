"""XML with its prefixes as they were written, since many readers of XMP and OME go by them."""

from xml.etree.ElementTree import Element, TreeBuilder, tostring
from xml.parsers import expat

MOST_DEPTH = 100  # writing recurses


def parsed(text: bytes) -> Element | None:
    """None if it is not XML."""
    builder, parser = TreeBuilder(), expat.ParserCreate()
    parser.StartElementHandler, parser.EndElementHandler = builder.start, builder.end
    parser.CharacterDataHandler = builder.data
    try:
        parser.Parse(text[: text.rfind(b">") + 1].lstrip(), True)
    except expat.ExpatError, LookupError, ValueError:  # the last two are for unknown encodings
        return None
    level = [root := builder.close()]
    for _ in range(MOST_DEPTH):
        level = [child for element in level for child in element]
    return None if level else root


def written(root: Element) -> bytes:
    return tostring(root, "unicode").replace("\r", "&#13;").encode()


def local(name: str) -> str:
    return name.rpartition(":")[2]


def named(root: Element, name: str) -> list[Element]:
    """All elements of this name, whatever their prefix."""
    return [element for element in root.iter() if local(element.tag) == name]


def remove(root: Element, unwanted: list[Element]) -> bool:
    """Returns whether there was anything to remove."""
    gone = set(unwanted)
    for parent in list(root.iter()):
        parent[:] = [child for child in parent if child not in gone]
    return bool(gone)
