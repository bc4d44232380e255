"""The text of an exported file: the statement, and a step of Coq's proof for each step of the certificate."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from importlib.resources import files
from itertools import groupby
from typing import Any

from exactquiver import kernel
from exactquiver.errors import Error
from exactquiver.kernel import SCALAR
from exactquiver.prover.export.names import comment
from exactquiver.prover.export.terms import FIELD, Call, Term, Terms

_WHOLE = """\
(* A theorem about matrices of every size, from a certificate of exactquiver. Only `statement` has to be read: Coq
   checks the rest. *)
"""
_STEPS = """\
(* This file holds only the steps of a proof by exactquiver, and not the theorem itself. `statement` lists them side by
   side, each with matrices of its own. Coq checks each step here, but not that they fit together to give the theorem.
   To have Coq check the whole theorem, run `exactquiver verify --coq`.

   Beyond these steps, the verdict takes the following on trust. *)
"""
HEADER = f"""\
(* Run coqc on this file to check it. It needs MathComp's algebra library.

   {FIELD} is any numeric field, such as the reals. 'M[{FIELD}]_(n, m) is its n x m matrices, A *m B a product, c *: A a
   multiple, A^T the transpose, 1%:M the identity, A 0 0 the entry of a 1 x 1 matrix, and 2%:R the number 2. *)
