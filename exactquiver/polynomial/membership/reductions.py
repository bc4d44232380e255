"""The choice of a method, after making the problem as small as it can be. Each step keeps both answers."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from functools import partial, reduce
from itertools import accumulate, groupby
from math import gcd, prod
from operator import mul
from typing import TYPE_CHECKING

import sympy as sp

from exactquiver.errors import Undecided
from exactquiver.exact import to_sympy
from exactquiver.polynomial.membership import quartics, shallow, variety
from exactquiver.polynomial.membership.obstructions import obstruction
from exactquiver.polynomial.membership.problem import (
    Answer,
    Problem,
    linear_rows,
    rational_matrix,
    yes,
)
from exactquiver.polynomial.spans import essential, independent

if TYPE_CHECKING:
    from exactquiver.polynomial.architecture import Architecture


def decide(problem: Problem, closure: bool) -> Answer:
    """Membership of the variety if `closure`, and otherwise of the manifold.

    Both are closed under linear maps of the inputs and of the outputs, singular ones too. So it is enough to keep a
    basis of the forms, and to set to zero all variables but those whose derivatives are a basis.
    """
    arch, forms, variables = problem
    outputs, shares = independent(forms)
    if not outputs:
        return yes("zero weights give the zero forms", *[[[0]]] * (len(arch.widths) - 1))
    restricted, inputs, directions = essential([forms[k] for k in outputs])
    unused = sorted(set(range(len(variables))).difference(inputs))
    least = type(arch)((len(inputs), *arch.widths[1:-1], len(outputs)), arch.degrees or 1)
    answer = _first_answer(Problem(least, restricted, tuple(variables[k] for k in inputs)), closure)
    if answer.layers:
        layers = list(answer.layers)
        layers[0] = layers[0] * rational_matrix(directions)
        layers[-1] = rational_matrix(shares).T * layers[-1]
        return answer._replace(layers=layers)
    if unused and answer.witness and answer.holds is not None:
        zero = tuple(variables[k] for k in unused) + answer.witness.get("set to zero", ())
        return answer._replace(witness=answer.witness | {"set to zero": zero})
    return answer


def _first_answer(problem: Problem, closure: bool) -> Answer:
    reason = f"no method here decides it for {problem.arch}, and no equation of low degree rules it out"
    for method in _methods(problem, closure):
        try:
            answer = method(problem)
        except Undecided as error:
            answer, reason = None, str(error)
        if answer:
            return answer
    return Answer(None, reason)


Method = Callable[[Problem], Answer | None]


def _methods(problem: Problem, closure: bool) -> Iterator[Method]:
    widths, degrees = problem.arch.widths, problem.arch.degrees
    is_shallow = len(degrees) == 1
    if problem.arch.total_degree == 1:
        yield _linear
        return
    if widths[0] == 1:
        yield _one_variable
    yield obstruction
    if copies := _copying_layers(problem.arch):
        yield partial(_without_layers, copies, closure)
        return
    if widths[-1] == 1 and 1 in widths[1:-1]:
        yield partial(_as_power, widths.index(1), closure)
        return
    constructions: list[Method] = shallow.methods(problem) if is_shallow else []
    constructions += [quartics.in_manifold] * (degrees == (2, 2) and (widths[0], widths[-1]) == (2, 1))
    yield from (_only(True, method) if closure else method for method in constructions)
    if widths[-1] == 1 and not is_shallow:
        yield _only(True, partial(_as_any_power, closure))
    if not is_shallow:
        yield _as_shallow
    if closure:
        yield from [_unobstructed_binary] * (is_shallow and widths[0] == 2)
        yield variety.by_filling
        yield from [shallow.by_complex_ranks] * is_shallow
    if not (is_shallow and widths[0] == 2):
        yield variety.by_equations if closure else _only(False, _outside_variety)


def _only(holds: bool, method: Method) -> Method:
    """The manifold lies in the variety, so a yes carries over in one direction and a no in the other."""
    return lambda problem: answer if (answer := method(problem)) and answer.holds is holds else None


def _outside_variety(problem: Problem) -> Answer | None:
    return variety.by_filling(problem) or variety.by_equations(problem)


def _unobstructed_binary(problem: Problem) -> Answer | None:
    """The roots of an apolar form are a limit of distinct points, and the span of their powers varies with them."""
    width = problem.arch.widths[1]
    if obstruction(problem):
        return None
    return Answer(
        True, f"the catalecticants have rank at most {width}, so the forms are limits of sums of {width} powers"
    )


def _linear(problem: Problem) -> Answer:
    widths, matrix = problem.arch.widths, linear_rows(problem.forms)
    if matrix.rows > min(widths):
        reason = f"the linear map has rank {matrix.rows}, but it passes through a layer of width {min(widths)}"
        return Answer(False, reason, {"invertible submatrix": sp.ImmutableMatrix(matrix)})
    reason = f"the linear map has rank {matrix.rows}, and no layer is narrower"
    return yes(reason, matrix, *[sp.eye(matrix.rows)] * (len(widths) - 2))


def _one_variable(problem: Problem) -> Answer:
    last = [[to_sympy(problem.forms[0].leading_coefficient())]]
    return yes("the forms are multiples of one power of a linear form", *[[[1]]] * len(problem.arch.degrees), last)


def _copying_layers(arch: Architecture) -> dict[int, bool]:
    """Layers of degree 1 that restrict nothing, each with whether it can copy the layer before it, or else the next.

    Of a run of such layers only the narrowest can matter, and only if it is narrower than both ends.
    """
    widths, copies = arch.widths, dict[int, bool]()
    for is_linear, group in groupby(range(1, len(widths) - 1), key=lambda k: arch.degrees[k - 1] == 1):
        if is_linear:
            run = list(group)
            narrowest = min([run[0] - 1, run[-1] + 1, *run], key=widths.__getitem__)
            copies |= {k: k > narrowest for k in run if k != narrowest}
    return copies


def _without_layers(copies: dict[int, bool], closure: bool, problem: Problem) -> Answer:
    arch = problem.arch
    widths = [width for k, width in enumerate(arch.widths) if k not in copies]
    degrees = [degree for k, degree in enumerate(arch.degrees, 1) if k not in copies]
    answer = decide(problem._replace(arch=type(problem.arch)(widths, degrees)), closure)
    if not (layers := list(answer.layers)):
        return answer
    for k, copies_earlier in copies.items():
        merged = layers[k - 1]
        layers[k - 1 : k] = [sp.eye(merged.cols), merged] if copies_earlier else [merged, sp.eye(merged.rows)]
    return answer._replace(layers=layers)


def _as_shallow(problem: Problem) -> Answer | None:
    """With identity matrices between its hidden layers, a network computes sums of powers of linear forms."""
    widths = problem.arch.widths
    flat = problem._replace(
        arch=type(problem.arch)((widths[0], min(widths[1:-1]), widths[-1]), problem.arch.total_degree)
    )
    answers = () if obstruction(flat) else (method(flat) for method in shallow.methods(flat))
    if not (answer := next(filter(None, answers), None)) or not answer.holds:
        return None
    first, last = answer.layers
    return yes(answer.reason, first, *[sp.eye(first.rows)] * (len(widths) - 3), last)


def _as_power(k: int, closure: bool, problem: Problem) -> Answer:
    """With one neuron in layer k, the output is a multiple of a power of what that neuron receives."""
    widths, degrees = problem.arch.widths, problem.arch.degrees
    exponent = prod(degrees[k - 1 :])
    scale, factors = problem.forms[0].factor_squarefree()
    for factor, power in factors:
        if power % exponent:
            reason = f"one neuron in layer {k} makes each factor's multiplicity a multiple of {exponent}, not {power}"
            return Answer(False, reason, {"factor": problem.shown(factor), "multiplicity": int(power)})
    root = reduce(mul, (factor ** (power // exponent) for factor, power in factors))
    answer = decide(
        Problem(type(problem.arch)((*widths[:k], 1), degrees[: k - 1] or 1), [root], problem.variables), closure
    )
    rest = [sp.eye(1)] * (len(degrees) - k) + [sp.Matrix([to_sympy(scale)])]
    return answer._replace(
        reason=f"the output is a multiple of g^{exponent}, and for g at a neuron in layer {k}: {answer.reason}",
        witness=answer.witness and answer.witness | {"g": problem.shown(root)},
        layers=answer.layers and [*answer.layers, *rest],
    )


def _as_any_power(closure: bool, problem: Problem) -> Answer | None:
    """A wide layer can use just one of its neurons."""
    degrees = problem.arch.degrees
    common = gcd(*(int(power) for _, power in problem.forms[0].factor_squarefree()[1]))
    exponents = enumerate(reversed(list(accumulate(reversed(degrees), mul))), 1)
    k = next((k for k, exponent in exponents if exponent > 1 and common % exponent == 0), None)
    return _as_power(k, closure, problem) if k else None
