"""Turning pairs of answers into one cross-check."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from decimal import localcontext
from typing import Any

import numpy as np

import exactquiver as eq
from exactquiver.claims.oracles.cases import Case
from exactquiver.claims.reference.descent import DIGITS
from exactquiver.claims.working import Working

Pairs = Iterator[tuple[str, Any, Any]]
"""Quantities, each with the library's answer and then the reference's."""


def agree(found: Any, expected: Any, tolerance: float) -> bool:
    """Whether two arrays, or dictionaries of them, differ by at most `tolerance` times 1 or their largest entry.

    >>> agree({1: [1.0, 2.0]}, {1: [1.0, 2.001]}, 0.01), agree([1.0, 1.0], [1.0], 0.01), agree(float("nan"), 0, 0.01)
    (True, False, False)
    """
    if isinstance(expected, Mapping):
        return found.keys() == expected.keys() and all(agree(found[k], x, tolerance) for k, x in expected.items())
    found, expected = np.asarray(found), np.asarray(expected)
    if found.shape != expected.shape:
        return False
    if expected.dtype.kind in "bU":
        return bool((found == expected).all())
    error, size = (np.abs(np.asarray(x, float)).max(initial=0) for x in (found - expected, expected))
    return bool(error <= tolerance * max(1, size))


def record(work: Working, label: str, pairs: Iterable[tuple[str, Any, Any]], tolerance: float = 0) -> None:
    """Cross-check that the two answers agree, for every quantity."""
    with localcontext(prec=DIGITS):
        compared = []
        for quantity, found, expected in pairs:
            if not agree(found, expected, tolerance):
                reason = f"the library and the reference differ in {quantity}"
                work.cross_check(label, eq.Verdict("refuted", "instance", reason, witness={"quantity": quantity}))
                return
            compared.append(quantity)
    closeness = f"to a relative error of {tolerance:g}" if tolerance else "exactly"
    reason = f"they agree {closeness} in {', '.join(dict.fromkeys(compared)) or 'nothing'}"
    work.cross_check(label, eq.Verdict("supported" if compared else "undecided", "instance", reason))


def compare(work: Working, what: str, pairs: Callable[..., Pairs], *cases: Case, **options: Any) -> None:
    """A cross-check of `what` for each case. It takes a copy, so that no run sees a network that another built."""
    for case in cases:
        record(work, f"{what}, against the reference: {case}", pairs(case.but(), **options), case.tolerance)