Set Warnings "-notation-overridden,-ambiguous-paths".
From Coq Require Import BinPos BinNat Pnat Nnat.
From mathcomp Require Import ssreflect ssrfun ssrbool eqtype ssrnat seq path fintype bigop ssralg ssrnum zmodp matrix.
Local Open Scope ring_scope.
(* A number above 100 is written `large 1234`. The lock only stops Coq from counting up to it. *)
Local Notation large n := (locked N.to_nat n%num)%:R.
"""


def coq_source(certificate: Any, trusts: Sequence[str], legend: Mapping[str, str]) -> str:
    """A Coq file that proves the statement of a certificate. Raises an `Error` if the kernel rejects it.

    `trusts` and `legend` are the verdict's. If it trusts anything, its certificate is only a part of its proof.
    """
    if not isinstance(certificate, dict) or certificate.get("format") != kernel.FORMAT:
        raise Error("only a certificate of a matrix identity can be written for Coq. Save this one as .json.")
    kernel.check(certificate)
    script = Script(certificate, legend)
    opening = _STEPS + "".join(comment(f"- {trust}") for trust in trusts) if trusts else _WHOLE
    return "\n".join([opening, HEADER, script.statement, checker(), script.proof, "Print Assumptions certified.\n"])


def checker() -> str:
    return files(__package__).joinpath("Checker.v").read_text(encoding="utf-8")


class Script:
    """The `statement` of a certificate in Coq, and its `proof`, which needs the checker."""

    def __init__(self, certificate: dict[str, Any], legend: Mapping[str, str] | None = None) -> None:
        self._legend = legend or {}
        statement = certificate["statement"]
        self.terms = terms = Terms(statement)
        self._equations: list[str] = []
        self._steps: list[str] = []
        self._aliases: dict[str, None] = {}
        variables = [(terms.names[name], terms.type(shape)) for name, shape in terms.signature.matrices.items()]
        for name, (arguments, value) in terms.signature.functions.items():
            variables.append((terms.names[name], " -> ".join(map(terms.type, (*arguments, value)))))

        given = {name: self._state(text, name)[0] for name, text in statement["hypotheses"].items()}
        for lemma in certificate.get("lemmas", []):
            self._prove(lemma["equation"], lemma["proof"], lemma["name"])
        shown = {
            name: self._prove(text, certificate["proofs"][name]) for name, text in statement["conclusions"].items()
        }

        variables = [(size, "nat") for size in terms.sizes.values() if not size.isdigit()] + variables
        self.statement = self._statement(statement, variables)
        self.proof = self._proof([name for name, _ in variables], list(given.values()), list(shown.values()))

    def _equation(self, left: Term, right: Term) -> int:
        number = len(self._equations) + 1
        self._equations.append(f"Definition equation{number} := Equal {left.data} {right.data}.")
        return number

    def _state(self, text: str, name: str | None) -> tuple[int, kernel.Node]:
        tree = kernel.parse(text, relation=True)
        number = self._equation(*self.terms.sides(tree))
        if name is not None:
            self.terms.know(name, tree, f"equation{number}", f"step{number}")
        return number, tree

    def _prove(self, text: str, proof: str | list[str], name: str | None = None) -> int:
        number, tree = self._state(text, name)
        if isinstance(proof, list):
            letters = self.terms.expanded(tree).polynomial.names()
            left, right = (next(iter(self.terms.calls[letter].values())) for letter in letters)
            zeros = list(map(self._zero, proof))
            self._alias()
            zero = f"(Known step{self._by_equal_arguments(left, right, zeros)})"
        else:
            zero = self._zero(proof)
            self._alias()
        self._by_expanding(number, zero)
        return number

    def _zero(self, proof: str) -> str:
        return self.terms.formula(kernel.parse(proof)).zero

    def _assert(self, number: int, tactic: str) -> int:
        self._steps.append(f"assert (step{number} : holds env equation{number}) by {tactic}.")
        return number

    def _by_expanding(self, number: int, zero: str) -> int:
        rule = f"rule (e := equation{number}) same{len(self._aliases)} {zero or '(NilZero _)'}"
        return self._assert(number, f"(refine ({rule} _); vm_compute; reflexivity)")

    def _by_equal_arguments(self, left: Call, right: Call, zeros: list[str]) -> int:
        proof = f"(erefl {left.function})"
        for p, q, zero in zip(left.arguments, right.arguments, zeros, strict=True):
            proof = f"(applied {proof} step{self._by_expanding(self._equation(p, q), zero)})"
        return self._assert(self._equation(left.value, right.value), f"exact_no_check {proof}")

    def _alias(self) -> None:
        """Identify the calls that the kernel takes to be the same. Inner calls were met first, and come first."""
        calls = [(call, next(iter(ways.values()))) for ways in self.terms.calls.values() for call in ways.values()]
        for call, first in sorted(calls, key=lambda pair: self.terms.values[pair[0].value.text][0]):
            if call is not first and call.value.text not in self._aliases:
                number, known = self._by_equal_arguments(call, first, [""] * len(call.arguments)), len(self._aliases)
                self._steps.append(f"pose proof (aliased same{known} step{number}) as same{known + 1}.")
                self._aliases[call.value.text] = None

    def _statement(self, statement: dict[str, Any], variables: list[tuple[str, str]]) -> str:
        binders = [
            f"\n    ({' '.join(name for name, _ in group)} : {kind})"
            for kind, group in groupby(variables, lambda v: v[1])
        ]
        given, shown = (
            [self._line(*pair) for pair in statement[part].items()] for part in ("hypotheses", "conclusions")
        )
        names = (*self.terms.names.items(), *self.terms.sizes.items())
        meanings = {new: self._legend.get(name, name) for name, new in names}
        legend = "".join(comment(f"{new} stands for {meaning}") for new, meaning in meanings.items() if new != meaning)
        body = "".join(f"{line} ->\n" for line in given) + " /\\\n".join(shown)
        return (
            f"{legend}Definition statement : Prop :=\n  forall ({FIELD} : numFieldType){''.join(binders)},\n{body}.\n"
        )

    def _line(self, name: str, text: str) -> str:
        """The kernel allows only letters, digits, _, . and - in the name, so it can't end the comment."""
        left, right = self.terms.sides(kernel.parse(text, relation=True))
        # Where the left side is a constant, Coq can't tell its type.
        named = "(Name " in left.data
        kind = "" if named else f" :> {self.terms.type(left.shape)}"
        right_text = re.sub(r"^\(1%:M : \S+\)$", "1%:M", right.text)
        return f"  (* {name} *) {left.text} = {right_text}{kind}"

    def _proof(self, variables: list[str], given: list[int], shown: list[int]) -> str:
        terms = self.terms
        values = [
            f"(Scalar ({text}))" if shape == SCALAR else f"(@Matrix {FIELD} sizes {terms.numbered(shape)} ({text}))"
            for text, (_, shape) in terms.values.items()
        ]
        goal = "".join(f"holds env equation{k} -> " for k in given)
        goal += " /\\ ".join(f"holds env equation{k}" for k in shown)
        conjunction = "".join(f"(conj step{k} " for k in shown[:-1]) + f"step{shown[-1]}" + ")" * len(shown[1:])
        return "\n".join(
            [
                *(f"Definition {name} := {data}. Strategy expand [{name}]." for data, name in terms.numbers.items()),
                *self._equations,
                "\nTheorem certified : statement.\nProof.",
                f"intros {' '.join([FIELD, *variables])}.",
                f"pose sizes : seq nat := [:: {'; '.join(list(terms.sizes.values())[1:])}]%N.",
                f"pose env : tree (value {FIELD} sizes) := {_tree(values, 1, 1)}.",
                f"change_no_check ({goal}).",
                *([f"intros {' '.join(f'step{k}' for k in given)}."] if given else []),
                "pose proof (unaliased env) as same0.",
                *self._steps,
                f"exact_no_check {conjunction}.",
                "Qed.",
            ]
        )


def _tree(values: list[str], number: int, bit: int) -> str:
    """The values from this number on, whose highest bit is given, in the tree that `lookup` reads lowest bit first."""
    if number > len(values):
        return "Leaf"
    even, odd = (_tree(values, number + k * bit, 2 * bit) for k in (1, 2))
    return f"(Fork {values[number - 1]} {even} {odd})"
