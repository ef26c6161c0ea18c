"""How lenses, sensors, cameras and web sites spoil a picture. Values run from 0 to 255."""

import cv2
import numpy as np
from numpy import float32, ndarray
from numpy.random import Generator

from bei_studio.scene.flaws import Flaws

cv2.setNumThreads(0)
DAMPING = 2 * np.pi**2 / 6**2
GREENS, OTHERS = float32([[0, 1, 0], [1, 4, 1], [0, 1, 0]]) / 4, np.outer([1, 2, 1], [1, 2, 1]).astype(float32) / 4


def log_uniform(rng: Generator, low: float, high: float) -> float:
    return float(np.exp(rng.uniform(np.log(low), np.log(high))))


def as_bytes(pixels: ndarray) -> ndarray:
    return (pixels + 0.5).clip(0, 255).astype(np.uint8)


def smoothed(pixels: ndarray, sigma: float) -> ndarray:
    return cv2.GaussianBlur(pixels, (0, 0), sigma) if sigma > 0.25 else pixels


def resized(pixels: ndarray, side: int, kernel: int = cv2.INTER_CUBIC) -> ndarray:
    return cv2.resize(np.ascontiguousarray(pixels), (side, side), interpolation=kernel)


def faded(pixels: ndarray, rng: Generator) -> ndarray:
    contrast = rng.uniform(0.25, 0.9)
    return cv2.convertScaleAbs(pixels, alpha=contrast, beta=rng.random() ** 2 * 255 * (1 - contrast))


def passed(sigma: float) -> float:
    """What a Gaussian leaves of a wave six pixels long. Any blur is named after the Gaussian that leaves as much."""
    return float(np.exp(-DAMPING * sigma**2))


def defocused(pixels: ndarray, blur: float, scale: float, rng: Generator) -> tuple[ndarray, float]:
    """The picture, and what was `passed`. With Gaussians alone, the gauge takes every real lens for a sharp one."""
    sigma, kind = blur * scale, rng.random()
    if kind < 0.1 and sigma > 1.5:  # a disc with the same spread
        reach = np.arange(-int(2 * sigma) - 1, int(2 * sigma) + 2)
        disc = np.clip(2 * sigma + 0.5 - np.hypot(*np.meshgrid(reach, reach)), 0, 1)
        return cv2.filter2D(pixels, -1, disc / disc.sum()), passed(blur)
    if kind < 0.5:  # a sharp core in a wide skirt
        core, share, skirt = blur * rng.uniform(0, 0.6), rng.uniform(0.25, 0.7), 0.5 + blur * rng.uniform(0.8, 1.4)
        mixed = cv2.addWeighted(smoothed(pixels, core * scale), share, smoothed(pixels, skirt * scale), 1 - share, 0)
        return mixed, share * passed(core) + (1 - share) * passed(skirt)
    stretch = np.exp(rng.normal(0, 0.12))
    return cv2.GaussianBlur(pixels, (0, 0), sigma * stretch, sigmaY=sigma / stretch), passed(blur)


def point_sampled(pixels: ndarray, scale: float, side: int) -> ndarray:
    """A sensor, or a careless reduction, does not filter first."""
    grid = float32([[scale, 0, scale / 2 - 0.5], [0, scale, scale / 2 - 0.5]])
    return cv2.warpAffine(pixels, grid, (side, side), None, cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP, cv2.BORDER_REFLECT)


def grain(shape: tuple[int, ...], size: float, rng: Generator) -> ndarray:
    noise = smoothed(rng.standard_normal(shape, float32), size).reshape(shape)
    return noise / noise.std()


def sensor_noise(pixels: ndarray, rng: Generator) -> ndarray:
    """Photons counted behind a Bayer filter, as demosaicing and a colour matrix then spread them."""
    y, x = np.indices(pixels.shape[:2]) + rng.integers(2, size=(2, 1, 1))
    sampled = (y % 2 + x % 2)[..., None] == np.arange(3)
    photons = log_uniform(rng, 40, 4000) * np.exp(rng.uniform(-0.7, 0, 3) * [1, 0, 1] * (rng.random() < 0.5))
    light = (pixels.clip(0) / 255) ** 2.2
    counted = light + rng.standard_normal(light.shape) * np.sqrt(light * photons + log_uniform(rng, 0.3, 8)) / photons
    errors = ((255 * counted.clip(0, 1) ** (1 / 2.2) - pixels) * sampled).astype(float32)
    own = errors.sum(2) * ~sampled[..., 1]
    beside = sum(np.roll(own, step, axis) for step in (-2, 2) for axis in (0, 1)) / 4
    green = cv2.filter2D(errors[..., 1], -1, GREENS) + rng.uniform(0.3, 1) * (own - beside)
    noise = green[..., None] + cv2.filter2D((errors - green[..., None]) * sampled, -1, OTHERS) * float32([1, 0, 1])
    return noise + rng.choice([0, rng.uniform(-0.5, 0.8)]) * (noise - noise.mean(2, keepdims=True))


def colour_noise(shape: tuple[int, ...], size: float, rng: Generator) -> ndarray:
    colour = grain(shape, size, rng)
    return colour - colour.mean(2, keepdims=True)


