"""Polynomials in real matrices of symbolic size and their transposes, in a normal form.

The only laws used are those of every size: products distribute and associate, (AB)ᵀ = BᵀAᵀ, and a 1×1 product is a
number, so it commutes with everything and is its own transpose.
"""

from collections.abc import Iterable
from fractions import Fraction
from typing import NamedTuple

from exactquiver.errors import Error

Shape = tuple[str, str]
SCALAR: Shape = ("1", "1")
_ONE = Fraction(1)


class Letter(NamedTuple):
    """A matrix or the value of a function, perhaps transposed. `rows` and `columns` are those after transposing."""

    name: str
    transposed: bool
    rows: str
    columns: str


Word = tuple[Letter, ...]
Monomial = tuple[tuple[Word, ...], Word]
"""Sorted 1×1 words, times a word with no 1×1 part. The empty word is an identity matrix."""


def transposed(word: Word) -> Word:
    return tuple(Letter(name, not flag, columns, rows) for name, flag, rows, columns in reversed(word))


def monomial(numbers: Iterable[Word], word: Word) -> Monomial:
    """Move each 1×1 part of a word to the numbers."""
    found, start = list(numbers), 0
    rest: Word = ()
    for end, letter in enumerate(word, 1):
        if letter.columns == "1":
            part, start = word[start:end], end
            if part[0].rows == "1":
                found.append(min(part, transposed(part)))
            else:
                rest += part
    return tuple(sorted(found)), rest + word[start:]


class Polynomial(NamedTuple):
    shape: Shape
    terms: dict[Monomial, Fraction]

    def transpose(self) -> "Polynomial":
        return collect(self.shape[::-1], (((s, transposed(w)), c) for (s, w), c in self.terms.items()))

    def times(self, other: "Polynomial") -> "Polynomial":
        if self.shape[1] == other.shape[0]:
            shape = self.shape[0], other.shape[1]
        elif SCALAR in (self.shape, other.shape):
            shape = other.shape if self.shape == SCALAR else self.shape
        else:
            raise Error(f"a {'×'.join(self.shape)} matrix can't multiply a {'×'.join(other.shape)} one")
        pairs = ((a, b) for a in self.terms.items() for b in other.terms.items())
        return collect(shape, ((monomial(s + t, v + w), _product(c, d)) for ((s, v), c), ((t, w), d) in pairs))

    def names(self) -> list[str]:
        """The letters' names, from the term with the largest coefficient down."""
        by_size = sorted(self.terms, key=self.terms.__getitem__, reverse=True)
        return [letter.name for numbers, rest in by_size for word in (*numbers, rest) for letter in word]

    def text(self) -> str:
        """A formula for this polynomial, which is the same for equal polynomials of one shape."""
        terms = []
        for (numbers, word), c in sorted(self.terms.items()):
            factors = [str(abs(c))] * (abs(c) != 1) + [_text(n) if len(n) == 1 else f"({_text(n)})" for n in numbers]
            factors += [_text(word)] if word else [f"I[{self.shape[0]}]"] * (self.shape != SCALAR)
            terms.append(("- " if c < 0 else "+ ") + ("*".join(factors) or "1"))
        return " ".join(terms).removeprefix("+ ") or "0"

    def shaped_text(self) -> str:
        """The same, but a zero matrix shows its shape."""
        return self.text() if self.terms or self.shape == SCALAR else f"0[{','.join(self.shape)}]"


def _product(c: Fraction, d: Fraction) -> Fraction:
    """Most factors are letters, and multiplying fractions is slow."""
    return c if d is _ONE else d if c is _ONE else c * d


def _text(word: Word) -> str:
    return "*".join(letter.name + "'" * letter.transposed for letter in word)


def collect(shape: Shape, terms: Iterable[tuple[Monomial, Fraction]]) -> Polynomial:
    total: dict[Monomial, Fraction] = {}
    for key, coefficient in terms:
        total[key] = total[key] + coefficient if key in total else coefficient
    return Polynomial(shape, {key: coefficient for key, coefficient in total.items() if coefficient})


def signed_sum(parts: list[tuple[int, Polynomial]]) -> Polynomial:
    shape = parts[0][1].shape
    for _, part in parts:
        if part.shape != shape:
            raise Error(f"a {'×'.join(shape)} matrix can't be added to or equal a {'×'.join(part.shape)} one")
    return collect(
        shape, ((key, c if sign == 1 else sign * c) for sign, part in parts for key, c in part.terms.items())
    )


def constant(value: Fraction, size: str = "1") -> Polynomial:
    """A multiple of an identity matrix."""
    return collect((size, size), [(((), ()), value)])


def atom(name: str, shape: Shape) -> Polynomial:
    return Polynomial(shape, {monomial((), (Letter(name, False, *shape),)): _ONE})
