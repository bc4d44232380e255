"""Exact weights usually grow by a factor with each step. A run that can't finish is refused as soon as that shows."""

from collections.abc import Iterable

from flint import fmpq

from exactquiver import limits
from exactquiver.arithmetic import Matrix
from exactquiver.exact import bits, generators
from exactquiver.networks import Parameters

_ADVICE = 'Take fewer steps, or use to("mp", digits=100)'

# The three thresholds are empirical. They only make a refusal come sooner than the limit on bits itself would.
_LONG = 2000  # bits; shorter weights cost nothing, and how they grow says little
_SPEEDING_UP = 1.9  # a network with a hidden layer at least doubles its gain of bits with each step
_HORIZON = 20  # steps that are foreseen, so that the estimate can't overflow


class Growth:
    """Follows the bits of the longest weight, and how deeply roots and functions are nested in the weights."""

    def __init__(self, start: Parameters, *data: Matrix) -> None:
        size, level = _complexity(start.weights.blocks.values())
        self.sizes = [size]
        # Roots in the data reach the weights once, and nest no further.
        self.level = self.given = max(level, _complexity(data)[1])

    def watch(self, parameters: Parameters, remaining: int) -> None:
        if not self.sizes[0]:
            return
        size, level = _complexity(parameters.weights.blocks.values())
        deeper = max(level - self.level, 2) if level > self.level else 0  # a step adds a root and a name for it
        what = f"Levels of nested roots and functions after {remaining} more steps"
        limits.require("RADICALS", level + deeper * remaining, what, _ADVICE)
        self.sizes, self.level = [*self.sizes[-2:], size], max(level, self.level)
        first, middle, last = [0, *self.sizes][-3:]
        # Steady growth, as in linear regression, is harmless. So is the length of weights with nested roots, which are
        # abbreviated when they grow long: for them the limit on nesting, above, decides.
        speeding_up = len(self.sizes) > 2 and last - middle > _SPEEDING_UP * (middle - first) > 0
        if level <= self.given and last > _LONG and speeding_up:
            ratio = min(last / middle, (last - middle) / (middle - first))
            foreseen = last * ratio ** min(remaining, _HORIZON)
            what = f"Bits that an exact weight would have after {remaining} more steps"
            limits.require("BITS", foreseen / 2, what, _ADVICE)  # halved, as the estimate is rough


def require_polynomial(matrix: Matrix, degree: int, advice: str) -> None:
    """Refuse at once a polynomial in an exact matrix whose entries would be too long."""
    what = f"Bits in a polynomial of degree {degree:,} in the gradient"
    limits.require("BITS", _complexity([matrix])[0] * degree, what, f"{advice}. {_ADVICE}")


def _complexity(matrices: Iterable[Matrix]) -> tuple[int, int]:
    """About how many bits the longest entry has, and how deeply roots and functions are nested. 0 if rounded."""
    entries = [x for matrix in matrices for x in matrix.exact_parts()[: matrix.array.size]]
    sizes = [x.height_bits() if isinstance(x, fmpq) else bits(x) for x in entries]
    return max(sizes, default=0), max((generator.level for x in entries for generator in generators(x)), default=0)
