"""Questions in, verdicts out."""

from exactquiver.check.conservation import conserved
from exactquiver.check.descent import projected_descent
from exactquiver.check.equality import equal
from exactquiver.check.evidence import decide, or_undecided
from exactquiver.check.factorisation import decomposition
from exactquiver.check.functions import matching_of, same_function, stabiliser
from exactquiver.check.transport import lossless

__all__ = ["conserved", "decomposition", "equal", "lossless", "projected_descent", "same_function", "stabiliser"]
