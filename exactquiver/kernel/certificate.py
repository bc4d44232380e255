"""The three rules of proof.

1. An equation holds if its left side less its right expands to a formula in which every term has a factor that is
   already known to be zero: the left side less the right of a hypothesis, or of a lemma that was checked before.
   An inequality's formula may also have terms that their form shows to be semidefinite, and for > one is definite.
2. f(p, …) = f(q, …) holds if p = q, … hold by the first rule.
3. An instance of a fact in the table holds if its premises hold by the first rule.
"""

import copy
import json
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from os import PathLike
from typing import Any, NamedTuple

from exactquiver import limits
from exactquiver.errors import Error
from exactquiver.kernel.algebra import Polynomial, atom, signed_sum
from exactquiver.kernel.facts import instance
from exactquiver.kernel.signature import Signature, Value, table
from exactquiver.kernel.syntax import parse

FORMAT, VERSION = "exactquiver-certificate", 1
EXTENDED_VERSION = 2
"""The version that adds inequalities, known functions and the table of facts."""

_SUFFICIENT = {"=": ("=",), ">=": ("=", ">=", ">"), ">": (">",)}


class Theorem(NamedTuple):
    """A statement whose conclusions hold for real matrices of all sizes, and the hypotheses that each one needs."""

    statement: dict[str, Any]
    used: dict[str, tuple[str, ...]]


@contextmanager
def _at(place: str) -> Iterator[None]:
    try:
        yield
    except Error as error:
        raise type(error)(f"{place}: {error}") from None


def check(certificate: Any) -> Theorem:
    """The theorem that a certificate proves. Raises an `Error` that names the first step that fails.

    >>> statement = {"matrices": {"A": ["n", "m"]}, "hypotheses": {"h": "A'*A = I[m]"}}
    >>> statement["conclusions"] = {"goal": "A*A'*A = A"}
    >>> check({"format": FORMAT, "version": 1, "statement": statement, "proofs": {"goal": "A*{h}"}}).used
    {'goal': ('h',)}
    """
    if table(certificate, "a certificate").get("format") != FORMAT:
        raise Error(f'this is not a certificate, which has "format": "{FORMAT}". For networks, see compare')
    if certificate.get("version") not in (1, "1", 2, "2"):
        raise Error(f"this release checks certificates of version 1 or 2, not {certificate.get('version')!r}")
    table(certificate, "the certificate", ("format", "version", "statement", "proofs"), ("lemmas",))
    statement, lemmas = certificate["statement"], certificate.get("lemmas", [])
    signature = Signature(statement, int(certificate["version"]))
    facts = {}
    for name, text in table(statement["hypotheses"], "hypotheses").items():
        with _at(f"hypothesis {name!r}"):
            relation, gap = signature.relation(text)
            facts[name] = Value(gap, frozenset([name]), relation)
    if not isinstance(lemmas, list):
        raise Error("the lemmas must be a list")
    for lemma in lemmas:
        name = table(lemma, "a lemma", ("name", "equation", "proof"))["name"]
        if not isinstance(name, str) or name in facts:
            raise Error(f"a lemma needs a name of its own, not {name!r}")
        with _at(f"lemma {name!r}"):
            relation, gap = signature.relation(lemma["equation"])
            facts[name] = Value(gap, _proved(signature, facts, relation, gap, lemma["proof"]), relation)
    places = {name: place for place, name in enumerate(facts)}
    if not table(statement["conclusions"], "conclusions"):
        raise Error("the statement has no conclusion")
    proofs, used = table(certificate["proofs"], "proofs", tuple(statement["conclusions"])), {}
    for name, text in statement["conclusions"].items():
        with _at(f"conclusion {name!r}"):
            needed = _proved(signature, facts, *signature.relation(text), proofs[name])
            used[name] = tuple(sorted(needed, key=places.__getitem__))
    return Theorem(copy.deepcopy(statement), used)


def _proved(
    signature: Signature, facts: Mapping[str, Value], relation: str, claim: Polynomial, proof: Any
) -> frozenset[str]:
    """The hypotheses from which a proof shows that `claim` has this relation to zero."""
    if isinstance(proof, list) and relation == "=":
        return _by_equal_arguments(signature, facts, claim, proof)
    if isinstance(proof, dict) and signature.extended:
        return _by_table(signature, facts, relation, claim, proof)
    if proof == "0" and not claim.terms and relation != ">":
        return frozenset()
    value = signature.value(parse(proof), facts)
    if value.rests_on is None or value.relation not in _SUFFICIENT[relation]:
        if relation == "=":
            raise Error("a term of the proof has no hypothesis or lemma as a factor")
        raise Error(f"the form of the proof doesn't show that it is {relation} 0")
    if value.polynomial != claim:
        raise Error("the proof doesn't expand to the left side less the right")
    return value.rests_on


def _by_table(
    signature: Signature, facts: Mapping[str, Value], relation: str, claim: Polynomial, proof: dict[str, Any]
) -> frozenset[str]:
    table(proof, "a proof by a fact", ("fact", "with"), ("premises",))
    premises, conclusion = instance(signature, proof["fact"], proof["with"])
    if signature.relation(conclusion) != (relation, claim):
        raise Error(f"this instance of {proof['fact']} gives something else: {conclusion[:200]}")
    proofs = proof.get("premises", [])
    if not (isinstance(proofs, list) and len(proofs) == len(premises) and all(isinstance(p, str) for p in proofs)):
        raise Error(f"{proof['fact']} needs a formula that proves each of its {len(premises)} premises")
    pairs = zip(premises, proofs, strict=True)
    return frozenset().union(*(_proved(signature, facts, *signature.relation(text), p) for text, p in pairs))


def _by_equal_arguments(
    signature: Signature, facts: Mapping[str, Value], claim: Polynomial, proofs: list[Any]
) -> frozenset[str]:
    names = claim.names()
    if len(names) == 2 and all(name in signature.calls for name in names):
        (f, left), (g, right) = (signature.calls[name] for name in names)
        gap = signed_sum([(1, atom(names[0], claim.shape)), (-1, atom(names[1], claim.shape))])
        if f == g and claim == gap and len(proofs) == len(left) and all(isinstance(p, str) for p in proofs):
            gaps = [signed_sum([(1, p), (-1, q)]) for p, q in zip(left, right, strict=True)]
            return frozenset().union(
                *(_proved(signature, facts, "=", *pair) for pair in zip(gaps, proofs, strict=True))
            )
    raise Error("a list of proofs, one for each argument, proves only an equation f(…) = f(…)")


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found = {}
    for key, value in pairs:
        if key in found:
            raise Error(f"the key {key!r} is repeated")
        found[key] = value
    return found


def read(path: str | PathLike[str]) -> Any:
    """The contents of a certificate file, not yet checked."""
    try:
        with open(path, encoding="utf-8-sig") as file:
            text = file.read(limits.CERTIFICATE_LENGTH + 1)
        limits.require("CERTIFICATE_LENGTH", len(text), "Characters read from this certificate")
        return json.loads(text, object_pairs_hook=_without_repeats)
    except OSError as error:
        raise Error(f"the file can't be read: {error.strerror}") from None
    except (ValueError, RecursionError) as error:
        raise Error(f"the file is not JSON in UTF-8: {error}") from None
