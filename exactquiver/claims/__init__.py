"""The catalogue of claims behind `exactquiver verify`, and the running of users' own.

A claim is a short function of the public interface under the `claim` decorator. To add one, write it in the module of
its topic and give it a place in `catalogue.SECTIONS`. A theorem for all widths is stated and proved in
`prover.paper`, and its claim has the `theorem` decorator.

In statements, corrections, labels and trusts, put each formula between dollar signs, in the notation of certificates
and of `str` on a SymPy polynomial (not LaTeX). The terminal and `--json` show it as typed, and `--report` typesets it.

    Q^-1*W, x**2, d^(L - 1)     products, and powers whose exponent is one word, signed or not, or is in parentheses
    alpha_i, d_0, d_(L - 1)     Greek letters by name, and subscripts; other words, such as dim and rank, stay upright
    W', I[n], |v|, sqrt(2)      a transpose, an identity matrix, a length, a root
    3x4, 1e-12, 1/2, RR, CC     a shape, numbers, and the fields (QQ and ZZ too)
    != <= >= -> <- ...          these signs; any other mathematical sign, such as ⊂, is typed as itself

>>> from exactquiver import claims
>>> result = claims.find("EX-H.2-GAP").run()
>>> result.verdict.status, result.corrected.verdict.status, result.as_expected
('refuted', 'proved', True)
"""

from exactquiver.claims.catalogue import CLAIMS, EXPERIMENTS, SECTIONS, find
from exactquiver.claims.documents import in_full
from exactquiver.claims.markup import plain, prose
from exactquiver.claims.reports import report, summary
from exactquiver.claims.running import Claim, Result, claim, collecting
from exactquiver.claims.users import failure
from exactquiver.claims.working import Figure, Step, Working

__all__ = [
    "CLAIMS",
    "EXPERIMENTS",
    "SECTIONS",
    "Claim",
    "Figure",
    "Result",
    "Step",
    "Working",
    "claim",
    "find",
    "plain",
]
