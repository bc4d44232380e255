"""The command `prove`."""

import json

import pytest
from click.testing import CliRunner

from exactquiver.cli import main


def run(*arguments):
    return CliRunner().invoke(main, ["prove", *arguments])


def test_a_proof_is_saved_and_checks(tmp_path):
    file = str(tmp_path / "proof.json")
    result = run("Q*Q'*Q*c = c*Q", "--given", "Q'*Q = I", "--where", "Q: p x q", "--where", "c: real", "--save", file)
    assert result.exit_code == 0
    assert "where Q: p x q, c: real" in result.stdout
    assert CliRunner().invoke(main, ["check", file]).exit_code == 0


def test_json_and_a_leading_minus():
    result = run("-(g*h)' = -h'*g'", "--json")
    answer = json.loads(result.stdout)
    assert (result.exit_code, answer["status"]) == (0, "proved")
    assert answer["statement"] == "-(g*h)' = -h'*g', where g: n x m, h: m x k"


def test_a_refutation_keeps_its_status_when_there_is_no_proof_to_save(tmp_path):
    result = run("A*B = B*A", "--json", "--save", str(tmp_path / "proof.v"))
    assert (result.exit_code, list(tmp_path.iterdir())) == (1, [])
    assert set(json.loads(result.stdout)["witness"]["values"]) == {"A", "B", "n"}
    assert "no certificate" in result.stderr


def test_an_empty_question_is_undecided():
    assert run("x = 3", "--given", "x = 1", "--given", "x = 2").exit_code == 3


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["A*B"], "expected ="),
        ([""], "found the end"),
        (["--jsn"], "--jsn"),
        (["A = A", "--where", "A"], "one declaration"),
        (["A = A", "--where", "A: n x m, B: n x m"], "one declaration"),
        (["A = A", "--where", "A: real", "--where", "A: n x n"], "twice"),
        (["A = \x1b[H"], "\\x1b"),
    ],
)
def test_bad_input(arguments, message):
    result = run(*arguments)
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr
