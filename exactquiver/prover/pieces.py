"""Ways to take a polynomial apart, which suggest instances of the kernel's facts."""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction

from exactquiver.kernel import SCALAR, Polynomial, Shape, Word, collect, constant, monomial, signed_sum
from exactquiver.prover.rewriting import without

ONE = constant(Fraction(1))


def identity(size: str) -> Polynomial:
    return constant(Fraction(1), size)


def product(word: Word, size: str = "1") -> Polynomial:
    """A word as a polynomial. An empty one is the identity of this size."""
    return Polynomial((word[0].rows, word[-1].columns), {monomial((), word): Fraction(1)}) if word else identity(size)


def minus(p: Polynomial, q: Polynomial) -> Polynomial:
    return signed_sum([(1, p), (-1, q)])


def scaled(p: Polynomial, factor: Fraction | int) -> Polynomial:
    return collect(p.shape, ((key, c * factor) for key, c in p.terms.items()))


def is_square(p: Polynomial) -> bool:
    return p.shape[0] == p.shape[1]


def summands(p: Polynomial) -> list[Polynomial]:
    return [Polynomial(p.shape, {key: c}) for key, c in p.terms.items()]


def words(p: Polynomial) -> list[Word]:
    return [word for numbers, core in p.terms for word in (*numbers, core) if word]


def rotations(word: Word) -> list[Word]:
    return [word[k:] + word[:k] for k in range(len(word))]


def as_word(p: Polynomial) -> Word | None:
    """The word that a polynomial is, if it has no sum and no scalar factor."""
    if list(p.terms.values()) != [1]:
        return None
    ((numbers, core),) = p.terms
    return core if not numbers else numbers[0] if p.shape == SCALAR and len(numbers) == 1 else None


def first_term(p: Polynomial) -> tuple[Polynomial, Polynomial, Polynomial]:
    """A scalar c, a word A and the rest B, for which p = c·A + B. Zero is 1·0 + 0."""
    if not p.terms:
        return ONE, p, p
    ((numbers, core), c), *rest = p.terms.items()
    return Polynomial(SCALAR, {(numbers, ()): c}), product(core, p.shape[0]), Polynomial(p.shape, dict(rest))


def after(p: Polynomial, start: Word) -> Polynomial:
    """The terms that begin with a word, without it."""
    shape: Shape = start[-1].columns, p.shape[1]
    return Polynomial(shape, {(s, w[len(start) :]): c for (s, w), c in p.terms.items() if w[: len(start)] == start})


def left_factors(p: Polynomial) -> Iterator[tuple[Polynomial, Polynomial]]:
    """Each L and R with p = L·R, where L is a word that all the terms begin with."""
    core = next(iter(p.terms), ((), ()))[1]
    for end in range(1, len(core) + 1):
        rest = after(p, core[:end])
        if len(rest.terms) < len(p.terms):
            break
        yield product(core[:end]), rest


def scalar_factors(p: Polynomial) -> Iterator[tuple[Polynomial, Polynomial]]:
    """Each c and R with p = c·R, where c is a 1×1 word."""
    for number in dict.fromkeys(next(iter(p.terms), ((), ()))[0]):
        if all(number in s for s, _ in p.terms):
            terms = {(without(s, (number,)) or (), w): c for (s, w), c in p.terms.items()}
            yield product(number), Polynomial(p.shape, terms)


def inverse_pairs(p: Polynomial) -> Iterator[tuple[Polynomial, Polynomial, Fraction]]:
    """Square L and R, and a number k, with L·R - I = k·p. So AB - A - B gives A - I and B - I."""
    if not p.terms or not is_square(p):
        return
    candidates = list(scalar_factors(Polynomial(p.shape, {key: c for key, c in p.terms.items() if key != ((), ())})))
    candidates = candidates if p.shape == SCALAR else []
    (_, lead), leading = max(p.terms.items(), key=lambda term: len(term[0][1]))
    for cut in range(1, len(lead)):
        if lead[cut].rows == p.shape[0]:
            end = product(lead[cut:]).transpose()
            left = after(p.transpose(), next(iter(end.terms))[1]).transpose()
            candidates.append((scaled(left, 1 / leading), after(p, lead[:cut])))
    for left, right in candidates:
        gap = minus(left.times(right), p).terms
        if list(gap) == [((), ())]:
            yield left, scaled(right, 1 / gap[(), ()]), 1 / gap[(), ()]
