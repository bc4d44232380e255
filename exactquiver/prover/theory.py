"""The consequences of a statement's hypotheses under all the rules of version 2."""

from __future__ import annotations

from collections.abc import Hashable, Iterable, Iterator
from itertools import islice
from itertools import product as pairs

from exactquiver.kernel import SCALAR, Polynomial, transposed
from exactquiver.prover import pieces
from exactquiver.prover.completion import Completion
from exactquiver.prover.handbook import Handbook, Instances
from exactquiver.prover.pieces import is_square, minus, product
from exactquiver.prover.reals import Reals
from exactquiver.prover.signs import Signs
from exactquiver.prover.steps import Fact, Term

_PAIRINGS = 3  # Penrose's equations need three factors, and each further round multiplies the number of calls
_READINGS = 24  # equations that are examined in a turn, so that most of the budget is left for completion
_PATIENCE = 4  # turns after which the costlier rules are tried, even though the cheap ones still find something


class Theory:
    """Feeds a `completion` with traces of its rules, instances of the kernel's facts, and what real entries imply.

    `completion.reduce(p)` gives a remainder and the proof's terms, `signs.sign(p)` a plain inequality, and
    `signs.cite` an instance. All raise `Exhausted` when the completion's budget is spent.
    """

    def __init__(self, completion: Completion, hypotheses: list[Fact]) -> None:
        self.completion, self.signature, self.hypotheses = completion, completion.signature, hypotheses
        self.equations = [fact for fact in hypotheses if fact.relation == "="]
        self.signs, self.handbook = Signs(completion, hypotheses), Handbook(self.signature)
        self.reals = Reals(self.signs)
        self.stated = dict(self.signature.calls)
        self.turn = self.pairings = 0
        self._seen: set[Hashable] = set()
        self._replaced: set[str] = set()
        self._unproved: list[tuple[str, dict[str, Polynomial | str]]] = []
        for fact in self.signs.known:
            if fact.polynomial.shape != SCALAR:
                self._add([self.signs.cite("symmetric", {"A": fact.polynomial}, [[Term(1, (fact,))]])])

    def advance(self, goals: list[Polynomial]) -> bool:
        """Take a turn, with an eye on polynomials that are to be reduced. False if there is nothing left to try."""
        self.turn += 1
        grew = self._elaborate(goals)
        moved = sum(self.completion.advance() for _ in range(1 if grew else 2 * self.turn)) > 0
        if not grew or self.turn % _PATIENCE == 0:
            calls = len(self.signature.calls)
            grew |= self._speculate(goals) or len(self.signature.calls) > calls
        return grew or moved

    def _is_new(self, key: Hashable) -> bool:
        new = key not in self._seen
        self._seen.add(key)
        return new

    def _add(self, facts: Iterable[Fact | None]) -> bool:
        """Propose the equations that the rules don't already show."""
        added = False
        for fact in facts:
            if fact and self.signs.zero(fact.polynomial) is None and self._is_new(fact.polynomial.text()):
                self.completion.propose(fact)
                added = True
        return added

    def _cited(self, instances: Instances) -> Iterator[Fact | None]:
        for name, values in instances:
            if self._is_new((name, *(v if isinstance(v, str) else v.shaped_text() for v in values.values()))):
                if not (fact := self.signs.cite(name, values)):
                    self._unproved.append((name, values))
                yield fact

    def _elaborate(self, goals: list[Polynomial]) -> bool:
        """Add what simplifies the calls and words that have appeared."""
        calls, facts = dict(self.signature.calls), list[Fact | None]()
        polynomials = [self.completion.reduce(goal)[0] for goal in goals]
        if self.turn == 1:
            polynomials += goals + [fact.polynomial for fact in self.equations]
        for name, (function, arguments) in calls.items():
            # Some instances fill a place with diag(ones), which is rewritten to I, so their calls need no closer look.
            if self._is_new(("call", name)) and (name in self.stated or "diag(ones[" not in name[1:]):
                polynomials += arguments
                facts += self._cited(self.handbook.of_call(function, arguments))
            if function == "tr":
                facts += self.traces(arguments[0])
            elif function not in self.signature.functions and name not in self._replaced:
                facts.append(self._with_reduced_arguments(name))
        return self._add([*facts, *self._of_words(polynomials)]) or len(self.signature.calls) > len(calls)

    def _of_words(self, polynomials: list[Polynomial]) -> Iterator[Fact | None]:
        for word in (word for p in polynomials for word in pieces.words(p) if self._is_new(word)):
            for reading in word, transposed(word):
                yield from self._cited(self.handbook.of_word(reading))

    def _with_reduced_arguments(self, name: str) -> Fact | None:
        function, arguments = self.signature.calls[name]
        reduced = [self.completion.reduce(p) for p in arguments]
        self.completion.spend(5)
        if not any(proof for _, proof in reduced):
            return None
        self._replaced.add(name)
        gap = minus(self.signature.call(function, arguments), self.signature.call(function, [p for p, _ in reduced]))
        return Fact(gap, arguments=[proof for _, proof in reduced])

    def traces(self, argument: Polynomial) -> Iterator[Fact]:
        """The trace of each multiple of a rule whose lead occurs in a rotation of a word or of its transpose."""
        alphabet, rules = self.completion.alphabet, self.completion.rules
        spelled = alphabet.spelled(pieces.as_word(argument) or ())
        self.completion.spend(2 + len(rules) // 16)
        for word in spelled, alphabet.flipped(spelled):
            twice = word + word
            for lead in [lead for lead in rules if lead in twice and 0 < len(lead) <= len(word)]:
                starts = [k for k in range(len(word)) if twice.startswith(lead, k)]
                for rule, rest in pairs(rules[lead], (twice[k + len(lead) : k + len(word)] for k in starts)):
                    if self._is_new((rule.fact, rule.transposed, rest)):
                        yield self._trace(rule.fact, rule.transposed, product(alphabet.word(rest), rule.shape[0]))

    def _trace(self, fact: Fact, flipped: bool, factor: Polynomial) -> Fact:
        p = (fact.polynomial.transpose() if flipped else fact.polynomial).times(factor)
        self.completion.spend(10 * len(p.names()))
        form = "tr({}" + "'" * flipped + f"*{factor.text()})"
        return Fact(self.signature.trace(p), proof=[Term(1, (fact,), form.format)])

    def _speculate(self, goals: list[Polynomial]) -> bool:
        """Try the costlier rules, from the most directed to the least, until some give an equation."""
        self.signs.found.clear()
        waiting, self._unproved = self._unproved, []
        facts = [self.signs.cite(*instance) for instance in waiting]
        self._unproved += [instance for instance, fact in zip(waiting, facts, strict=True) if not fact]
        for goal in goals:
            if (remainder := self.completion.reduce(goal)[0]).terms:
                facts += self.reals.of_goal(remainder, self.equations)
                if goal.shape == SCALAR and goal != remainder:
                    facts += self.reals.of_goal(goal, self.equations)
        if self._add([*facts, *self.reals.of_inequalities()]):
            return True
        equations = [*self.equations, *(rule.fact for rule in self.completion.active)]
        # A rule may say more once others have arrived, so all are read again whenever the turns have doubled.
        fresh = islice((fact for fact in equations if self._is_new((fact, self.turn.bit_length()))), _READINGS)
        if self._add(found for fact in fresh for found in self.reals.of_equation(fact)):
            return True
        while self.pairings < _PAIRINGS:
            self.pairings += 1
            # Merging the calls in a rule gives new rules without end, so the rules' words are read only here.
            merged = self._of_words([rule.fact.polynomial for rule in self.completion.active if rule.fact.hypotheses()])
            if self._add([*merged, *self._traces_of_hypotheses(), *self._on_vectors(), *self._cited(self._products())]):
                return True
        return False

    def _traces_of_hypotheses(self) -> Iterator[Fact]:
        """The traces of the hypotheses times words, which are a letter longer at each pairing."""
        if any(function == "tr" for function, _ in self.stated.values()):
            letters = [(a,) for a in self.completion.alphabet.letters.values() if a.name in self.signature.matrices]
            letters = [word for word in letters if "1" not in (word[0].rows, word[0].columns)]
            for fact, parts in pairs(self.equations, pairs(letters, repeat=self.pairings - 1)):
                word, (rows, columns) = sum(parts, ()), fact.polynomial.shape
                if [columns, *(a.columns for a in word)] == [*(a.rows for a in word), rows]:
                    yield self._trace(fact, False, product(word, rows))

    def _on_vectors(self) -> Iterator[Fact]:
        """The hypotheses made of outer products, times each vector. No overlap gives these, as they end in numbers."""
        vectors = [product((a,)) for a in self.completion.alphabet.letters.values() if a.rows != "1" == a.columns]
        for fact, vector in pairs(self.equations, vectors):
            p = fact.polynomial
            if p.shape[1] == vector.shape[0] and all(w and w[-1].rows == "1" for _, w in p.terms):
                yield Fact(p.times(vector), proof=[Term(1, (fact,), f"{{}}*{vector.text()}".format)])

    def _products(self) -> Instances:
        """Products of calls that don't stand side by side, such as a determinant and that of an inverse."""
        inverses = [p for pair in self.signs.inverses for p in pair[:2]]
        for function in dict.fromkeys(function for function, _ in self.stated.values()):
            stated = [arguments for f, arguments in self.stated.values() if f == function]
            calls = [(name, call[1]) for name, call in self.signature.calls.items() if call[0] == function]
            current = stated if self.pairings == 1 else [found for name, found in calls if name not in self._replaced]
            if function == "kron":
                stated = stated + [[p.transpose() for p in arguments] for arguments in stated]
            elif function == "det":
                stated = stated + [[p] for p in inverses if p.shape != SCALAR]
                for A, B, *_ in self.signs.inverses:
                    yield "det_product", {"A": A, "B": B}
                for fact in self.equations:
                    for side in pieces.summands(fact.polynomial) if is_square(fact.polynomial) else ():
                        self.signature.call("det", [pieces.first_term(side)[1]])
            elif function == "diag":
                yield from (
                    ("diag_product", {"u": u, "v": v}) for (u,), (v,) in pairs(stated, stated) if u.shape == v.shape
                )
            elif function == "blockdet":
                for blocks in stated:
                    yield from self.handbook.of_blocks(blocks, inverses)
            for a, b in pairs(stated, current) if function in ("kron", "det", "log") else ():
                for first, second in (a, b), (b, a):
                    if self._promising(function, first, second):
                        yield from self.handbook.of_pair(function, first, second)

    def _promising(self, function: str, first: list[Polynomial], second: list[Polynomial]) -> bool:
        """Whether the products of two calls' arguments simplify, or are those of a stated call."""
        if any(p.shape[1] != q.shape[0] for p, q in zip(first, second, strict=True)):
            return False
        products = [p.times(q) for p, q in zip(first, second, strict=True)]
        self.completion.spend(sum(4 * len(p.names()) for p in products))
        return (function, products) in self.stated.values() or any(
            self.completion.reduce(side)[1] for p in products for side in (p, p.transpose())
        )
