"""The smooth colour of a plain background, fitted from the picture's rim inwards.

Colours are logarithms here, so light adds the same to every channel, and a tint is what is left.
"""

import numpy as np

from kseg.support.arrays import Array

LEAST_TOLERANCE = 0.04  # about ten levels on white: paper grain, and JPEG's blocks
_DEGREE = 4  # of the polynomial: it follows vignetting and a lamp's falloff, but not a thing
_SAMPLES_ACROSS = 100  # plenty for so smooth a surface
_RIM_WIDTH = 3  # samples; the margin that people usually leave clear
_STIFFNESS = 1e-4  # a ridge penalty on high orders, so the surface stays level under large things
_CLEAR_RIM = 0.3  # the share of the rim that is surely background, even in a crowded picture
_SPREADS = 5  # the tolerance, in multiples of the error that this share stays within


def tint_and_light(offsets: Array) -> tuple[Array, Array]:
    """3 x ... differences in log colour as the size of their tint, and their signed mean."""
    light = offsets.mean(axis=0)
    return np.sqrt(np.square(offsets - light).sum(axis=0)), light


def _polynomials(length: int) -> Array:
    """Length x (_DEGREE + 1): the Legendre polynomials along one side."""
    return np.polynomial.legendre.legvander(np.linspace(-1, 1, length), _DEGREE).astype(np.float32)


def fitted_surface(logs: Array, visible: Array) -> tuple[Array, float]:
    """The background's 3 x H x W log colour, also under the things, and how far it strays from it.

    That tolerance is infinite if too little is visible to fit it to.
    """
    from scipy.ndimage import binary_erosion, binary_propagation

    step = max(1, min(max(visible.shape) // _SAMPLES_ACROSS, min(visible.shape) // _RIM_WIDTH**2))
    rows, columns = (
        np.linspace(step // 2, length - 1 - step // 2, length // step).round().astype(int)
        for length in visible.shape
    )
    shown = visible[np.ix_(rows, columns)]
    if min(shown.shape) <= _RIM_WIDTH or not shown.any():
        return logs, np.inf
    rim = shown & ~binary_erosion(shown, iterations=_RIM_WIDTH)
    values = logs[:, rows[:, None], columns]
    down, across = _polynomials(len(visible)), _polynomials(visible.shape[1])
    terms = np.einsum("ya,xb->yxab", down[rows], across[columns]).reshape(*shown.shape, -1)
    orders = np.add.outer(*[np.arange(_DEGREE + 1)] * 2).ravel()
    # It starts from the rim's commonest colour: the one that its other samples lie closest round.
    colors = values[:, rim]
    tried = colors[:, np.argsort(colors.sum(axis=0))[:: 1 + rim.sum() // 20]]
    distances = np.linalg.norm(colors[:, None] - tried[:, :, None], axis=0)
    fitted = tried[:, np.quantile(distances, _CLEAR_RIM, axis=1).argmin(), None, None]
    # The fit starts stiff on the rim, then bends as it spreads inwards.
    for degree, where in (2, rim), (2, rim), (2, shown), *[(_DEGREE, shown)] * 3:
        errors = np.linalg.norm(values - fitted, axis=0)
        tolerance = _SPREADS * float(np.quantile(errors[rim], _CLEAR_RIM))
        inliers = where & (errors <= max(tolerance, 2.5 * LEAST_TOLERANCE))
        # Only those connected to the rim, so that a pale spot inside a thing cannot pull the fit.
        inliers = binary_propagation(inliers & rim, mask=inliers)
        x = (terms[inliers] * (orders <= degree)).astype(float)
        ridge = np.diag(_STIFFNESS * len(x) * orders**2 + 1e-9)
        weights = np.linalg.solve(x.T @ x + ridge, x.T @ values[:, inliers].T)
        fitted = np.moveaxis(terms @ weights, -1, 0)
    weights = weights.T.reshape(3, _DEGREE + 1, -1).astype(np.float32)
    return down @ weights @ across.T, tolerance
