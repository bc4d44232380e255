"""Whether the reduced widths can be reduced further, as Section 6 asks."""

import exactquiver as eq
from exactquiver.claims.running import claim
from exactquiver.claims.working import Working

_REDUCED = (1, 2, 3, 1), (1, 2, 3, 4, 1), (2, 3, 4, 5, 6, 2)
_H = "r + r^3 + r^7"


def _named(widths: tuple[int, ...]) -> str:
    return f"({','.join(map(str, widths))})"


def _dimension(widths: tuple[int, ...]) -> int:
    """A lower bound, which is a rank of gradients."""
    return eq.dimension(eq.Network(eq.Representation.random(widths), eq.Radial(_H))).lower


def _triangular_entries(widths: tuple[int, ...]) -> int:
    """The free entries of R, whose hidden layers are upper triangular. They give every function, whatever h is."""
    R = eq.Representation.zeros(widths).truncated()
    return R.parameter_count - sum(n * (n - 1) // 2 for n in R.widths[1:-1])


@claim(
    "sec-6-optimal-widths",
    f"At the reduced widths {', '.join(map(_named, _REDUCED))} of the paper's examples, with no shifts, removing any "
    f"hidden neuron lowers the dimension of the set of functions: for $h(r) = {_H}$, and for a generic polynomial $h$ "
    "of any degree from 7.",
    trusts=(
        "Theorem 4.3: every function is that of an $R$ whose hidden layers are upper triangular.",
        "A minor of the Jacobian is a polynomial in the coefficients of $h$. If it is not 0 at one $h$, it is not 0 at "
        "a generic one.",
    ),
)
def optimal(work: Working) -> None:
    for widths in _REDUCED:
        least = _dimension(widths)
        work.show(f"At {_named(widths)} the dimension is at least", least)
        for k in range(1, len(widths) - 1):
            fewer = (*widths[:k], widths[k] - 1, *widths[k + 1 :])
            most = _triangular_entries(fewer)
            # Bounds that overlap would refute nothing.
            reason = "the upper bound with a neuron fewer is " + "not " * (most >= least) + "below the lower bound"
            verdict = eq.Verdict("proved" if most < least else "undecided", "instance", reason)
            work.check(f"At {_named(fewer)}, for every $h$, it is at most", verdict, most)
            work.cross_check(
                f"The gradients at {_named(fewer)} have that rank", eq.check.equal(_dimension(fewer), most)
            )
