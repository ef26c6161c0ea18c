"""What a recapture or a mosaic may be. This module imports nothing, so that the command's help can quote it."""

MIN_SCALE, MAX_SCALE = 0.1, 32
FLAW_LIMITS = {"softness": 2.0, "noise": 1.0, "compression": 5.0}
PATTERNS = ("RGGB", "BGGR", "GRBG", "GBRG")
MOST_EXPOSURE, MOST_GAIN = 4, 8  # stops; of a white balance
MOST_FRAMES = 100  # of a merge
USUAL_STRETCH = 20  # frames of a video
USUAL_SENSITIVITY = 0.5
INCH, PRINT_DPI = 2.54, 300
PAPERS = {  # the short and the long side, in centimetres
    "10x15": (10.0, 15.0),
    "A5": (14.8, 21.0),
    "A4": (21.0, 29.7),
    "A3": (29.7, 42.0),
    "A2": (42.0, 59.4),
    "A1": (59.4, 84.1),
    "Letter": (21.59, 27.94),
    "Tabloid": (27.94, 43.18),
}
