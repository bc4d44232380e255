"""Intervals contain what exact rational arithmetic gives."""

import math

import numpy as np
import pytest
from flint import arb, fmpq, fmpq_mat

from exactquiver.arithmetic.rounded.intervals import Interval, rounded_up
from exactquiver.exact.balls import precision


def rational(array):
    return fmpq_mat(*array.shape, [fmpq(*x.as_integer_ratio()) for x in array.ravel().tolist()])


def norm_is_below(M, bound):
    """Sylvester's criterion for bound²·I − MᵀM."""
    mantissa, exponent = bound.upper().man_exp()
    square, gram = (mantissa * fmpq(2) ** int(exponent)) ** 2, M.transpose() * M
    minors = ([[square * (i == j) - gram[i, j] for j in range(n)] for i in range(n)] for n in range(1, M.ncols() + 1))
    return all(fmpq_mat(minor).det() > 0 for minor in minors)


@pytest.mark.parametrize("seed", range(24))
def test_products_and_differences_are_enclosed(seed):
    rng = np.random.default_rng(seed)
    n, k, m = rng.integers(1, 6, 3)
    spread = [0, 10, 150][seed % 3]
    A, B = (rng.normal(size=s) * 10.0 ** rng.integers(-2 * spread, spread + 1, s) for s in ((n, k), (k, m)))
    C = A @ B if seed % 2 else rng.normal(size=(n, m))
    truth = rational(A) * rational(B) - rational(C)
    with precision(128):
        found = Interval(A) @ Interval(B) - Interval(C)
        assert norm_is_below(truth - rational(found.array) * fmpq(2) ** found.exponent, found.error)
        assert norm_is_below(truth, found.norm)


@pytest.mark.parametrize("shape", [(1, 7), (7, 2), (60, 60), (300, 200)])
def test_the_operator_norm_is_tight(shape):
    rng = np.random.default_rng(0)
    for M in (rng.normal(size=shape), np.ones(shape), np.eye(*shape)):
        with precision(128):
            assert 1 - 1e-14 <= float(Interval(M).norm) / np.linalg.norm(M, 2) < 1.02


def test_rounding_up():
    with precision(128):
        assert rounded_up(arb(0)) == 0
        assert rounded_up(1 + arb((1, -100))) == math.nextafter(1, 2)
        assert rounded_up(arb((1, -5000))) == 5e-324
        assert rounded_up(arb((1, 5000))) == math.inf
