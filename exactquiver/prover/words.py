"""Polynomials with their words as strings, which Python searches, joins and hashes far faster than tuples."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from fractions import Fraction

from exactquiver.kernel import Letter, Polynomial, Shape, Word, monomial

Key = tuple[tuple[str, ...], str]
"""A monomial: its sorted 1×1 words, and its word with no 1×1 part."""
Number = int | Fraction
Sum = dict[Key, Number]
Rank = tuple[int, int, list[tuple[int, int]], str, tuple[str, ...]]


def quotient(a: Number, b: Number) -> Number:
    """a/b, as an int where it is whole, since most coefficients are and fractions are slow."""
    return a if b == 1 else -a if b == -1 else a // b if a % b == 0 else Fraction(a, b)


class Alphabet(dict[Key, Rank]):
    """A character for each letter. As a mapping, it gives each monomial's place in the order of the `weight`s."""

    def __init__(self, weight: Callable[[str], int], shapes: dict[str, Shape]) -> None:
        self.weight = weight
        self.letters: dict[str, Letter] = {}
        self.vectors = False  # whether a product of words can have a 1×1 part
        self._characters: dict[Letter, str] = {}
        self._flips: dict[int, int] = {}
        self._ranks: dict[str, tuple[int, int]] = {}
        self._weights: dict[str, int] = {}
        self._splits: dict[str, Key] = {}
        for name in sorted(shapes):
            self._add(name, *shapes[name])

    def __missing__(self, key: Key) -> Rank:
        numbers, core = key
        letters = "".join(numbers) + core
        ranks = sorted(map(self._ranks.__getitem__, letters), reverse=True)
        self[key] = rank = self.total_weight(letters), len(ranks), ranks, core, numbers
        return rank

    def total_weight(self, letters: str) -> int:
        return sum(map(self._weights.__getitem__, letters))

    def _add(self, name: str, rows: str, columns: str) -> None:
        code = len(self.letters)
        for flipped, letter in enumerate([Letter(name, False, rows, columns), Letter(name, True, columns, rows)]):
            character = chr(code + flipped)
            self.letters[character], self._characters[letter] = letter, character
            self._flips[code + flipped] = code + 1 - flipped
            self._weights[character] = self.weight(name)
            self._ranks[character] = self._weights[character], code
        self.vectors |= (rows == "1") != (columns == "1")

    def spelled(self, word: Word) -> str:
        for letter in word:
            if letter not in self._characters:
                self._add(letter.name, *(letter.rows, letter.columns)[:: -1 if letter.transposed else 1])
        return "".join(map(self._characters.__getitem__, word))

    def word(self, text: str) -> Word:
        return tuple(map(self.letters.__getitem__, text))

    def flipped(self, text: str) -> str:
        return text[::-1].translate(self._flips)

    def encoded(self, polynomial: Polynomial) -> Sum:
        terms: Sum = {}
        for (numbers, core), c in polynomial.terms.items():
            spelled = sorted(min(text, self.flipped(text)) for text in map(self.spelled, numbers))
            terms[tuple(spelled), self.spelled(core)] = c.numerator if c.denominator == 1 else c
        return terms

    def decoded(self, shape: Shape, terms: Sum) -> Polynomial:
        return Polynomial(shape, {monomial((), self.word("".join(s) + w)): Fraction(c) for (s, w), c in terms.items()})

    def split(self, text: str) -> Key:
        """The 1×1 parts of a word, and the rest."""
        if text not in self._splits:
            numbers, rest, start = [], "", 0
            for end, character in enumerate(text, 1):
                if self.letters[character].columns == "1":
                    part, start = text[start:end], end
                    if self.letters[part[0]].rows == "1":
                        numbers.append(min(part, self.flipped(part)))
                    else:
                        rest += part
            self._splits[text] = tuple(numbers), rest + text[start:]
        return self._splits[text]

    def written(self, words: Iterable[str]) -> list[str]:
        """The words that aren't empty, in the notation of certificates."""
        return ["*".join(a.name + "'" * a.transposed for a in self.word(text)) for text in words if text]
