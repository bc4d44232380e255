"""The text of an exported file: the statement, and a step of Coq's proof for each step of the certificate."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from exactquiver import kernel
from exactquiver.errors import Error
from exactquiver.kernel import SCALAR
from exactquiver.prover.export.library import Fact, binders, support
from exactquiver.prover.export.names import comment
from exactquiver.prover.export.terms import FIELD, Call, Relation, Terms, is_number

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

   {FIELD} is any numeric field (numFieldType) or real closed field (rcfType), such as the reals.
   'M[{FIELD}]_(n, m) is its n x m matrices, A *m B a product, c *: A a multiple, A^T the transpose, 1%:M the identity,
   A 0 0 the entry of a 1 x 1 matrix, and 2%:R the number 2. *)
Set Warnings "-notation-overridden,-ambiguous-paths".
From Coq Require Import BinPos BinNat Pnat Nnat.
From mathcomp Require Import ssreflect ssrfun ssrbool eqtype ssrnat seq path div fintype bigop.
From mathcomp Require Import ssralg ssrnum zmodp matrix.
Local Open Scope ring_scope.
(* A number above 100 is written `large 1234`. The lock only stops Coq from counting up to it. *)
Local Notation large n := (locked N.to_nat n%num)%:R.
"""
_UNKNOWN = """\
(* MathComp's algebra library has no exp or log. Here they are any functions with the properties that are assumed. *)
"""
_ASSUMED = "  (* The facts marked `assumed` are from the table of exactquiver. Coq doesn't prove them here. *)\n"


def coq_source(certificate: Any, trusts: Sequence[str], legend: Mapping[str, str]) -> str:
    """A Coq file that proves the statement of a certificate. Raises an `Error` if the kernel rejects it.

    `trusts` and `legend` are the verdict's. If it trusts anything, its certificate is only a part of its proof.
    """
    if not isinstance(certificate, dict) or certificate.get("format") != kernel.FORMAT:
        raise Error("only a certificate of a matrix identity can be written for Coq. Save this one as .json.")
    kernel.check(certificate)
    script = Script(certificate, legend)
    opening = _STEPS + "".join(comment(f"- {trust}") for trust in trusts) if trusts else _WHOLE
    definitions, library = support([script.statement, script.proof])
    parts = [opening, HEADER, definitions, script.statement, library, script.proof, "Print Assumptions certified.\n"]
    return "\n".join(filter(None, parts))


