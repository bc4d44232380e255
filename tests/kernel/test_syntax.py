from random import Random

import pytest

import exactquiver as eq
from exactquiver import kernel
from tests.support.certificates import changed, radial


def outline(node):
    return node.fold(lambda node, parts: (node.kind, node.label, node.at, *parts))


def test_the_tree_keeps_signs_brackets_and_places():
    assert outline(kernel.parse("−f(A, 2/3)''*{h} + (I[n]) = 0", relation=True)) == (
        *("relation", "=", 0),
        (
            *("sum", "-+", 0),
            (
                *("product", "", 1),
                ("transpose", "''", 1, ("call", "f", 1, ("name", "A", 3), ("number", "2/3", 6))),
                ("fact", "h", 13),
            ),
            ("brackets", "", 19, ("identity", "n", 20)),
        ),
        ("number", "0", 28),
    )


def test_text_is_refused_or_written_back_with_the_same_tokens():
    random, accepted = Random(0), 0
    tokens = ["A", "B", "f(", "(", ")", ")", ",", "+", "-", "*", "'", "2/3", "I[n]", "{h}", "{", "/"]
    for _ in range(5000):
        text = " ".join(random.choices(tokens, k=random.randint(1, 6)))
        try:
            written = kernel.parse(text).text()
        except eq.Error:
            continue
        accepted += 1
        assert written.replace(" ", "") == text.replace(" ", "")
    assert accepted > 200


@pytest.mark.parametrize(
    ("proof", "message"),
    [
        ("{scale}*Q*", "'the end' at character 11"),
        ("{scale}*P*v", "declared matrix, but found 'P' at character 9"),
        ("{scale}*Q(v)", "declared function, but found 'Q' at character 9"),
        ("{scale}*(Q, v)", "found ',' at character 11"),
    ],
)
def test_an_error_points_at_the_place(proof, message):
    with pytest.raises(eq.Error, match=message):
        kernel.check(changed(radial(), ("proofs", "commutes"), proof))


def test_brackets_as_deep_as_the_limit_are_checked():
    proof = "{scale}*Q*v"
    for _ in range(eq.limits.NESTING):
        proof = f"-1*({proof})''"
    assert kernel.check(changed(radial(), ("proofs", "commutes"), proof)).used
