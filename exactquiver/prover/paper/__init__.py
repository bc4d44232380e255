"""The theorems of "Model compression via symmetries of the parameter space", for all widths and on every quiver.

`hypotheses` lists the equations that a step may assume, `statements` the steps, and `facts` what is trusted. `lemmas`,
`laws` and `theorems` put these together, by the rules in `derivation`. `certificates` has the kernel check the steps,
and `library` compares the definitions with what the library computes. The pages in proofs/ tell the same to a reader.
"""

from exactquiver.prover.paper.certificates import certified, combined
from exactquiver.prover.paper.derivation import Theorem
from exactquiver.prover.paper.statements import STATEMENTS, Statement
from exactquiver.prover.paper.theorems import THEOREMS, theorem

__all__ = ["STATEMENTS", "THEOREMS", "Statement", "Theorem", "certified", "combined", "theorem"]
