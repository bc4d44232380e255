"""Weights that were stored in float32 carry scales of 10^8 times their size, which must not loosen a comparison."""

import numpy as np
import pytest

import exactquiver as eq


@pytest.mark.parametrize(("arithmetic", "tolerance"), [("float64", None), ("float64", 1e-5), ("mp", 1e-5)])
def test_large_scales_do_not_make_different_weights_agree(arithmetic, tolerance):
    def stored(last):
        weights = eq.Representation.from_layers([np.float32([[1], [2]]), np.float32([[1, last]])], bias=False)
        return weights.with_scales({(0, 1): [2.0**28], (1, 2): [2.0**27] * 2}).to(arithmetic)

    a, b = stored(1), stored(1.002)
    assert eq.check.equal(a, b, tolerance=tolerance).status == "refuted"
    f, g = (eq.Network(weights, eq.Radial("tanh")) for weights in (a, b))
    assert eq.check.same_function(f, g, tolerance=tolerance).status == "refuted"
    assert eq.check.same_function(f, f, tolerance=tolerance).status == "supported"