def noise_for(pixels: ndarray, mottled_share: float, white_share: float, rng: Generator) -> ndarray:
    """White noise, a sensor's, film grain, or the mottle of all sizes that a camera's own noise reduction leaves."""
    kind, grey = rng.random(), (*pixels.shape[:2], 1)
    light = (pixels.mean(2, keepdims=True).clip(0) + 25) / 140
    if rng.random() < mottled_share:
        noise = grain(grey, rng.uniform(0.4, 1), rng) + rng.uniform(0.2, 0.8) * grain(grey, rng.uniform(1.3, 3.5), rng)
        noise = noise + rng.uniform(0.2, 1.1) * colour_noise(pixels.shape, rng.uniform(1.5, 5), rng)
        return noise * light ** rng.uniform(-0.4, 0.3) * log_uniform(rng, 1.2, 8)
    if rng.random() < white_share:
        return grain(pixels.shape, 0, rng) * (2 + 50 * rng.random() ** 1.6)
    if kind < 0.5:
        return sensor_noise(pixels, rng)
    noise = grain(grey, rng.uniform(0, 0.9), rng)
    if kind > 0.65:
        noise = noise + rng.uniform(0.3, 1.5) * colour_noise(pixels.shape, rng.random() ** 2 * 2.5, rng)
    return noise * light ** rng.uniform(-0.5, 0.5) * log_uniform(rng, 1.2, 20)


def with_noise(pixels: ndarray, mottled_share: float, white_share: float, rng: Generator) -> tuple[ndarray, float]:
    noise = noise_for(pixels, mottled_share, white_share, rng)
    is_grey = (pixels == pixels[..., :1]).all()
    noisy = (pixels + (noise[..., :1] if is_grey else noise)).clip(0, 255).astype(float32)
    return noisy, float((noisy - pixels).std() / 255)


def compressed(pixels: ndarray, rng: Generator, lowest: int = 12) -> tuple[ndarray, float]:
    """The picture after JPEG or WebP of a quality from `lowest` up, and its compression."""
    quality = int(96 - (96 - lowest) * rng.random() ** 1.3)
    x, y = rng.integers(0, 16, 2)  # a cropped or turned JPEG has its blocks anywhere
    padded = cv2.copyMakeBorder(np.ascontiguousarray(pixels[..., ::-1]), y, 0, x, 0, cv2.BORDER_REFLECT)
    if rng.random() < 0.1:
        file = cv2.imencode(".webp", padded, [cv2.IMWRITE_WEBP_QUALITY, quality])[1]
    else:
        chroma = cv2.IMWRITE_JPEG_SAMPLING_FACTOR_420 if rng.random() < 0.8 else cv2.IMWRITE_JPEG_SAMPLING_FACTOR_444
        options = [cv2.IMWRITE_JPEG_QUALITY, quality, cv2.IMWRITE_JPEG_SAMPLING_FACTOR, chroma]
        file = cv2.imencode(".jpg", padded, options)[1]
    return cv2.imdecode(file, cv2.IMREAD_COLOR)[y:, x:, ::-1], 50 / quality if quality < 50 else 2 - quality / 50


def with_one_flaw(clean: ndarray, rng: Generator) -> tuple[ndarray, Flaws]:
    """Noise, compression or neither. Without these the networks expect flaws together, and sharpen unasked."""
    kind = rng.random()
    if kind < 0.06:
        return clean, Flaws()
    if kind < 0.38:
        pixels, compression = compressed(clean, rng)
        return pixels, Flaws(compression=compression)
    noisy, noise = with_noise(clean.astype(float32), 0.04, 0.5, rng)
    pixels, compression = compressed(as_bytes(noisy), rng, 80) if kind > 0.8 else (as_bytes(noisy), 0.0)
    return pixels, Flaws(0, noise, compression)


def spoilt(small: ndarray, kept: float, is_from_camera: bool, rng: Generator) -> tuple[ndarray, Flaws]:
    """Everything after the lens, which `kept` some detail."""
    pixels, noise, compression = small.astype(float32), 0.0, 0.0
    # Someone may have enlarged or reduced it since, with its noise and blocks.
    zoom = rng.choice([1, rng.uniform(1.1, 2.2), rng.uniform(0.6, 0.92)], p=[0.76, 0.11, 0.13])
    if zoom > 1:
        pixels, kept = smoothed(pixels, 0.25 * zoom), kept * passed(0.35 * np.sqrt(zoom**2 - 1))
    pixels = resized(pixels, round(len(small) / zoom))
    if rng.random() < (0.85 if is_from_camera else 0.6):
        pixels, noise = with_noise(pixels, 0.7 if is_from_camera else 0.12, 0.2, rng)
    if rng.random() < 0.06:  # a phone's own smoothing
        pixels = cv2.bilateralFilter(pixels, 5, 12 + 700 * noise, 1.5)
        kept, noise = kept * 0.93, noise * 0.65
    if rng.random() < (0.3 if kept < 0.9 else 0.08):  # sharpening, with its haloes
        amount, radius = rng.uniform(0.2, 1) / max(kept, 0.5), rng.uniform(0.5, 1.2)
        pixels = pixels + amount * (pixels - smoothed(pixels, radius))
        kept, noise = min(kept * (1 + amount * (1 - passed(radius))), kept**0.5), noise * (1 + 0.6 * amount)
    pixels = as_bytes(pixels)
    if rng.random() < (0.6 if zoom == 1 and not is_from_camera else 0.75):
        pixels, compression = compressed(pixels, rng, 60 if is_from_camera else 12)
    if zoom != 1:
        is_plain = rng.random() < 0.5
        pixels = resized(pixels, len(small), cv2.INTER_LINEAR if is_plain else cv2.INTER_CUBIC)
        kept, noise = kept * passed(0.4 * zoom * is_plain), noise * (1 - 0.3 * is_plain)
        compression *= min(zoom, 1)
    if rng.random() < 0.1:
        pixels, again = compressed(pixels, rng)
        compression = np.hypot(compression, again)
    return pixels, Flaws(np.sqrt(abs(np.log(min(kept, 1))) / DAMPING), noise, compression)
