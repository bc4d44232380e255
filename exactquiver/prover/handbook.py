"""Which instances of the kernel's facts about known functions are worth adding. A poor choice only loses a proof."""

from __future__ import annotations

from collections.abc import Iterator
from fractions import Fraction

from exactquiver.kernel import FACTS, SCALAR, Polynomial, Signature, Word, transposed
from exactquiver.prover import pieces
from exactquiver.prover.pieces import ONE, as_word, first_term, identity, is_square, minus, product, scaled
from exactquiver.prover.signs import Values

Instances = Iterator[tuple[str, Values]]


class Handbook:
    """Suggests instances that take apart a call, a word, or the product of two calls."""

    def __init__(self, signature: Signature) -> None:
        self.signature = signature

    def arguments(self, word: Word | None, function: str) -> list[Polynomial]:
        """The arguments, if a word is one value of this function. A transpose is passed on to those of a product."""
        name, found = self.signature.calls.get(word[0].name, ("", [])) if word and len(word) == 1 else ("", [])
        if not word or name != function:
            return []
        return [p.transpose() for p in found] if word[0].transposed and name != "diag" else found

    def of_call(self, function: str, arguments: list[Polynomial]) -> Instances:
        methods = {"tr": self._tr, "det": self._det, "exp": self._exp, "log": self._log, "diag": self._diag}
        if function in methods:
            yield from methods[function](*arguments)
        elif function in ("kron", "hadamard"):
            yield from (self._kron if function == "kron" else self._hadamard)(*arguments)

    def of_word(self, word: Word) -> Instances:
        for k, letter in enumerate(word):
            here, following, rest = word[k : k + 1], word[k + 1 : k + 2], word[k + 1 :]
            column = next((rest[:end] for end, a in enumerate(rest, 1) if a.columns == "1"), None)
            if letter.name.startswith("ones["):
                yield "ones_length", {"n": letter.columns if letter.transposed else letter.rows}
            if first := self.arguments(here, "kron"):
                if second := self.arguments(following, "kron"):
                    yield from self.of_pair("kron", first, second)
            elif first := self.arguments(here, "diag"):
                if second := self.arguments(following, "diag"):
                    yield from self.of_pair("diag", first, second)
                if column:
                    yield "diag_swap", {"u": first[0], "v": product(column)}
            elif (first := self.arguments(here, "hadamard")) and column:
                values: Values = {"A": first[0], "B": first[1]}
                if column[0].name.startswith("ones["):
                    yield "hadamard_rows", values
                elif word[0].rows != "1" and identity(letter.rows) not in first:
                    yield "hadamard_rows", values | {"A": f"({first[0].shaped_text()})*diag({product(column).text()})"}
                if k and word[0].rows == "1" and column == rest:
                    yield "hadamard_form", values | {"u": product(transposed(word[:k])), "v": product(column)}

    def of_pair(self, function: str, first: list[Polynomial], second: list[Polynomial]) -> Instances:
        if function == "kron":
            if all(p.shape[1] == q.shape[0] for p, q in zip(first, second, strict=True)):
                yield "kron_product", dict(zip("ABCD", first + second, strict=True))
        elif first[0].shape == second[0].shape:
            name = f"{function}_product"
            yield name, dict(zip(FACTS[name].shapes, first + second, strict=True))

    def of_blocks(self, blocks: list[Polynomial], inverses: list[Polynomial]) -> Instances:
        """Schur's formulas, with whichever of the `inverses` fit."""
        A, B, C, D = blocks
        for inverse in [identity(A.shape[0]), identity(D.shape[0]), *inverses]:
            if inverse.shape == A.shape:
                yield "block_upper", {"A": A, "X": inverse.times(B), "C": C, "D": D}
            if inverse.shape == D.shape:
                yield "block_lower", {"A": A, "B": B, "X": inverse.times(C), "D": D}

    def _tr(self, A: Polynomial) -> Instances:
        word = as_word(A) or ()
        if found := self.arguments(word, "diag"):
            yield "diag_trace", {"u": found[0]}
        if (found := self.arguments(word, "kron")) and all(map(is_square, found)):
            yield "kron_trace", {"A": found[0], "B": found[1]}
        for turn in pieces.rotations(word):
            yield from self.of_word(turn[:2])
            if found := self.arguments(turn[:1], "hadamard"):
                C = product(transposed(turn[1:]), turn[0].rows)
                yield "hadamard_trace", {"A": found[0], "B": found[1], "C": C}
                yield "hadamard_trace", {"A": found[1], "B": found[0], "C": C}

    def _det(self, M: Polynomial) -> Instances:
        n = M.shape[0]
        if n == "1" or not M.terms or identity(n) == M:
            yield ("det_number", {"a": M}) if n == "1" else ("det_identity" if M.terms else "det_zero", {"n": n})
            return
        yield "det_transpose", {"A": M}
        if (found := self.arguments(as_word(M), "kron")) and all(map(is_square, found)):
            yield "det_kron", {"A": found[0], "B": found[1]}
        c, word, rest = first_term(M)
        if word == identity(n) and not rest.terms and f"det_scale_{n}" in FACTS:
            yield f"det_scale_{n}", {"a": c}
        splits = [(a.times(identity(n)), b) for a, b in pieces.scalar_factors(M)]
        if not rest.terms:
            (number,) = c.terms.values()
            splits.append((scaled(identity(n), number), scaled(M, 1 / number)))
        for A, B in [*splits, *pieces.left_factors(M)]:
            if is_square(A) and identity(n) not in (A, B):
                yield "det_product", {"A": A, "B": B}
                break
        for A, B in pieces.left_factors(minus(M, identity(n))):
            yield "det_sylvester", {"A": A, "B": B}

    def _exp(self, a: Polynomial) -> Instances:
        terms = pieces.summands(a)
        if len(terms) != 1:
            yield ("exp_sum", {"a": terms[0], "b": minus(a, terms[0])}) if terms else ("exp_zero", {})
            return
        (c,) = a.terms.values()
        if c < 0 or c.denominator > 1:
            yield "exp_sum", {"a": a, "b": scaled(a, -1 if c < 0 else c.denominator // 2 if c.numerator == 1 else 0)}
        if c.numerator > 1:
            half = scaled(a, Fraction(c.numerator // 2, c.numerator))
            yield "exp_sum", {"a": half, "b": minus(a, half)}
        if found := self.arguments(as_word(a), "log"):
            yield "exp_log", {"a": found[0]}

    def _log(self, a: Polynomial) -> Instances:
        if a == ONE:
            yield "log_one", {}
        if found := self.arguments(as_word(a), "exp"):
            yield "log_exp", {"a": found[0]}
        if found := self.arguments(as_word(a), "det"):
            c, word, rest = first_term(found[0])
            if as_word(word) == () and not rest.terms:
                yield "det_scale_log", {"a": c, "n": word.shape[0]}
        yield from (("log_product", {"a": b, "b": c}) for b, c in pieces.scalar_factors(a) if c != ONE)

    def _diag(self, u: Polynomial) -> Instances:
        word, n = as_word(u), u.shape[0]
        if n == "1":
            yield "diag_number", {"a": u}
        elif not word:
            yield "diag_linear", dict(zip("cuv", first_term(u), strict=True))
        else:
            yield "diag_transpose", {"u": u}
            yield "diag_ones", {"n": n}
            yield "diag_swap", {"u": u, "v": f"ones[{n}]"}
            if found := self.arguments(word[:1], "diag"):
                yield "diag_product", {"u": found[0], "v": product(word[1:])}
            if found := self.arguments(word, "kron"):
                yield "kron_diag", {"u": found[0], "v": found[1]}

    def _kron(self, A: Polynomial, B: Polynomial) -> Instances:
        left, right = as_word(A), as_word(B)
        if SCALAR in (A.shape, B.shape):
            yield (
                ("kron_number_left", {"a": A, "B": B}) if A.shape == SCALAR else ("kron_number_right", {"a": B, "B": A})
            )
        elif left is None or right is None:
            name, split, other = ("kron_left", A, B) if left is None else ("kron_right", B, A)
            yield name, dict(zip("cABC", (*first_term(split), other), strict=True))
        else:
            yield "kron_transpose", {"A": A, "B": B}
            if not left and not right:
                yield "kron_identity", {"m": A.shape[0], "n": B.shape[0]}
            if A.text().startswith("ones[") and B.text().startswith("ones["):
                yield "kron_ones", {"m": A.shape[0], "n": B.shape[0]}
            if A.shape[1] == B.shape[0] == "1":
                yield "kron_outer", {"u": A, "v": B.transpose()}
            if found := self.arguments(left, "kron"):
                yield "kron_associative", {"A": found[0], "B": found[1], "C": B}

    def _hadamard(self, A: Polynomial, B: Polynomial) -> Instances:
        word, (m, n) = as_word(A), A.shape
        yield "hadamard_commutes", {"A": A, "B": B}
        if n == "1":
            yield "hadamard_outer", {"u": A, "v": ONE, "A": B}
        elif word is None:
            yield "hadamard_left", dict(zip("cABC", (*first_term(A), B), strict=True))
        elif as_word(B) is not None:
            yield "hadamard_transpose", {"A": A, "B": B}
            if not word:
                yield ("hadamard_unit", {"n": n}) if A == B else ("hadamard_identity", {"A": B})
            for cut in (k for k, a in enumerate(word, 1) if a.columns == "1"):
                yield "hadamard_outer", {"u": product(word[:cut]), "v": product(transposed(word[cut:])), "A": B}
            if found := self.arguments(word[:1], "diag"):
                yield "hadamard_diag", {"u": found[0], "v": f"ones[{n}]", "A": product(word[1:], m), "B": B}
                yield "diag_ones", {"n": n}
            if found := self.arguments(word, "hadamard"):
                yield "hadamard_associative", {"A": found[0], "B": found[1], "C": B}
            first, second = self.arguments(word, "kron"), self.arguments(as_word(B), "kron")
            if first and second and first[0].shape == second[0].shape:
                yield "hadamard_kron", dict(zip("ABCD", first + second, strict=True))
