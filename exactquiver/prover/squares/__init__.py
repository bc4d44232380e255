"""Proofs of inequalities by sums of squares. None of this is trusted: the kernel checks what it finds.

`lemmas` collects what is known to be non-negative, `goals` clears denominators and roots, `basis` chooses monomials,
`cone` sets up the equations for their Gram matrices, and `gram` solves them.
"""

from exactquiver.prover.squares.search import SquaresExhausted, contradiction, prove_by_squares
