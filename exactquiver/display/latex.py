"""Values as LaTeX that MathJax and KaTeX both render. Large ones are summarised."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from functools import singledispatch
from textwrap import wrap
from typing import Any

import sympy as sp

from exactquiver.display import blocks, text
from exactquiver.display.blocks import Ruled
from exactquiver.display.entries import Approximation, Summary, is_matrix, is_sequence
from exactquiver.display.formulas import matrix, name, scalar, words
from exactquiver.display.text import some
from exactquiver.expressions import counted
from exactquiver.networks import Activation, Network, Written
from exactquiver.polynomial import Architecture, Dimension, MinimalFilling, Rank
from exactquiver.quivers import BasisChange, Decomposition, Morphism, Quiver, Representation, Step, Steps, Vertex
from exactquiver.training import Gradient, Run
from exactquiver.verdict import Verdict

_BREAK = r" \\[6pt] &"
_LINE = 85  # characters that fit across a notebook


@singledispatch
def latex(value: Any) -> str:
    r"""LaTeX, without delimiters, for a number, expression, matrix, collection or value of this library.

    >>> print(latex(sp.Matrix([[sp.Rational(1, 2), sp.Symbol("w1_0_0")]])))
    \left[\begin{array}{cc}\frac{1}{2} & w_{1,0,0}\end{array}\right]
    """
    if is_matrix(value):
        return matrix(value)
    if isinstance(value, Mapping):
        return _commas(some(value, lambda key: f"{name(key)} = {latex(value[key])}", words))
    if is_sequence(value):
        return rf"\left({_commas(some(value, latex, words))}\right)"
    return scalar(value)


latex.register(Approximation | Summary, scalar)


def _commas(items: Iterable[str]) -> str:
    return r",\;".join(items)


def _lines(lines: Iterable[str]) -> str:
    return rf"\begin{{aligned}}&{_BREAK.join(lines)}\end{{aligned}}"


def _width(formula: str) -> int:
    """Roughly how many characters wide a formula with one matrix is."""
    rows = re.sub(r"\\(begin|end)\{array\}(\{[c|]*\})?|\[4pt\]", "", formula).split(r"\\")
    return 6 + max(len(re.sub(r"\\[a-zA-Z]+|[{}^_ ]", "", row)) + 2 * row.count("&") for row in rows)


def _flowed(formulas: Iterable[str], between: str = r" \qquad ") -> list[str]:
    """Formulas side by side, on as many lines as they need."""
    lines: list[list[str]] = []
    for formula in formulas:
        if not lines or sum(map(_width, [*lines[-1], formula])) > _LINE:
            lines.append([])
        lines[-1].append(formula)
    return [between.join(line) for line in lines]


def _at(letter: str, vertex: Vertex) -> str:
    return f"{letter}_{{{name(vertex)}}}"


def _ruled(ruled: Ruled) -> str:
    return matrix(*ruled.blocks, rows=ruled.rows, columns=ruled.columns)


def _layers(W: Representation, letter: str = "W") -> list[str]:
    quiver, reduced = W.quiver, W.reduced_dims

    def layer(i: Vertex) -> str:
        # On a chain a layer is [b | A], as in the paper. Elsewhere the order of the blocks needs saying.
        plain = isinstance(i, int) and quiver.incoming(i) in ((i - 1,), ("bias", i - 1))
        origin = "" if plain else r"\;\text{from }" + _commas(some(quiver.incoming(i), name, words))
        return f"{_at(letter, i)} = {_ruled(blocks.layer(W, i, reduced))}{origin}"

    return _flowed(some(quiver.targets, layer, words))


def _by_vertex(matrices: Mapping[Vertex, Any]) -> list[str]:
    return _flowed(some(matrices, lambda i: rf"\text{{at }}{name(i)}\colon\;{matrix(matrices[i])}", words))


def _shifts(shifts: Mapping[Vertex, Any], letter: str = "t") -> list[str]:
    return _flowed(some(shifts, lambda i: f"{_at(letter, i)} = {scalar(shifts[i])}", words))


def _assumed(conditions: tuple[Any, ...]) -> list[str]:
    def written(nonzero: Any) -> str:
        side, relation = blocks.comparison(nonzero)
        return f"{scalar(side)} {signs[relation]} 0"

    signs = {"≠": r"\neq", "≥": r"\geq", ">": ">"}
    shown = some(conditions, written, words)
    return [rf"\text{{{'and' if k else 'if'} }}{condition}" for k, condition in enumerate(shown)]


@latex.register
def _quiver(quiver: Quiver) -> str:
    edges = some(quiver.edges, lambda edge: rf"{name(edge[0])} \to {name(edge[1])}", words)
    return rf"\left\{{{_commas(edges)}\right\}}"


@latex.register
def _representation(W: Representation) -> str:
    return _lines([words(f"Representation: {text.summary(W)}"), *_layers(W)])


@latex.register
def _basis_change(G: BasisChange) -> str:
    return _lines(_by_vertex({vertex: pair[0] for vertex, pair in G.pairs.items()}) or [words("the identity")])


@latex.register
def _morphism(alpha: Morphism) -> str:
    return _lines(_by_vertex(alpha.maps))


@latex.register
def _written(written: Written) -> str:
    if written.rule is None:
        return words(written.title)
    rule = r" \mapsto ".join(map(scalar, written.rule))

    def defined(x: Any) -> str:
        if isinstance(x, Written):
            return rf"\colon {latex(x)}"
        return f" = {scalar(x) if isinstance(x, sp.Expr) else matrix(x)}"

    where = (scalar(letter) + defined(x) for letter, x in written.where)
    return r",\quad ".join([rule, *where]) + (rf"\quad{words(f'({written.name})')}" if written.name else "")


@latex.register
def _activation(activation: Activation) -> str:
    return latex(activation.written())


def _network_lines(net: Network) -> list[str]:
    activations, shifts, common = net.activations, blocks.shifts(net), text.common_activation(net)

    def shown(i: Vertex) -> str:
        return latex(activations[i].written(i in shifts))

    if common and len(shifts) in (0, len(activations)):
        lines = [rf"\rho\colon {shown(next(iter(activations)))}"]
    else:
        lines = some(activations, lambda i: rf"\rho_{{{name(i)}}}\colon {shown(i)}", words)
    return [words(f"Network: {text.summary(net.weights)}"), *_layers(net.weights), *lines, *_shifts(shifts)]


@latex.register
def _network(net: Network) -> str:
    return _lines(_network_lines(net))


def _factors(found: Mapping[str, Ruled], vertex: Vertex, zero: bool) -> list[str]:
    return _flowed(
        f"{_at(letter, vertex)} = {'0' if zero and letter == 'U' else _ruled(ruled)}" for letter, ruled in found.items()
    )


@latex.register
def _decomposition(d: Decomposition) -> str:
    def vertex(i: Vertex) -> str:
        return _BREAK.join(_factors(blocks.factors(d, i), i, blocks.vanishes(d, i)))

    conditions = blocks.conditions(d)
    assumed = [words("where none of .conditions is zero")] if conditions is None else _assumed(conditions)
    title = r"W = Q \cdot R + U" + words(f", with R of {text.summary(d.R)}")
    return _lines([title, *some(d.R.quiver.targets, vertex, words), *assumed])


def _worked(step: Step) -> str:
    d, i, found = step.decomposition, step.vertex, blocks.worked(step)
    sources, inc = d.W.quiver.incoming(i), r"\text{inc}"

    def isometry(j: Vertex) -> str:
        if j not in d.alpha:
            return "1" if j in d.W.quiver.bias else "I"
        rows, columns = d.alpha[j].shape
        return _at("Q", j) + rf"\,{_at(inc, j)}" * (columns < rows)

    moved = _commas(some(sources, isometry, words))
    moved = rf"\text{{diag}}({moved})" if len(sources) > 1 else moved
    V = f"{_at('V', i)} = {_at('W', i)}" + rf"\,{moved}" * any(j in d.alpha for j in sources)
    V += f" = {_ruled(found.pop('V'))}"
    if "Q" in found:
        V += rf" = {isometry(i)}\,{_at('R', i)}"
    else:
        V += f" = {_at('R', i)}"
        del found["R"]
    return _BREAK.join(
        [rf"\underline{{{words(text.step_title(step))}}}", V, *_factors(found, i, blocks.vanishes(d, i))]
    )


@latex.register
def _step(step: Step) -> str:
    return _lines([_worked(step)])


@latex.register
def _steps(steps: Steps) -> str:
    return _lines([r" \\[16pt] &".join(some(steps, _worked, words)) or words("no steps")])


@latex.register
def _gradient(gradient: Gradient) -> str:
    lines = [words(f"Gradient: {text.summary(gradient.weights)}"), rf"\text{{loss}} = {scalar(gradient.loss)}"]
    return _lines([*lines, *_layers(gradient.weights, r"\nabla W"), *_shifts(gradient.shifts, r"\nabla t")])


@latex.register
def _run(run: Run) -> str:
    losses = [words(f"loss after {counted(k, 'step')}: ") + scalar(loss) for k, loss in blocks.losses(run).items()]
    return _lines([words(text.run_title(run)), *losses, *_network_lines(run.network)])


@latex.register
def _verdict(verdict: Verdict) -> str:
    witness = verdict.witness or {}
    shown = some(witness, lambda key: words(f"{key}: ") + latex(witness[key]), words, text.MOST_WITNESSES)
    head = rf"\textbf{{{verdict.status}}}" + words(f" ({verdict.scope})")
    trusted = [line for trust in verdict.trusts for line in _prose(f"On trust: {trust}")]
    return _lines([head, *_assumed(verdict.conditions), *_prose(verdict.reason), *shown, *trusted])


def _prose(paragraph: str) -> list[str]:
    return list(map(words, wrap(paragraph, _LINE)))


@latex.register
def _architecture(architecture: Architecture) -> str:
    widths, degrees = architecture.widths, architecture.degrees
    layers = [rf"\rho_{{{r}}}\,W_{{{k}}}" for k, r in enumerate(degrees, 1)][::-1]
    layers = layers if len(layers) < 8 else [*layers[:2], r"\cdots", *layers[-2:]]
    network = r"\,".join([f"W_{{{len(widths) - 1}}}", *layers, "x"])
    space = rf"\text{{Sym}}_{{{scalar(sp.Integer(architecture.total_degree))}}}(\mathbb{{R}}^{{{widths[0]}}})"
    space += f"^{{{widths[-1]}}}" * (widths[-1] > 1)
    sizes = rf"\text{{ambient dimension }}{scalar(sp.Integer(architecture.ambient_dimension))}"
    sizes += words(f", expected {architecture.expected_dimension}")
    title = f"Architecture: widths {text.value_text(widths)}, {counted(architecture.parameter_count, 'weight')}"
    return _lines([words(title), rf"{network} \in {space}", sizes])


@latex.register
def _dimension(found: Dimension) -> str:
    return _lines(line for paragraph in text.value_text(found).splitlines() for line in _prose(paragraph.strip()))


@latex.register
def _minimal_filling(found: MinimalFilling) -> str:
    rows = [
        latex(widths) + words(f" minimal: {verdict.status}")
        for widths, verdict in zip(found, found.verdicts, strict=True)
    ]
    complete = words(f"complete: {found.complete.status}")
    return _lines([words(text.filling_title(found)), *some(rows, str, words, text.MOST_WITNESSES), complete])


def _power(term: tuple[sp.Expr, sp.Expr], degree: int) -> str:
    """A term of a sum of powers, after its sign."""
    factor, linear = term
    sign, size = ("-", -factor) if factor.could_extract_minus_sign() else ("+", factor)
    written = "" if size == 1 else rf"\left({scalar(size)}\right)" if size.is_Add else scalar(size)
    base = f"{{{scalar(linear)}}}" if linear.is_Symbol else rf"\left({scalar(linear)}\right)"
    return f"{sign} {written} {base}" + f"^{{{degree}}}" * (degree > 1)


@latex.register
def _rank(rank: Rank) -> str:
    head = _prose(text.sentence(rank.verdict.reason))
    if any(part.has(sp.CRootOf) for term in rank.terms for part in term):
        # Summed over the roots of a polynomial, the terms are far shorter than one by one.
        return _lines(
            [
                *head,
                rf"{scalar(rank.form)}\text{{ is the sum of}}",
                *(row for line in some(rank.lines, str) for row in _prose(line)),
            ]
        )
    first, *rest = some(rank.terms, lambda term: _power(term, rank.degree), words) or ["0"]
    rows = _flowed([scalar(rank.form), f"= {first.removeprefix('+')}", *rest], " ")
    return _lines([*head, rf"{_BREAK}\quad ".join(rows)])


value_latex = latex
