import json
from contextlib import suppress

import pytest

import exactquiver as eq
from exactquiver import kernel
from tests.support.certificates import changed, places, radial


def test_a_theorem_lists_the_hypotheses_that_its_lemmas_use():
    assert kernel.check(radial()).used == {"commutes": ("isometry",)}


@pytest.mark.parametrize(
    ("path", "value", "message"),
    [
        (("format",), "other", "not a certificate"),
        (("version",), 3, "version 1 or 2"),
        (("axioms",), [], "unknown key"),
        (("proofs",), {}, "no 'commutes'"),
        (("statement", "conclusions"), {}, "no conclusion"),
        (("statement", "matrices", "Q"), ["n"], "two sizes"),
        (("statement", "matrices", "Q"), ["m", "n"], "hypothesis 'isometry'"),
        (("lemmas", 0, "name"), "isometry", "name of its own"),
        (("lemmas", 0, "proof"), "{scale}", "lemma 'scale'.*earlier lemma"),
        (("lemmas", 0, "proof"), [], "one for each argument"),
        (("lemmas", 0, "equation"), "f(v'*Q'*Q*v) = -f(v'*v)", "one for each argument"),
        (("proofs", "commutes"), "{commutes}", "conclusion 'commutes'"),
        (("proofs", "commutes"), "0", "no hypothesis or lemma"),
        (("proofs", "commutes"), "f({isometry})*Q*v", "shapes"),
        (("proofs", "commutes"), "f({unit})*Q*v", "no hypothesis or lemma"),
        (("proofs", "commutes"), "{scale}*Q*v)", "expected the end"),
        (("proofs", "commutes"), "1/0*{scale}", "expected a number"),
        (("proofs", "commutes"), "(" * 500, "NESTING"),
        (("proofs", "commutes"), "*".join(["(Q'*Q + v*v')"] * 200), "CERTIFICATE_WORK"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_fault_is_named(path, value, message):
    with pytest.raises(eq.Error, match=message):
        kernel.check(changed(radial(), path, value))


def test_a_value_of_the_wrong_type_is_never_a_crash():
    original = radial()
    for path, _ in places(original):
        for value in None, True, 1.5, "", "=", "Q =", [], [[]], {}, {"": None}:
            with suppress(eq.Error):
                assert kernel.check(changed(original, path, value)).used == {"commutes": ("isometry",)}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "not JSON"),
        (json.dumps(radial()).encode()[:-20], "not JSON"),
        (b"\xff\xfe\x00", "UTF-8"),
        (b"[" * 100_000, "not JSON"),
        (b'{"proofs": 1, "proofs": 2}', "repeated"),
    ],
    ids=["empty", "cut short", "binary", "deep", "repeated key"],
)
def test_a_damaged_file_is_explained(tmp_path, content, message):
    (tmp_path / "proof.json").write_bytes(content)
    with pytest.raises(eq.Error, match=message):
        kernel.read(tmp_path / "proof.json")


def test_a_file_saved_on_windows_is_read(tmp_path):
    (tmp_path / "proof.json").write_text(json.dumps(radial(), indent=1), encoding="utf-8-sig", newline="\r\n")
    assert kernel.read(tmp_path / "proof.json") == radial()
