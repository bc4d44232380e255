"""The certificate checker. A proof for all widths is trusted only because these few lines accept it.

It uses the standard library alone. `algebra` expands products, `syntax` reads formulas and checks their shapes, and
`certificate` holds the two rules of proof.
"""

from exactquiver.kernel.certificate import FORMAT, VERSION, Theorem, check, read
from exactquiver.kernel.syntax import Signature
from exactquiver.kernel.algebra import Monomial
from exactquiver.kernel.algebra import Polynomial
from exactquiver.kernel.algebra import SCALAR
from exactquiver.kernel.algebra import Shape
from exactquiver.kernel.algebra import Word
from exactquiver.kernel.algebra import collect
from exactquiver.kernel.algebra import signed_sum
from exactquiver.kernel.algebra import transposed
from exactquiver.kernel.syntax import NAME
from exactquiver.kernel.syntax import table

__all__ = ["FORMAT", "VERSION", "Signature", "Theorem", "check", "read"]
