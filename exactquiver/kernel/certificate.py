"""The two rules of proof.

1. An equation holds if its left side less its right expands to a formula in which every term has a factor that is
   already known to be zero: the left side less the right of a hypothesis, or of a lemma that was checked before.
2. f(p, …) = f(q, …) holds if p = q, … hold by the first rule.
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
from exactquiver.kernel.signature import Signature, Value, table
from exactquiver.kernel.syntax import parse

FORMAT, VERSION = "exactquiver-certificate", 1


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
    if certificate.get("version") not in (VERSION, str(VERSION)):
        raise Error(f"this release checks certificates of version {VERSION}, not {certificate.get('version')!r}")
    table(certificate, "the certificate", ("format", "version", "statement", "proofs"), ("lemmas",))
    statement, lemmas = certificate["statement"], certificate.get("lemmas", [])
    signature = Signature(statement)
    facts = {}
    for name, text in table(statement["hypotheses"], "hypotheses").items():
        with _at(f"hypothesis {name!r}"):
            facts[name] = Value(signature.equation(text), frozenset([name]))
    if not isinstance(lemmas, list):
        raise Error("the lemmas must be a list")
    for lemma in lemmas:
        name = table(lemma, "a lemma", ("name", "equation", "proof"))["name"]
        if not isinstance(name, str) or name in facts:
            raise Error(f"a lemma needs a name of its own, not {name!r}")
        with _at(f"lemma {name!r}"):
            claim = signature.equation(lemma["equation"])
            facts[name] = Value(claim, _proved(signature, facts, claim, lemma["proof"]))
    places = {name: place for place, name in enumerate(facts)}
    if not table(statement["conclusions"], "conclusions"):
        raise Error("the statement has no conclusion")
    proofs, used = table(certificate["proofs"], "proofs", tuple(statement["conclusions"])), {}
    for name, text in statement["conclusions"].items():
        with _at(f"conclusion {name!r}"):
            needed = _proved(signature, facts, signature.equation(text), proofs[name])
            used[name] = tuple(sorted(needed, key=places.__getitem__))
    return Theorem(copy.deepcopy(statement), used)


def _proved(signature: Signature, facts: Mapping[str, Value], claim: Polynomial, proof: Any) -> frozenset[str]:
    """The hypotheses from which a proof shows `claim` to be zero."""
    if isinstance(proof, list):
        return _by_equal_arguments(signature, facts, claim, proof)
    if proof == "0" and not claim.terms:
        return frozenset()
    polynomial, zero_by = signature.value(parse(proof), facts)
    if zero_by is None:
        raise Error("a term of the proof has no hypothesis or lemma as a factor")
    if polynomial != claim:
        raise Error("the proof doesn't expand to the left side less the right")
    return zero_by


def _by_equal_arguments(
    signature: Signature, facts: Mapping[str, Value], claim: Polynomial, proofs: list[Any]
) -> frozenset[str]:
    names = claim.names()
    if len(names) == 2 and all(name in signature.calls for name in names):
        (f, left), (g, right) = (signature.calls[name] for name in names)
        shape = signature.functions[f][1]
        gap = signed_sum([(1, atom(names[0], shape)), (-1, atom(names[1], shape))])
        if f == g and claim == gap and len(proofs) == len(left) and all(isinstance(p, str) for p in proofs):
            gaps = [signed_sum([(1, p), (-1, q)]) for p, q in zip(left, right, strict=True)]
            return frozenset().union(*(_proved(signature, facts, *pair) for pair in zip(gaps, proofs, strict=True)))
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