class Script:
    """The `statement` of a certificate in Coq, and its `proof`, which needs the checker and the library."""

    def __init__(self, certificate: dict[str, Any], legend: Mapping[str, str] | None = None) -> None:
        self._legend = legend or {}
        statement = certificate["statement"]
        self.terms = terms = Terms(statement, int(certificate["version"]))
        self._equations: list[str] = []
        self._steps: list[str] = []
        self._aliases: dict[str, None] = {}  # the calls and sizes that the checker has been told about
        self._forms: dict[int, str] = {}  # what each numbered relation says, in the checker's terms
        self._assumed: dict[str, Fact] = {}
        variables = [(terms.names[name], terms.type(shape)) for name, shape in terms.signature.matrices.items()]
        for name, (arguments, value) in terms.signature.functions.items():
            variables.append((terms.names[name], " -> ".join(map(terms.type, (*arguments, value)))))

        given = {name: self._state(text, name)[0] for name, text in statement["hypotheses"].items()}
        for lemma in certificate.get("lemmas", []):
            self._prove(lemma["equation"], lemma["proof"], lemma["name"])
        shown = {
            name: self._prove(text, certificate["proofs"][name]) for name, text in statement["conclusions"].items()
        }

        variables = [(size, "nat") for size in terms.size_variables()] + variables
        variables += [(function, f"{FIELD} -> {FIELD}") for function in sorted(terms.unknown)]
        self.statement = self._statement(statement, variables)
        self.proof = self._proof([name for name, _ in variables], list(given.values()), list(shown.values()))

    def _numbered(self, relation: Relation) -> int:
        number, (kind, left, right) = len(self._equations) + 1, relation
        self._equations.append(f"Definition equation{number} := Equal {left.data} {right.data}.")
        strict = str(kind == ">").lower()
        if relation.between_matrices():
            self._forms[number] = f"signed env {strict} {relation.gap().data}"
        else:
            self._forms[number] = f"{'holds env' if kind == '=' else f'exceeds env {strict}'} equation{number}"
        return number

    def _state(self, text: str, name: str | None) -> tuple[int, kernel.Node, Relation]:
        tree = kernel.parse(text, relation=True)
        relation = self.terms.relation(tree)
        number = self._numbered(relation)
        if name is not None:
            self.terms.know(name, tree, f"equation{number}", f"step{number}")
        return number, tree, relation

    def _prove(self, text: str, proof: str | list[str] | dict[str, Any], name: str | None = None) -> int:
        number, tree, relation = self._state(text, name)
        if isinstance(proof, str):
            return self._by_formula(number, relation, proof)
        if isinstance(proof, list):
            return self._by_expanding(number, self._by_congruence(tree, proof))
        step, conclusion = self._by_fact(proof)
        if relation.kind == "=":
            zero = f"(Known step{step})"
            boxed = conclusion.left.shape != SCALAR == relation.left.shape
            return self._by_expanding(number, f"(EntryZero {zero})" if boxed else zero)
        sign = f"step{step}" if conclusion.between_matrices() else f"(SignGiven step{step})"
        return self._by_sign(number, relation, sign)

    def _by_formula(self, number: int, relation: Relation, proof: str) -> int:
        term = self.terms.nil(relation.left.shape) if proof == "0" else self.terms.formula(kernel.parse(proof))
        term = term if relation.left.shape == SCALAR else term.matrix()
        if relation.kind == "=":
            return self._by_expanding(number, term.zero)
        return self._by_sign(number, relation, term.signed())

    def _by_congruence(self, tree: kernel.Node, proofs: list[str]) -> str:
        """Coq's proof that the gap of f(p, …) = f(q, …) is zero."""
        letters = self.terms.expanded(tree).polynomial.names()
        terms = [self.terms.formula(kernel.parse(proof)) for proof in proofs]
        if letters[0] not in self.terms.calls:  # a trace, which the checker expands
            return self.terms.trace(terms[0]).zero
        left, right = (next(iter(self.terms.calls[letter].values())) for letter in letters)
        zeros = [(t if p.shape == SCALAR else t.matrix()).zero for t, p in zip(terms, left.arguments, strict=True)]
        self._alias()
        zero = f"(Known step{self._by_equal_arguments(left, right, zeros)})"
        boxed = left.value.shape != SCALAR == self.terms.expanded(tree).polynomial.shape
        return f"(EntryZero {zero})" if boxed else zero

    def _by_fact(self, proof: dict[str, Any]) -> tuple[int, Relation]:
        """The number of a step that shows this instance of a fact, and its conclusion."""
        fact, terms = Fact(proof["fact"]), self.terms
        arguments, trees = fact.instance(terms, proof["with"])
        *premises, conclusion = map(terms.relation, trees)
        for premise, formula in zip(premises, proof.get("premises", []), strict=True):
            step = self._by_formula(self._numbered(premise), premise, formula)
            self._steps.append(f"assert (premise{step} : {terms.written(premise)}) by exact_no_check step{step}.")
            arguments.append(f"premise{step}")
        if fact.proof is None:
            self._assumed.setdefault(fact.name, fact)
            lemma = f"assumed{list(self._assumed).index(fact.name)}"
        else:
            lemma = f"@Library.fact_{fact.name} {FIELD}"
        return self._assert(self._numbered(conclusion), f"exact_no_check ({' '.join([lemma, *arguments])})"), conclusion

    def _assert(self, number: int, tactic: str) -> int:
        self._steps.append(f"assert (step{number} : {self._forms[number]}) by {tactic}.")
        return number

    def _by_expanding(self, number: int, zero: str) -> int:
        self._alias()
        return self._expanding(number, zero)

    def _expanding(self, number: int, zero: str) -> int:
        rule = f"rule (e := equation{number}) same{len(self._aliases)} {zero or '(NilZero _)'}"
        return self._assert(number, f"(refine ({rule} _); vm_compute; reflexivity)")

    def _by_sign(self, number: int, relation: Relation, sign: str) -> int:
        self._alias()
        rule = f"SignRule same{len(self._aliases)} {sign or '(SignZero (NilZero _))'} _"
        rule = rule if relation.between_matrices() else f"SignShown ({rule})"
        return self._assert(number, f"(refine ({rule}); vm_compute; reflexivity)")

    def _by_equal_arguments(self, left: Call, right: Call, zeros: list[str]) -> int:
        names = [f"argument{k}" for k in range(len(zeros))]
        typed = (f"({name} : {self.terms.type(p.shape)})" for name, p in zip(names, left.arguments, strict=True))
        proof = f"(erefl (fun {' '.join(typed)} => {left.function} {' '.join(names)}))"
        for p, q, zero in zip(left.arguments, right.arguments, zeros, strict=True):
            proof = f"(applied {proof} step{self._expanding(self._numbered(Relation('=', p, q)), zero)})"
        return self._assert(self._numbered(Relation("=", left.value, right.value)), f"exact_no_check {proof}")

    def _alias(self) -> None:
        """Identify the sizes and calls that are the same to the kernel. Inner calls were met first, and come first."""
        terms = self.terms
        for size, text in list(terms.sizes.items())[1:] if terms.signature.extended else []:
            if not text.isidentifier() and text not in self._aliases:
                first, *rest = size.split("*")
                number, factors = (first, rest) if is_number(first) else ("1", [first, *rest])
                table = f"({number}%num, [:: {'; '.join(terms.numbered([n]) for n in factors)}]%N)"
                product = " * ".join(map(terms.size, [number, *factors]))
                equal = "erefl" if is_number(first) else f"(ltac:(multiplying) : ({text} = {product})%N)"
                self._tell(text, f"factored (i := {terms.numbered([size])}%N) (f := {table})", equal)
        calls = [(call, next(iter(ways.values()))) for ways in terms.calls.values() for call in ways.values()]
        for call, first_call in sorted(calls, key=lambda pair: terms.values[pair[0].value.text][0]):
            if call is not first_call and call.value.text not in self._aliases:
                step = self._by_equal_arguments(call, first_call, [""] * len(call.arguments))
                self._tell(call.value.text, "aliased", f"step{step}")

    def _tell(self, text: str, lemma: str, proof: str) -> None:
        known = len(self._aliases)
        self._steps.append(f"pose proof ({lemma} same{known} {proof}) as same{known + 1}.")
        self._aliases[text] = None

    def _positive_sizes(self) -> dict[str, str]:
        """The names and texts of the hypotheses that the sizes of version 2 start at 1."""
        sizes = enumerate(self.terms.sizes.values()) if self.terms.signature.extended else []
        return {f"positive{k}": f"(0 < {size})%N" for k, size in sizes if size.isidentifier()}

    def _statement(self, statement: dict[str, Any], variables: list[tuple[str, str]]) -> str:
        given, shown = (
            [self._line(*pair) for pair in statement[part].items()] for part in ("hypotheses", "conclusions")
        )
        names = (*self.terms.names.items(), *self.terms.sizes.items())
        meanings = {new: self._legend.get(name, name) for name, new in names if new.isidentifier()}
        legend = "".join(comment(f"{new} stands for {meaning}") for new, meaning in meanings.items() if new != meaning)
        legend += _UNKNOWN * bool(self.terms.unknown)
        sizes = " -> ".join(self._positive_sizes().values())
        body = f"  {sizes} ->\n" * bool(sizes) + _ASSUMED * bool(self._assumed)
        assumed = [f"  (* assumed: {name} *) ({fact.statement})" for name, fact in self._assumed.items()]
        body += "".join(f"{line} ->\n" for line in assumed + given) + " /\\\n".join(shown)
        field = "rcfType" if self.terms.signature.extended else "numFieldType"
        quantified = "\n    ".join([f"({FIELD} : {field})", *binders(variables)])
        return f"{legend}Definition statement : Prop :=\n  forall {quantified},\n{body}.\n"

    def _line(self, name: str, text: str) -> str:
        """The kernel allows only letters, digits, _, . and - in the name, so it can't end the comment."""
        return f"  (* {name} *) {self.terms.written(self.terms.relation(kernel.parse(text, relation=True)))}"

    def _proof(self, variables: list[str], given: list[int], shown: list[int]) -> str:
        terms = self.terms
        values = [
            f"(Scalar ({text}))" if shape == SCALAR else f"(@Matrix {FIELD} sizes {terms.numbered(shape)} ({text}))"
            for text, (_, shape) in terms.values.items()
        ]
        goal = "".join(f"{self._forms[k]} -> " for k in given) + " /\\ ".join(self._forms[k] for k in shown)
        variables = [*variables, *self._positive_sizes(), *(f"assumed{k}" for k in range(len(self._assumed)))]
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
