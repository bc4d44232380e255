"""A neuron as the row of its incoming weights, in an array of the numbers of any arithmetic."""

from __future__ import annotations

from typing import Any

import numpy as np
from flint import arb, fmpq

from exactquiver.arithmetic import EXACT, Array, Matrix
from exactquiver.exact import Number, enclosure, field, reciprocal, symbols
from exactquiver.symmetry.freedom import Freedom

_HUGE = 1e300  # stands for anything beyond a double, where doubles only propose


def entries(matrix: Matrix) -> Array:
    return matrix.array if matrix.arithmetic.rounds else matrix.numbers()


def built(system: Any, array: Array) -> Matrix:
    return system.matrix(array) if system.rounds else EXACT.matrix(array.flat, *array.shape)


def exactly(system: Any, array: Array) -> Array:
    """The same numbers, in the exact arithmetic."""
    return system.matrix(array.reshape(1, -1)).numbers().reshape(array.shape) if system.rounds else array


def nearest(system: Any, array: Array) -> Array:
    """Exact numbers, each rounded once."""
    if not system.rounds:
        return array
    found = system.convert(EXACT.matrix(array.flat, 1, array.size)).array.reshape(array.shape)
    if ((found == 0) & array.astype(bool)).any():
        raise FloatingPointError("underflow")
    return np.asarray(found)


def ones(system: Any, count: int) -> Array:
    return np.array(system.ones(1, count).array[0])


def nonzero(system: Any, array: Array) -> Array:
    """False only where an entry is certainly 0."""
    return np.asarray(~(array == 0) if system.rounds else array.astype(bool))


def _each(function: Any, array: Array) -> Array:
    return np.asarray(np.frompyfunc(function, 1, 1)(array))


def _double(x: Any) -> float:
    if isinstance(x, fmpq | arb):
        return float(arb(x))
    return 0.0 if symbols(x) else float(enclosure(x, 64))


def doubles(array: Array) -> Array:
    """Approximations from which to propose a match. An entry with symbols counts as 0."""
    if array.dtype != object:
        return array
    return np.nan_to_num(_each(_double, array).astype(float), posinf=_HUGE, neginf=-_HUGE)


def inverted(system: Any, factors: Array) -> Array:
    return 1 / factors if system.rounds else _each(reciprocal, factors)


def signs(system: Any, factors: Array) -> Array:
    """±1 for each of some non-zero constants."""
    negative = factors < 0 if system.rounds else _each(field().sign, factors) < 0
    one = ones(system, len(factors))
    return np.where(negative, -one, one)


def powers(system: Any, sizes: Array, exponent: fmpq) -> Array:
    """Powers of positive constants."""
    if exponent in (0, 1):
        return sizes if exponent else ones(system, len(sizes))
    if not system.rounds:
        return _each(lambda x: field().power(x, exponent), sizes)
    return sizes ** (arb(exponent) if sizes.dtype == object else float(exponent))


def allowed(system: Any, factors: Array, free: Freedom) -> Array:
    """Of each non-zero constant, the part by which a neuron may be multiplied: its size, sign, both or neither."""
    if free.degree is None:
        return ones(system, len(factors)) if free.parity is None else signs(system, factors)
    return factors * signs(system, factors) if free.parity is None else factors


def on_values(system: Any, factors: Array, free: Freedom) -> Array:
    """What the neurons' values are multiplied by, when their sums are multiplied by these `allowed` factors."""
    sign = signs(system, factors)
    sizes = powers(system, factors * sign, free.degree or fmpq(0))
    return sizes * sign if free.parity else sizes


def constant_factor(x: Number) -> Number:
    """A non-zero constant that scales with x: x itself, or if it has symbols its leading coefficient."""
    if symbols(x):
        return fmpq(x.numerator.leading_coefficient())
    return x if field().sign(x) else fmpq(1)


def normalised(system: Any, rows: Array, free: Freedom) -> tuple[Array, Array]:
    """Allowed factors, and the rows divided by them. Equivalent neurons get the same row."""
    leads, present = ones(system, len(rows)), nonzero(system, rows)
    if (live := np.flatnonzero(present.any(1))).size:
        first = rows[live, present[live].argmax(1)]
        leads[live] = allowed(system, first if system.rounds else _each(constant_factor, first), free)
    return leads, rows / leads[:, None] if system.rounds else rows * inverted(system, leads)[:, None]


def rounding(system: Any) -> Any:
    """How far apart, relatively, storing and rescaling leave two copies of a weight: a few units in the last place.

    Half precision counts as float32, since at its own resolution different neurons would pass for copies.
    """
    return 4 * min(system.resolution, 2.0**-23) if hasattr(system, "resolution") else 4 * system.epsilon
