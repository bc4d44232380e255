"""Steps of proof as the search records them, and the certificate that they are written into."""

from __future__ import annotations

import copy
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from typing import Any, NamedTuple

from exactquiver import kernel
from exactquiver.kernel import Polynomial


class Term(NamedTuple):
    """A multiple of a formula, which `form` writes from the references to the `facts`, such as "{h}".

    `Term(2, (h,), "square(X, {})".format)` stands for 2·XᵀHX, where the fact h says that H ≥ 0.
    """

    coefficient: int | Fraction
    facts: tuple[Fact, ...]
    form: Callable[..., str] = str

    def scaled(self, factor: int | Fraction) -> Term:
        return Term(self.coefficient * factor, self.facts, self.form)

    def inside(self, template: str) -> Term:
        """This term put in the place of {} in a formula that is linear in it."""
        return Term(self.coefficient, self.facts, lambda *names: template.format(f"({self.form(*names)})"))


@dataclass(eq=False)
class Fact:
    """A polynomial with a `relation` to zero.

    It is a hypothesis with a `name`, or the sum of its `proof`, or f(p) - f(q) with proofs for the `arguments`. Or it
    is an instance of the row that it `cites` from the kernel's table, and `arguments` proves the premises.
    """

    polynomial: Polynomial
    name: str | None = None
    proof: list[Term] = field(default_factory=list)
    arguments: list[list[Term]] | None = None
    equation: str | None = None
    relation: str = "="
    cites: tuple[str, dict[str, str]] | None = None

    def needed(self) -> list[Fact]:
        """The facts from which this one follows in one step."""
        return [fact for terms in self.arguments or [self.proof] for term in terms for fact in term.facts]

    def hypotheses(self) -> set[str]:
        """The names of the hypotheses from which it follows."""
        seen, pending = {self}, [self]
        while pending:
            new = set(pending.pop().needed()) - seen
            seen |= new
            pending += new
        return {fact.name for fact in seen if fact.name is not None}


def certificate(statement: dict[str, Any], proofs: Mapping[str, list[Term]], version: int) -> dict[str, Any]:
    """The proofs of a statement's conclusions, after just the lemmas that they need. It is not yet checked."""
    writer = _Writer(statement)
    writer.derive([fact for terms in proofs.values() for term in terms for fact in term.facts])
    written = {name: writer.proof(terms) for name, terms in proofs.items()}
    header = {"format": kernel.FORMAT, "version": version}
    return header | {"statement": copy.deepcopy(statement), "lemmas": writer.lemmas, "proofs": written}


class _Writer:
    def __init__(self, statement: dict[str, Any]) -> None:
        self.taken = statement["hypotheses"]
        self.names: dict[Fact, str] = {}
        self.lemmas: list[dict[str, Any]] = []

    def derive(self, facts: list[Fact]) -> None:
        pending = facts[::-1]
        while pending:
            fact = pending[-1]
            needed = [other for other in fact.needed() if other not in self.names]
            if needed and fact not in self.names:
                pending += needed[::-1]
            elif pending.pop() not in self.names:
                self.names[fact] = fact.name if fact.name is not None else self.lemma(fact)

    def lemma(self, fact: Fact) -> str:
        name = f"step{len(self.lemmas) + 1}"
        while name in self.taken:
            name += "_"
        proof: Any = self.proof(fact.proof) if fact.arguments is None else list(map(self.proof, fact.arguments))
        if fact.cites:
            proof = {"fact": fact.cites[0], "with": fact.cites[1]} | ({"premises": proof} if proof else {})
        equation = fact.equation or f"{fact.polynomial.shaped_text()} {fact.relation} 0"
        self.lemmas.append({"name": name, "equation": equation, "proof": proof})
        return name

    def proof(self, terms: list[Term]) -> str:
        return " ".join(map(self.term, terms)).removeprefix("+ ") or "0"

    def term(self, term: Term) -> str:
        size = abs(term.coefficient)
        formula = term.form(*(f"{{{self.names[fact]}}}" for fact in term.facts))
        return ("- " if term.coefficient < 0 else "+ ") + f"{size}*" * (size != 1) + formula
