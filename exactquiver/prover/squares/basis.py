"""Which monomials are worth squaring.

They start as the pieces of the goal, and grow by a letter at a time. Dimensional analysis then discards most: where the
statement is homogeneous, a square must have the goal's degree, and where it is even in some letters, monomials of
unlike parity needn't share a square.
"""

from __future__ import annotations

import random
from collections.abc import Iterable, Iterator
from itertools import chain

import flint

from exactquiver.kernel import Monomial, Polynomial, Shape, Word, transposed
from exactquiver.prover.squares.ledger import Ledger

Numbers = tuple[Word, ...]


class Grading:
    """A degree and a parity for each letter, as fine as the `equations` and the `signed` polynomials allow."""

    def __init__(self, ledger: Ledger, equations: list[Polynomial], signed: list[Polynomial]) -> None:
        self.ledger = ledger
        names = sorted({name for p in equations + signed for key in p.terms for name in ledger.letters(key)})
        ledger.spend(len(names) * sum(len(p.terms) for p in equations + signed) // 4)

        def counts(p: Polynomial) -> list[list[int]]:
            return [[ledger.letters(key).count(name) for name in names] for key in p.terms]

        gaps = [
            [a - b for a, b in zip(row, rows[0], strict=True)]
            for rows in map(counts, equations + signed)
            for row in rows
        ]
        evens = gaps + [row for p in signed for row in counts(p)]
        self.degrees: dict[str, int] = {}
        self.parities: dict[str, int] = {}
        if names:
            # One random combination of the gradings tells apart all that they do.
            chance, (null, rank) = random.Random(0), flint.fmpz_mat(gaps).nullspace()
            mix = [chance.getrandbits(40) for _ in range(rank)]
            self.degrees = {name: sum(c * int(null[i, k]) for k, c in enumerate(mix)) for i, name in enumerate(names)}
            signs, rank = flint.nmod_mat(evens, 2).nullspace()
            self.parities = {name: sum(int(signs[i, k]) << k for k in range(rank)) for i, name in enumerate(names)}

    def degree(self, key: Monomial) -> int:
        return sum(self.degrees.get(name, 0) for name in self.ledger.letters(key))

    def parity(self, key: Monomial) -> int:
        total = 0
        for name in self.ledger.letters(key):
            total ^= self.parities.get(name, 0)
        return total


class Pool:
    """Words, and products of numbers, of at most `length` letters. Those of the `goals` grow by `growth` letters."""

    def __init__(self, ledger: Ledger, goals: list[Polynomial], others: list[Polynomial], growth: int, length: int):
        self.ledger, self.length = ledger, length
        keys = [key for p in goals for key in p.terms]
        every = keys + [key for p in others for key in p.terms]
        words = {w: None for key in (every if growth else keys) for w in self._subwords(key)}
        numbers = {part: None for s, _ in keys for part in self._divisors(s)} | {(): None}
        letters = [w for w in words if len(w) == 1]
        atoms = dict.fromkeys(n for s, _ in every for n in s)
        for _ in range(growth):
            ledger.spend(len(words) * len(letters) + len(numbers) * len(atoms))
            longer = [
                w + a for w in words if ledger.length(((), w)) <= length for a in letters if w[-1].columns == a[0].rows
            ]
            words |= {v: None for w in longer if self._fits(w) for v in (w, transposed(w))}
            products = (tuple(sorted((*s, n))) for s in numbers for n in atoms)
            numbers |= {s: None for s in products if ledger.length((s, ())) <= length}
        self.numbers: list[Numbers] = list(numbers)
        self.sizes = list(dict.fromkeys(["1", *(a[0].rows for a in letters), *(p.shape[0] for p in goals + others)]))
        self.words: dict[Shape, list[Word]] = {(n, n): [()] for n in self.sizes}
        for word in words:
            self.words.setdefault((word[0].rows, word[-1].columns), []).append(word)

    def _subwords(self, key: Monomial) -> Iterator[Word]:
        loops = [self.ledger.loop(number) for number in key[0]]
        for word, size in chain([(key[1], len(key[1]))], ((w + w, len(w)) for w in loops)):
            self.ledger.spend(size * size)
            for start in range(size):
                for end in range(start + 1, min(start + size, len(word)) + 1):
                    if self._fits(part := word[start:end]):
                        yield from (part, transposed(part))

    def _fits(self, word: Word) -> bool:
        """Whether a word is short enough, and has no 1×1 part."""
        sizes = [word[0].rows, *(letter.columns for letter in word)]
        return sizes.count("1") < 2 and self.ledger.length(((), word)) <= self.length

    def _divisors(self, numbers: Numbers) -> Iterable[Numbers]:
        found: dict[Numbers, None] = {(): None}
        for number in numbers:
            self.ledger.spend(len(found))
            found |= {(*s, number): None for s in found if self.ledger.length(((*s, number), ())) <= self.length}
        return found
