"""The Coq text that a proof needs besides its own steps, and the kernel's facts as lemmas.

Definitions.v and Library.v are made of paragraphs, and a file gets only those that it uses. `Fact name.` in Library.v
starts the proof of a row of the kernel's table. Its statement is translated from the row, so the two can't differ.
"""

from __future__ import annotations

import re
from collections.abc import Iterable
from functools import cache
from importlib.resources import files
from itertools import groupby
from typing import Any

from exactquiver import kernel
from exactquiver.prover.export.terms import BOXED, FIELD, IN_A_FACT, Terms

_OPENING = f"""\
Module Library.
Import order.Order.TTheory GRing.Theory Num.Theory.
Section Field.
Context {{{FIELD} : rcfType}}.
"""
_CLOSING = "End Field.\nEnd Library.\nImport Library.\n"


def binders(variables: Iterable[tuple[str, str]]) -> list[str]:
    """Names with their types, as after `forall`."""
    return [f"({' '.join(name for name, _ in group)} : {kind})" for kind, group in groupby(variables, lambda v: v[1])]


class _Generic(Terms):
    """A fact's product of sizes is a variable with an equation, since an instance may have its factors in any order."""

    def product(self, name: str) -> str:
        return "_".join(map(self.size, name.split("*")))


class Fact:
    """A row of the kernel's table: its `statement` in Coq, and its `proof` there, or None if it has to be assumed."""

    def __init__(self, name: str) -> None:
        self.name, self._law = name, kernel.FACTS[name]
        self._trees = [*self._law.premises, self._law.conclusion]
        matrices = {matrix: list(shape) for matrix, shape in self._law.shapes.items()}
        terms = _Generic({"matrices": matrices, "hypotheses": {}, "conclusions": {}}, 2)
        variables = [(matrix, terms.type(shape)) for matrix, shape in terms.signature.matrices.items()]
        lines = [terms.written(terms.relation(tree)) for tree in self._trees]
        self._sizes = [size for size, text in terms.sizes.items() if text.isidentifier()]
        variables = [(terms.size(size), "nat") for size in self._sizes] + variables
        conditions = [
            f"({terms.size(n)} = {n.replace('*', ' * ')})%N" if "*" in n else f"(0 < {n})%N" for n in self._sizes
        ]
        self.statement = f"forall {' '.join(binders(variables))}, " * bool(variables) + " -> ".join(conditions + lines)
        names = [name for name, _ in variables] + [f"size_{terms.size(size)}" for size in self._sizes]
        script = _scripts().get(name)
        self.proof = script and "Proof. " + f"move=> {' '.join(names)}." * bool(names) + script

    def instance(self, terms: Terms, values: dict[str, Any]) -> tuple[list[str], list[kernel.Node]]:
        """The lemma's arguments up to its premises, and the trees of the premises and the conclusion."""
        formulas = {matrix: kernel.parse(values[matrix]) for matrix in self._law.shapes}
        found = {n: terms.signature.size(str(values[n])) for n in self._law.sizes}
        for matrix, pattern in self._law.shapes.items():
            found |= zip(pattern, terms.expanded(formulas[matrix]).polynomial.shape, strict=True)
        sizes = str.maketrans({n: BOXED if size == "1" else size for n, size in found.items() if n != "1"})
        matrices = {
            matrix: kernel.Node("brackets", ",".join(pattern).translate(sizes), (formulas[matrix],), 0)
            for matrix, pattern in self._law.shapes.items()
        }

        def filled(node: kernel.Node, parts: list[kernel.Node]) -> kernel.Node:
            if node.kind in ("identity", "ones", "zero"):
                return node._replace(label=node.label.translate(sizes), at=IN_A_FACT)
            return matrices[node.label] if node.kind == "name" else node._replace(parts=tuple(parts))

        def condition(size: str) -> str:
            if "*" not in size:
                return terms.positive(size.translate(sizes))
            product = " * ".join(terms.size(n.translate(sizes)) for n in size.split("*"))
            return f"(ltac:(multiplying) : ({terms.size(size.translate(sizes))} = {product})%N)"

        arguments = [f"{terms.size(size.translate(sizes))}%N" for size in self._sizes]
        arguments += [f"({terms.formula(tree).text})" for tree in matrices.values()]
        return arguments + list(map(condition, self._sizes)), [tree.fold(filled) for tree in self._trees]


@cache
def _text(name: str) -> str:
    return files(__package__).joinpath(name).read_text(encoding="utf-8")


def _paragraphs(name: str) -> list[str]:
    return _text(name).strip().split("\n\n")


@cache
def _scripts() -> dict[str, str]:
    found = (re.fullmatch(r"Fact (\w+)\.(.*)", paragraph, re.DOTALL) for paragraph in _paragraphs("Library.v"))
    return {match[1]: match[2] for match in found if match}


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", re.sub(r"\(\*.*?\*\)", "", text, flags=re.DOTALL)))


def _used(name: str, words: set[str]) -> list[str]:
    """The paragraphs of a file that define these words, or what those use in turn, which is added to `words`."""
    used: list[str] = []
    for paragraph in reversed(_paragraphs(name)):
        if words.intersection(re.findall(r"(?:Definition|Lemma|Ltac|Local Notation) (\w+)", paragraph)):
            used.insert(0, paragraph)
            words |= _words(paragraph)
    return used


def support(texts: Iterable[str]) -> tuple[str, str]:
    """For these statements and proofs, the definitions that go first, and the checker and lemmas that follow."""
    text = "\n".join(texts)
    facts = map(Fact, dict.fromkeys(re.findall(r"@Library\.fact_(\w+) ", text)))
    lemmas = [f"Lemma fact_{fact.name} : {fact.statement}.\n{fact.proof}" for fact in facts]
    words = _words("\n".join([text, *lemmas]))
    lemmas = _used("Library.v", words) + lemmas
    tactics = [lemma for lemma in lemmas if lemma.startswith("Ltac")]  # a section would forget them
    library = "\n\n".join([*tactics, _OPENING.rstrip(), *lemmas[len(tactics) :], _CLOSING]) if lemmas else ""
    return "".join(f"{part}\n" for part in _used("Definitions.v", words)), _text("Checker.v") + library
