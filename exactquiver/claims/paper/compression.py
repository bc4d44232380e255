"""Lossless compression: Theorem 4.3, its examples, and its form on any quiver."""

import sympy as sp

import exactquiver as eq
from exactquiver.claims import oracles
from exactquiver.claims.architectures import EXPANDED, SKIP, Architecture, branches, chain, skip
from exactquiver.claims.running import claim, theorem
from exactquiver.claims.working import Working


def cross_check_decompose(work: Working, symbolic: Architecture, deficient: Architecture) -> None:
    """Run the real algorithm, on generic weights and on weights where QR meets dependent columns."""
    for label, W in (
        (f"{symbolic} with symbolic weights", symbolic.symbolic()),
        (f"{deficient} with layers of rank one", deficient.rank_one()),
        (f"{deficient} with zero first columns", deficient.zero_column()),
    ):
        d = eq.decompose(W)
        verdicts = [eq.check.decomposition(W, d), eq.check.same_function(W, d.R)]
        work.cross_check(f"decompose {label}", eq.Verdict.all(verdicts))


@theorem("thm-4.3")
def theorem_4_3(work: Working) -> None:
    for architecture in EXPANDED:
        work.cross_check(f"all weights of {architecture}, entry by entry", eq.check.lossless(architecture.zeros()))
    cross_check_decompose(work, symbolic=chain(1, 3, 1), deficient=chain(1, 6, 7, 1))
    oracles.compression(work)


@theorem("conj-G.17")
def conjecture_g17(work: Working) -> None:
    cross_check_decompose(work, symbolic=skip(1, 3, 1, 1), deficient=SKIP)
    cross_check_decompose(work, symbolic=branches(3, 1, 1), deficient=branches(3, 5, 7))
    oracles.compression_on_any_quiver(work)


def _check_sizes(work: Working, W: eq.Representation, widths: tuple[int, ...], counts: tuple[int, int]) -> None:
    R = eq.decompose(W).R
    work.equal("The widths of $R$", sp.Matrix([R.widths]), sp.Matrix([widths]))
    work.equal("Parameters in $W$", W.parameter_count, counts[0])
    work.equal("Parameters in $R$", R.parameter_count, counts[1])
    work.check("$R$ has the function of $W$, for random rational $W$", eq.check.same_function(W, R))


@claim("ex-4.5", "Widths (1,8,16,8,1) compress to (1,2,3,4,1), and 305 parameters to 34.")
def example_4_5(work: Working) -> None:
    _check_sizes(work, eq.examples.example_4_5().weights, widths=(1, 2, 3, 4, 1), counts=(305, 34))


@claim("fig-3", "With no biases, widths (1,4,4,1) compress to (1,1,1,1), and 24 parameters to 3.")
def figure_3(work: Working) -> None:
    _check_sizes(work, eq.examples.figure_3().weights, widths=(1, 1, 1, 1), counts=(24, 3))
