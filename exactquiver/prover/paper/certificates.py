"""Certificates for the statements: found by the search, and believed only when the kernel accepts them."""

import copy
import json
from collections.abc import Iterable, Sequence
from functools import cache, partial
from typing import Any

from exactquiver import kernel
from exactquiver.errors import Undecided
from exactquiver.prover.paper.statements import STATEMENTS
from exactquiver.prover.search import find_certificate


@cache
def _checked(text: str) -> dict[str, Any]:
    statement = json.loads(text)
    certificate = find_certificate(statement)
    if certificate is None:
        raise Undecided(f"no certificate was found for {', '.join(statement['conclusions'])}.")
    if kernel.check(certificate).statement != json.loads(text):
        raise Undecided("the certificate that was found proves another statement.")
    return certificate


def certified(name: str) -> dict[str, Any]:
    """A certificate that the kernel has accepted, and that carries just the statement of this name.

    >>> certified("truncation")["statement"]["conclusions"]
    {'morphism_inc': 'T*inc_j = inc_i*R'}
    """
    return copy.deepcopy(_checked(json.dumps(STATEMENTS[name].formal())))


def _size(size: Any, k: int) -> Any:
    """A size, a shape or a list of shapes, with a number on each size but 1."""
    return [_size(part, k) for part in size] if isinstance(size, list) else size if size == "1" else f"{size}_{k}"


def _numbered(text: Any, matrices: Iterable[str], k: int) -> Any:
    """A formula or a proof, with a number on each matrix, function, size and fact."""

    def renamed(node: kernel.Node) -> str:
        if node.kind == "fact":
            return f"{k}.{node.label}"
        return _size(node.label, k) if node.kind == "identity" or node.label in matrices else node.label

    if isinstance(text, list):
        return [_numbered(part, matrices, k) for part in text]
    return kernel.parse(text, relation="=" in text).text(renamed)


def combined(certificates: Sequence[dict[str, Any]]) -> dict[str, Any]:
    """Several certificates as one. Each gets its own matrices and sizes, so that none restricts another."""
    if len(certificates) == 1:
        return certificates[0]
    whole: dict[str, dict[str, Any]] = {"matrices": {}, "functions": {}, "hypotheses": {}, "conclusions": {}}
    lemmas = []
    proofs: dict[str, Any] = {}
    for k, certificate in enumerate(certificates, start=1):
        statement = certificate["statement"]
        numbered = partial(_numbered, matrices={*statement["matrices"], *statement.get("functions", {})}, k=k)
        whole["matrices"] |= {numbered(name): _size(shape, k) for name, shape in statement["matrices"].items()}
        for name, shapes in statement.get("functions", {}).items():
            whole["functions"][numbered(name)] = {part: _size(shape, k) for part, shape in shapes.items()}
        for part in "hypotheses", "conclusions":
            whole[part] |= {f"{k}.{name}": numbered(text) for name, text in statement[part].items()}
        for lemma in certificate.get("lemmas", []):
            formulas = {part: numbered(lemma[part]) for part in ("equation", "proof")}
            lemmas.append({"name": f"{k}.{lemma['name']}", **formulas})
        proofs |= {f"{k}.{name}": numbered(proof) for name, proof in certificate["proofs"].items()}
    return {"format": kernel.FORMAT, "version": kernel.VERSION, "statement": whole, "lemmas": lemmas, "proofs": proofs}
