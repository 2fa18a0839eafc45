"""Small array tools that every model is built from."""

from contextlib import AbstractContextManager
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import ThreadpoolController

Array = NDArray[Any]
Floats = NDArray[np.float64]
Integers = NDArray[np.intp]
Mask = NDArray[np.bool_]


def group_sums(groups: Array, values: Array, size: int) -> Array:
    """Sum the rows of `values` (n, ...) within each of `size` groups, giving (size, ...)."""
    columns = values.reshape(len(values), int(np.prod(values.shape[1:]))).T
    if len(columns) > 4 and values.size > 50_000:
        # One pass over a large table is quicker than one for each column.
        from scipy.sparse import csc_array

        belongs = csc_array((np.ones(len(groups)), groups, np.arange(len(groups) + 1)), shape=(size, len(groups)))
        return (belongs @ columns.T).reshape(size, *values.shape[1:])
    sums = np.empty((size, len(columns)))
    for i, column in enumerate(columns):
        sums[:, i] = np.bincount(groups, column, size)
    return sums.reshape(size, *values.shape[1:])


def group_means(groups: Array, values: Array, size: int) -> Array:
    """Mean of the rows of `values` (n, D) within each group; 0 for a group without rows."""
    return group_sums(groups, values, size) / np.maximum(np.bincount(groups, minlength=size), 1)[:, None]


def expand(starts: Integers, sizes: Integers, chosen: Integers) -> tuple[Integers, Integers]:
    """The positions in the `chosen` runs of an array, and which choice each came from."""
    lengths = sizes[chosen]
    choice = np.repeat(np.arange(len(chosen)), lengths)
    within_run = np.arange(len(choice)) - (np.cumsum(lengths) - lengths)[choice]
    return starts[chosen][choice] + within_run, choice


def single_threaded() -> AbstractContextManager[Any]:
    """Our matrices are small, so threads inside BLAS only get in each other's way, and change the last digits."""
    return _controller().limit(limits=1)


@cache
def _controller() -> ThreadpoolController:
    import scipy.linalg  # noqa: F401  (it has a BLAS of its own, which must be loaded to be found)

    return ThreadpoolController()


def batch_mean(values: Array, dimensions: int) -> Array:
    """The mean over a batch's axes: all but the last `dimensions`."""
    return values if values.ndim == dimensions else values.reshape(-1, *values.shape[-dimensions:]).mean(axis=0)


def batch_innermost(values: Array) -> Array:
    """The same array, laid out so that NumPy loops over a batch's members, and not over two or three categories.

    What is computed from it keeps that layout, and is several times quicker for it.
    """
    return np.asfortranarray(values)


def half_normal(z: Floats) -> Floats:
    """A standard normal variable as a half-normal one, in the same order."""
    from scipy.special import ndtr, ndtri

    return -ndtri(ndtr(-z) / 2)
