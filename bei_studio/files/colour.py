"""ICC profiles for files that describe their colour another way, and conversion to sRGB."""

import struct
from collections.abc import Sequence

import numpy as np
from numpy import ndarray

from bei_studio.files import vips

# White, red, green and blue as x, y pairs, by their code in ITU-T H.273.
SRGB = (0.3127, 0.329, 0.64, 0.33, 0.3, 0.6, 0.15, 0.06)
ADOBE_RGB = (0.3127, 0.329, 0.64, 0.33, 0.21, 0.71, 0.15, 0.06)
PRIMARIES = {
    5: (0.3127, 0.329, 0.64, 0.33, 0.29, 0.6, 0.15, 0.06),
    6: (0.3127, 0.329, 0.63, 0.34, 0.31, 0.595, 0.155, 0.07),
    9: (0.3127, 0.329, 0.708, 0.292, 0.17, 0.797, 0.131, 0.046),
    11: (0.314, 0.351, 0.68, 0.32, 0.265, 0.69, 0.15, 0.06),
    12: (0.3127, 0.329, 0.68, 0.32, 0.265, 0.69, 0.15, 0.06),
}
LINEAR, PQ, HLG = 8, 16, 18  # transfer codes
GAMMAS = {4: 2.2, 5: 2.8, LINEAR: 1}  # by transfer code; viewers show the other SDR codes as sRGB
D50 = np.array([0.9642, 1, 0.8249])
BRADFORD = np.array([[0.8951, 0.2664, -0.1614], [-0.7502, 1.7135, 0.0367], [0.0389, -0.0685, 1.0296]])
CODES = np.linspace(0, 1, 1024)


def srgb_decoded(codes: ndarray) -> ndarray:
    return np.where(codes < 0.04045, codes / 12.92, ((codes + 0.055) / 1.055) ** 2.4)


def srgb_encoded(light: ndarray) -> ndarray:
    return np.where(light < 0.0031308, light * 12.92, 1.055 * light ** (1 / 2.4) - 0.055)


def matrix_profile(name: str, chromaticities: Sequence[float] | None, curve: ndarray, cicp: bytes = b"") -> bytes:
    """An ICC display profile whose channels all follow `curve` over CODES. Without chromaticities it is grey."""

    def xyz(values: ndarray) -> bytes:
        return b"XYZ \0\0\0\0" + np.rint(values * 65536).astype(">i4").tobytes()

    def text(words: str) -> bytes:
        return b"mluc" + struct.pack(">3I4s2I", 0, 1, 12, b"enUS", 2 * len(words), 28) + words.encode("utf-16-be")

    table = b"curv" + struct.pack(">2I", 0, len(curve)) + np.rint(curve * 65535).astype(">u2").tobytes()
    tags = {b"desc": text(name), b"cprt": text("CC0"), b"wtpt": xyz(D50)}
    if chromaticities is None:
        tags[b"kTRC"] = table
    else:
        x, y = np.reshape(chromaticities, (4, 2)).T
        white, *colours = np.transpose([x, y, 1 - x - y])
        primaries = np.transpose(colours)
        white = white / white[1]
        to_d50 = np.linalg.solve(BRADFORD, ((BRADFORD @ D50) / (BRADFORD @ white))[:, None] * BRADFORD)
        columns = (to_d50 @ primaries * np.linalg.solve(primaries, white)).T
        for letter, column in zip((b"r", b"g", b"b"), columns, strict=True):
            tags |= {letter + b"XYZ": xyz(column), letter + b"TRC": table}
    if cicp:
        tags[b"cicp"] = b"cicp\0\0\0\0" + cicp
    start = 132 + 12 * len(tags)
    index = b""
    body = b""
    for signature, data in tags.items():
        index += struct.pack(">4s2I", signature, start + len(body), len(data))
        body += data + bytes(-len(data) % 4)
    space = b"GRAY" if chromaticities is None else b"RGB "
    header = struct.pack(
        ">I4xI4s4s4s6H4s28x", start + len(body), 0x04400000, b"mntr", space, b"XYZ ", 2027, 1, 1, 0, 0, 0, b"acsp"
    )
    return (header + xyz(D50)[8:]).ljust(128, b"\0") + struct.pack(">I", len(tags)) + index + body


def png_profile(gamma: float | None, chromaticities: Sequence[float] | None, is_grey: bool) -> bytes | None:
    """What a PNG's gAMA and cHRM chunks say, unless that is just sRGB."""
    plain_curve = not gamma or abs(gamma - 1 / 2.2) < 0.01
    if is_grey or not chromaticities or min(chromaticities[1::2]) <= 0 or np.allclose(chromaticities, SRGB, atol=0.005):
        if plain_curve:
            return None
        chromaticities = None if is_grey else SRGB
    return matrix_profile(
        "PNG gamma and primaries", chromaticities, CODES ** (1 / gamma) if gamma else srgb_decoded(CODES)
    )


def nclx_profile(primaries: int, transfer: int) -> bytes | None:
    """What the colour codes of an AVIF, HEIC or PNG file say, unless that is just sRGB.

    For HDR the profile carries the codes themselves, and a curve that lets other viewers show it well.
    """
    if primaries not in PRIMARIES and transfer not in (*GAMMAS, PQ, HLG):
        return None
    curve = CODES ** GAMMAS[transfer] if transfer in GAMMAS else srgb_decoded(CODES)
    if transfer in (PQ, HLG):  # ITU-R BT.2100; paper white is 203 nits
        root = CODES ** (1 / 78.84375)
        pq = 10000 / 203 * (np.maximum(root - 0.8359375, 0) / (18.8515625 - 18.6875 * root)) ** (1 / 0.1593017578)
        hlg = np.where(CODES < 0.5, CODES**2 / 3, (np.exp((CODES - 0.55991073) / 0.17883277) + 0.28466892) / 12)
        light = pq if transfer == PQ else 1000 / 203 * hlg**1.2
        curve = np.where(light < 0.5, light, 1 - 0.25 / np.maximum(light, 0.5))
    codes = bytes(
        [primaries if primaries in PRIMARIES else 1, transfer if transfer in (*GAMMAS, PQ, HLG) else 13, 0, 1]
    )
    return matrix_profile(
        f"H.273 primaries {primaries}, transfer {transfer}", PRIMARIES.get(primaries, SRGB), curve, codes
    )


def adobe_rgb_profile() -> bytes:
    return matrix_profile("Compatible with Adobe RGB (1998)", ADOBE_RGB, CODES ** (563 / 256))


def codes_in(profile: bytes) -> bytes:
    """The four H.273 codes of a profile that has them."""
    table = profile[132 : 132 + 12 * int.from_bytes(profile[128:132])]
    places = [
        int.from_bytes(table[at + 4 : at + 8]) for at in range(0, len(table), 12) if table[at : at + 4] == b"cicp"
    ]
    return profile[places[0] + 8 : places[0] + 12] if places else b""


def describes(profile: bytes | None, channels: int) -> bool:
    return profile is not None and profile[16:20] == (b"RGB " if channels > 2 else b"GRAY")


def to_srgb(image: vips.Image, profile: bytes) -> vips.Image:
    image = image.copy()
    image.set_type(vips.BLOB, "icc-profile-data", profile)
    return image.icc_transform("srgb", embedded=True, intent="relative", depth=16 if image.format == "ushort" else 8)
