"""Users' forms in, verdicts out."""

from __future__ import annotations

from itertools import pairwise
from typing import TYPE_CHECKING, Any

import sympy as sp

from exactquiver import limits
from exactquiver.arithmetic import is_list
from exactquiver.errors import Error, Undecided
from exactquiver.expressions import brief
from exactquiver.polynomial.forms import read_forms
from exactquiver.polynomial.membership.algebraic import gives
from exactquiver.polynomial.membership.problem import Problem, padded
from exactquiver.polynomial.membership.reductions import decide
from exactquiver.quivers import Representation
from exactquiver.verdict import Verdict

if TYPE_CHECKING:
    from exactquiver.polynomial.architecture import Architecture


def in_manifold(arch: Architecture, forms: Any, variables: Any = None) -> Verdict:
    """Whether some real weights give these forms, one for each output, with rational coefficients.

    A yes has exact `witness["weights"]`, confirmed by expanding them, and the order of the inputs in
    `witness["variables"]`. A no has an obstruction.

    >>> from exactquiver.polynomial import Architecture
    >>> in_manifold(Architecture((2, 2, 1), degree=2), "x*y").witness["weights"].widths
    (2, 2, 1)
    >>> in_manifold(Architecture((2, 2, 1), degree=3), "x^2*y").status
    'refuted'
    """
    return _verdict(_read(arch, forms, variables), closure=False)


def in_variety(arch: Architecture, forms: Any, variables: Any = None) -> Verdict:
    """Whether these forms lie in the Zariski closure of the manifold. A yes has weights too, where some were found.

    >>> from exactquiver.polynomial import Architecture
    >>> in_variety(Architecture((2, 2, 1), degree=3), "x^2*y").status
    'proved'
    """
    return _verdict(_read(arch, forms, variables), closure=True)


def _read(arch: Architecture, forms: Any, variables: Any) -> Problem:
    given = list(forms) if is_list(forms) else [forms]
    inputs, outputs = arch.widths[0], arch.widths[-1]
    if len(given) != outputs:
        raise Error(f"{arch} needs a list with one form for each output, so {outputs}, not {len(given)}.")
    variables = _generators(given, inputs) if variables is None else variables
    read = read_forms(given, variables)
    names = read[0].variables
    if len(names) > inputs or (variables is not None and len(names) < inputs):
        raise Error(
            f"{arch} needs one variable for each input, so {inputs}, but there are {len(names)}: {brief(names)}. "
            "Every symbol counts as a variable: substitute a number for a parameter."
        )
    for form in read:
        if form.polynomial and form.degree != arch.total_degree:
            raise Error(
                f"{brief(form.expression)} has degree {form.degree}, but the outputs of {arch} have degree "
                f"{arch.total_degree}, the product of its layers' degrees."
            )
    if variables is None:
        order = _inputs([variable.name for variable in names], inputs)
        if order != [variable.name for variable in names]:
            read = read_forms(given, order)
    return Problem(arch, [form.polynomial for form in read], read[0].variables)


def _generators(forms: list[Any], inputs: int) -> tuple[sp.Expr, ...] | None:
    """The variables that the forms themselves list, if they are `sympy.Poly`s in the same ones, one for each input."""
    [listed, *others] = {form.gens if isinstance(form, sp.Poly) else () for form in forms}
    return listed if len(listed) == inputs and not others else None


def _inputs(names: list[str], count: int) -> list[str]:
    """The name of each input, from those that occur in the forms, in order of name."""
    limits.require("GENERATORS", count, "Variables of a form")
    numbered = [f"x{k}" for k in range(1, count + 1)]
    for usual in numbered, ["x", "y", "z", *numbered[3:]][:count], ["x0", *numbered[:-1]]:
        if set(names) <= set(usual):
            return usual
    # `Architecture.forms` calls the inputs x1, x2, …, so no other input may take one of those names.
    if len(names) == count and all(
        name == own or name not in numbered for name, own in zip(names, numbered, strict=True)
    ):
        return names
    raise Error(
        f"the names {brief(names)} don't say which of the {count} inputs each is. Give variables=, with a name for "
        "each input in order."
    )


def _verdict(problem: Problem, closure: bool) -> Verdict:
    arch = problem.arch
    try:
        holds, reason, witness, layers = decide(problem, closure)
        if layers:
            limits.require("WITNESS_WEIGHTS", arch.parameter_count, "Weights in a witness")
            shaped = [padded(layer, m, n) for layer, (n, m) in zip(layers, pairwise(arch.widths), strict=True)]
            weights = Representation.from_layers(shaped, bias=False)
            if not gives(weights.layers, arch.degrees, problem.forms):
                raise Undecided("weights were found, but expanding them did not confirm them.")
            witness = {"weights": weights, "variables": problem.variables}
    except Undecided as error:
        return Verdict("undecided", "instance", str(error))
    return Verdict("undecided" if holds is None else "proved" if holds else "refuted", "instance", reason, (), witness)
