"""The float64 arithmetic: matrices of doubles, with sums over samples recorded and replayed."""

from exactquiver.arithmetic.matrix import OverSamples
from exactquiver.arithmetic.rounded.doubles import Doubles
from exactquiver.arithmetic.rounded.replay import Replay


class Float64(Doubles):
    def in_blocks(self, function: OverSamples, width: int) -> OverSamples:
        return Replay(function, width)
