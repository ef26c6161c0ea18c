"""IPTC. A JPEG keeps it among Photoshop's resources, beside a thumbnail and a resolution that would now be wrong."""

RESOURCE = b"8BIM\x04\x04"


def records(block: bytes) -> bytes:
    if block.startswith(b"\x1c"):
        return block
    resource = block.partition(RESOURCE)[2]
    start = (int.from_bytes(resource[:1]) + 2) // 2 * 2  # after its name, which is padded to an even length
    return resource[start + 4 :][: int.from_bytes(resource[start : start + 4])]


def as_resource(records: bytes) -> bytes:
    return RESOURCE + bytes(2) + len(records).to_bytes(4) + records + bytes(len(records) % 2)
