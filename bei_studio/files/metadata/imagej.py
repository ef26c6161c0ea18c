"""ImageJ's description of a TIFF: lines of key=value, which name the unit and the axes of a stack.

ImageJ keeps the pixels to a unit in the resolution tags. Where these are no inches or centimetres, they are held
here, as two more lines.
"""

from bei_studio.files.metadata.placement import Pair, Placement

DENSITY = ("xdensity", "ydensity")
ORIGIN = ("xorigin", "yorigin")
STACK = ("images", "channels", "slices", "frames", "hyperstack", "mode")


def fields_of(data: bytes) -> dict[str, str]:
    return dict(line.split("=", 1) for line in data.decode().splitlines() if "=" in line)


def lines_of(fields: dict[str, str]) -> bytes:
    return "".join(f"{key}={value}\n" for key, value in fields.items()).encode()


def stating(keys: tuple[str, str], values: Pair) -> dict[str, str]:
    return dict(zip(keys, map(str, values), strict=True))


def pair(fields: dict[str, str], keys: tuple[str, str]) -> Pair | None:
    """Remove two numbers, and return them. ImageJ leaves out one that is 0."""
    texts = [fields.pop(key, "") for key in keys]
    try:
        return (float(texts[0] or 0), float(texts[1] or 0)) if any(texts) else None
    except ValueError:
        return None


def of(description: str, density: Pair | None) -> bytes:
    return lines_of(fields_of(description.encode()) | (stating(DENSITY, density) if density else {}))


def moved(data: bytes, placement: Placement, notes: list[str]) -> bytes:
    fields = fields_of(data)
    if density := pair(fields, DENSITY):
        fields |= stating(DENSITY, placement.density(*density))
    if origin := pair(fields, ORIGIN):
        fields |= stating(ORIGIN, placement.point(*origin))
    return lines_of(fields)


def for_file(data: bytes, pages: int, states_dpi: bool) -> tuple[bytes, Pair | None]:
    """The description for a file of so many pages, and its pixels to a unit."""
    fields = fields_of(data)
    density = pair(fields, DENSITY)
    if states_dpi and "unit" in fields:
        fields["unit"] = "inch"
        fields.pop("yunit", None)
    if fields.get("images", "1") != str(pages):
        fields = {key: value for key, value in fields.items() if key not in STACK}
    return lines_of(fields), density
