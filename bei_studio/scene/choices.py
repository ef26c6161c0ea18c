"""What a recapture or a mosaic may be. This module imports nothing, so that the command's help can quote it."""

MIN_SCALE, MAX_SCALE = 0.1, 32
PATTERNS = ("RGGB", "BGGR", "GRBG", "GBRG")
