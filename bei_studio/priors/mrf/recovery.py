"""Recovering a picture from any linear measurements of it, under an MRF prior."""

from typing import Any

import numpy as np
from numpy import float32, ndarray
from numpy.typing import ArrayLike

from bei_studio.priors import prior_named
from bei_studio.priors.mrf import LEAST_NOISE, Mrf
from bei_studio.priors.mrf.operators import (
    Measurements,
)
from bei_studio.scene.observation import Observation


def recover(
    measurements: ArrayLike,
    operator: Any,
    shape: tuple[int, int],
    *,
    prior: str = "pearson",
    noise: float = LEAST_NOISE,
    iterations: int = 300,
    **settings: float | None,
) -> ndarray:
    """The most probable picture z under an MRF prior, given measurements = operator @ z.ravel() + noise.

    operator: a SciPy `LinearOperator`, sparse matrix or array, of shape (M, height × width).
    measurements: (M,), or (M, C) for C channels. shape: (height, width).

    Returns float32 (height, width) or (height, width, C), not clipped.

    >>> recover(np.ones(8), np.eye(16)[::2], (4, 4), prior="gaussian").round(2).min()
    np.float32(1.0)
    """
    from scipy.sparse.linalg import aslinearoperator

    values = np.asarray(measurements, float32)
    operator = aslinearoperator(operator)
    if values.ndim not in (1, 2) or operator.shape != (len(values), shape[0] * shape[1]):
        raise ValueError(
            f"An operator of shape {operator.shape} cannot take a {shape} picture to {values.shape} measurements."
        )
    if not np.isfinite(values).all():
        raise ValueError("The measurements have NaN or infinite values.")
    model = prior_named(prior).model_for(Observation(np.zeros(shape, np.uint8), noise=noise), settings)
    if not isinstance(model, Mrf):
        raise ValueError(f"Only the MRF priors take a linear operator, and {prior} is not one.")
    model.pixels = operator.shape[1]
    observed = values.reshape(len(values), -1).T.copy()
    observer = Measurements(operator, shape)
    planes = model.solve(
        observed, observer, model.noise, np.zeros((len(observed), *shape), float32), max(iterations, 1)
    )
    return planes[0] if values.ndim == 1 else np.moveaxis(planes, 0, -1)
