"""Everyday statements of machine learning theory, as text."""

import json

import pytest

import exactquiver as eq
from exactquiver import kernel

SQUARE, COLUMNS, POSITIVE = {"A, B": "n x n"}, {"u, v": "n x 1"}, {"lam": "positive"}
Q, ORTHOGONAL, F = {"Q": "n x n", "u": "n x 1"}, ["Q'*Q = I"], {"f": "function"}
LOSS = "norm(W2*W1*X - Y)^2"

TRUE = [
    ("tr(X*Y) = tr(Y*X)", [], {}),
    ("norm(Q*X)^2 = norm(X)^2", ORTHOGONAL, Q),
    ("tr(X*inv(X'*X)*X') = m", [], {"X": "n x m"}),
    ("(I - ones[n]*ones[n]'/n)^2 = I - ones[n]*ones[n]'/n", [], {}),
    ("Q*Q' = I", ORTHOGONAL, Q),
    ("A*B = B*A", ["A + B = A*B"], SQUARE),
    ("X = 0", ["X'*X = 0"], {}),
    ("X*w = 0", ["X'*X*w = 0"], {"w": "m x 1"}),
    ("X = 0", ["lam*X = 0"], POSITIVE),
    ("pinv(A)*A*B*B'*A' = B*B'*A'", ["pinv(A*B) = pinv(B)*pinv(A)"], {}),
    ("X'*X + lam*I > 0", [], POSITIVE),
    ("(u'*v)^2 <= u'*u*v'*v", [], COLUMNS),
    ("C - B'*inv(A)*B >= 0", ["A > 0", "[[A, B], [B', C]] >= 0"], {}),
    ("det(A*B) = det(A)*det(B)", [], {}),
    ("det(I + X*Y) = det(I + Y*X)", [], {}),
    ("kron(A, B)*kron(C, D) = kron(A*C, B*D)", [], {}),
    ("hadamard(A, B + C) = hadamard(A, B) + hadamard(A, C)", [], {}),
    ("diag(u)*v = diag(v)*u", [], {}),
    ("f(norm(Q*u))*Q*u = Q*f(norm(u))*u", ORTHOGONAL, Q | F),
    ("Q*u/norm(Q*u) = Q*u/norm(u)", ORTHOGONAL, Q),
    ("X*Y/sqrt(k) = (Y'*X')'/sqrt(k)", [], {"X": "n x k"}),
    ("grad(norm(X*w - y)^2, w) = 2*X'*(X*w - y)", [], {"w": "m x 1"}),
    ("grad(log(det(A)), A) = inv(A)'", [], {}),
    (f"grad({LOSS}, W1)*W1' = W2'*grad({LOSS}, W2)", [], {}),
]
FALSE = [
    ("tr(A*B) = tr(A)*tr(B)", [], {}),
    ("X*X' = I", ["X'*X = I"], {}),
    ("A = 0", ["A^2 = 0"], {}),
    ("A*B + B*A >= 0", ["A >= 0", "B >= 0"], {}),
    ("det(2*A) = 2*det(A)", [], {}),
    ("kron(A, B) = kron(B, A)", [], {}),
    ("f(norm(A*u)) = f(norm(u))", [], SQUARE | COLUMNS | F),
    ("grad(w'*A*w, w) = 2*A*w", [], {"w": "n x 1"}),
]


@pytest.mark.parametrize(("goal", "given", "where"), TRUE, ids=[case[0] for case in TRUE])
def test_a_true_statement_is_proved(goal, given, where):
    verdict = eq.prove(goal, given, where)
    assert verdict.status == "proved"
    assert kernel.check(json.loads(json.dumps(verdict.certificate))).used


@pytest.mark.parametrize(("goal", "given", "where"), FALSE, ids=[case[0] for case in FALSE])
def test_a_false_statement_is_refuted(goal, given, where):
    assert eq.prove(goal, given, where).status == "refuted"
