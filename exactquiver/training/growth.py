"""Exact weights usually grow by a factor with each step. A run that can't finish is refused as soon as that shows."""

from exactquiver import limits
from exactquiver.arithmetic import Matrix
from exactquiver.networks import Parameters

_ADVICE = 'Take fewer steps, or use to("mp", digits=100)'


class Growth:
    def __init__(self, start: Parameters, *data: Matrix) -> None:
        size, level = _complexity(start)
        self.sizes = [size]
        # Roots in the data reach the weights once, and nest no further.
        self.level = self.given = max(level, *(matrix.complexity()[1] for matrix in data))

    def watch(self, parameters: Parameters, remaining: int) -> None:
        if not self.sizes[0]:
            return
        size, level = _complexity(parameters)
        deeper = max(level - self.level, 2) if level > self.level else 0  # at least a root, and its abbreviation
        what = f"Levels of nested roots and functions after {remaining} more steps"
        limits.require("RADICALS", level + deeper * remaining, what, _ADVICE)
        self.sizes, self.level = [*self.sizes[-2:], size], max(level, self.level)
        first, middle, last = [0, *self.sizes][-3:]
        # Numbers that only gain some bits with each step, as in linear regression, don't meet this condition. Those
        # with nested roots are abbreviated when they grow long, so there it is the nesting that sets the limit.
        if level <= self.given and len(self.sizes) > 2 and last > 2000 and last - middle > 1.9 * (middle - first) > 0:
            ratio = min(last / middle, (last - middle) / (middle - first))
            foreseen = last * ratio ** min(remaining, 20)
            what = f"Bits that an exact weight would have after {remaining} more steps"
            limits.require("BITS", foreseen / 2, what, _ADVICE)


def _complexity(parameters: Parameters) -> tuple[int, int]:
    sizes, levels = zip(*(block.complexity() for block in parameters.weights.blocks.values()), strict=True)
    return max(sizes), max(levels)
