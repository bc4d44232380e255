"""Inequalities from handbooks. Each line of the file is `goal | hypotheses | declarations`."""

import subprocess
import sys
from pathlib import Path

import pytest

import exactquiver as eq
from exactquiver import kernel, limits
from exactquiver.prover.language import read_text
from exactquiver.prover.search import find_certificate
from exactquiver.prover.translation import Translation

HANDBOOK = Path(__file__).with_name("handbook.txt").read_text(encoding="utf-8").splitlines()


def question(line):
    goal, given, where = (part.strip() for part in line.split("|"))
    pairs = (entry.replace("vector", "n x 1").split(": ") for entry in where.split(", ") if entry)
    return goal, [text for text in given.split("; ") if text], dict(pairs)


def certificate(line):
    goal, given, where = question(line)
    return find_certificate(Translation(read_text([goal], given, where)).statement)


@pytest.mark.parametrize("line", HANDBOOK)
def test_the_kernel_accepts_a_proof(line):
    assert kernel.check(certificate(line)).used


@pytest.mark.parametrize(
    "line",
    [
        "X'*X > 0 | |",
        "A*B + B*A >= 0 | A >= 0; B >= 0 |",
        "A^2 >= B^2 | A >= B; B >= 0 |",
        "a*(1 - a) < 1/4 | | a: real",
        "a*(1 - a) <= 1/4 - 1/10^12 | | a: real",
        "a^2 + 10^200*a + 1 >= 0 | | a: real",
        "norm(u + v) < norm(u) + norm(v) | | u: vector, v: vector",
    ],
)
def test_a_near_miss_gets_no_proof(line):
    assert certificate(line) is None


def test_the_reason_names_the_limit(monkeypatch):
    monkeypatch.setattr(limits, "SQUARES_SEARCH", 50)
    verdict = eq.prove("A + inv(A) >= 2*I", given=["A > 0"])
    assert verdict.status == "undecided"
    assert "limits.SQUARES_SEARCH" in verdict.reason


def test_the_solver_is_not_imported_where_linear_algebra_is_enough():
    program = """import sys, exactquiver as eq
print(eq.prove("A'*B + B'*A <= A'*A + B'*B").status, "clarabel" in sys.modules)"""
    assert subprocess.check_output([sys.executable, "-c", program], text=True).split() == ["proved", "False"]


@pytest.mark.parametrize("given", [["A > B", "B >= A"], ["A'*A + I <= 0"], ["tr(A) < 0", "A >= 0"]])
def test_inequalities_that_conflict_prove_nothing(given):
    assert "contradict each other" in eq.prove("A'*A >= 0", given=given).reason
