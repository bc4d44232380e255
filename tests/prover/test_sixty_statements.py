"""Sixty statements of the kind found in matrix handbooks, which were written down before any was tried."""

import pytest

import exactquiver as eq

SQUARE = {"A": "n x n", "B": "n x n"}
VECTORS = {"u": "n x 1", "v": "n x 1"}
RIDGE = {"X": "n x m", "lam": "positive"}

HANDBOOK = [
    # Inverses
    (True, "inv(A*B) = inv(B)*inv(A)", [], SQUARE),
    (True, "inv(A') = inv(A)'", [], {}),
    (True, "inv(A) - inv(B) = inv(A)*(B - A)*inv(B)", [], SQUARE),
    (True, "inv(A + u*v') = inv(A) - inv(A)*u*v'*inv(A)/(1 + v'*inv(A)*u)", [], VECTORS),
    (True, "inv(I + X*Y)*X = X*inv(I + Y*X)", [], {}),
    (True, "inv(X'*X + lam*I)*X' = X'*inv(X*X' + lam*I)", [], RIDGE),
    (True, "inv(inv(A) + inv(B)) = A*inv(A + B)*B", [], SQUARE),
    (True, "((I - A)*inv(I + A))'*(I - A)*inv(I + A) = I", ["A' = -A"], {}),
    (False, "inv(A + B) = inv(A) + inv(B)", [], SQUARE),
    # Pseudoinverses
    (True, "pinv(pinv(X)) = X", [], {}),
    (True, "pinv(X') = pinv(X)'", [], {}),
    (True, "pinv(X) = pinv(X'*X)*X'", [], {}),
    (True, "pinv(X) = inv(X'*X)*X'", [], {}),
    (True, "pinv(Q*X) = pinv(X)*Q'", ["Q'*Q = I"], {}),
    (False, "pinv(X*Y) = pinv(Y)*pinv(X)", [], {}),
    # Traces and norms
    (True, "tr(X*Y*Z) = tr(Z*X*Y)", [], {}),
    (True, "tr(inv(P)*A*P) = tr(A)", [], {}),
    (True, "u'*A*u = tr(A*u*u')", [], {"u": "n x 1"}),
    (True, "tr(A*B) = 0", ["A' = A", "B' = -B"], {}),
    (True, "norm(X + Y)^2 + norm(X - Y)^2 = 2*norm(X)^2 + 2*norm(Y)^2", [], {}),
    (True, "norm(u*v') = norm(u)*norm(v)", [], VECTORS),
    (True, "norm(X)^2 = norm(P*X)^2 + norm(X - P*X)^2", ["P*P = P", "P' = P"], {}),
    (False, "tr(A*B*C) = tr(B*A*C)", [], SQUARE),
    (False, "norm(A*B) = norm(B*A)", [], SQUARE),
    # Determinants
    (True, "det(A') = det(A)", [], {}),
    (True, "det(inv(A)) = 1/det(A)", [], {}),
    (True, "det(inv(P)*A*P) = det(A)", [], {}),
    (True, "det(Q)^2 = 1", ["Q'*Q = I"], {}),
    (True, "det(A + u*v') = (1 + v'*inv(A)*u)*det(A)", [], VECTORS),
    (True, "det([[A, B], [C, D]]) = det(A)*det(D - C*inv(A)*B)", [], {"A": "n x n", "D": "m x m"}),
    (False, "det(A + B) = det(A) + det(B)", [], {}),
    # Kronecker and Hadamard products
    (True, "kron(X, Y)' = kron(X', Y')", [], {}),
    (True, "tr(kron(A, B)) = tr(A)*tr(B)", [], {"A": "n x n", "B": "m x m"}),
    (True, "inv(kron(A, B)) = kron(inv(A), inv(B))", [], {}),
    (True, "kron(X, Y + Z) = kron(X, Y) + kron(X, Z)", [], {}),
    (True, "hadamard(X, Y)' = hadamard(Y', X')", [], {}),
    (True, "hadamard(u*v', A) = diag(u)*A*diag(v)", [], VECTORS),
    (True, "diag(u)*diag(v) = diag(hadamard(u, v))", [], {}),
    (False, "hadamard(A, B)*C = hadamard(A*C, B*C)", [], SQUARE),
    # Consequences of being real and finite
    (True, "X*Y = X*Z", ["X'*X*Y = X'*X*Z"], {}),
    (True, "A = 0", ["A' = A", "A^2 = 0"], {}),
    (True, "P' = P", ["P*P = P", "P'*P = P*P'"], {}),
    (True, "X = 0", ["norm(X) = 0"], {}),
    # Inequalities
    (True, "2*tr(X'*Y) <= norm(X)^2 + norm(Y)^2", [], {}),
    (True, "norm(u + v) <= norm(u) + norm(v)", [], VECTORS),
    (True, "norm(X*u)^2 <= norm(X)^2*norm(u)^2", [], {"u": "n x 1"}),
    (True, "tr(A^2) <= tr(A'*A)", [], {}),
    (True, "tr(A)^2 <= n*tr(A'*A)", [], {"A": "n x n"}),
    (True, "X'*A*X >= 0", ["A >= 0"], {}),
    (True, "tr(A*B) >= 0", ["A >= 0", "B >= 0"], {}),
    (True, "A + inv(A) >= 2*I", ["A > 0"], {}),
    (True, "inv(B) <= inv(A)", ["A > 0", "B >= A"], {}),
    (True, "X*inv(X'*X + lam*I)*X' <= I", [], RIDGE),
    (False, "A^2 <= B^2", ["A >= 0", "B >= A"], {}),
    # Gradients
    (True, "grad(tr(A*X*B), X) = A'*B'", [], {}),
    (True, "grad(tr(X'*A*X), X) = (A + A')*X", [], {}),
    (True, "grad(det(A), A) = det(A)*inv(A)'", [], {}),
    (True, "grad(u'*inv(A)*v, A) = -inv(A)'*u*v'*inv(A)'", [], VECTORS),
    (True, "grad(norm(u - v), u) = (u - v)/norm(u - v)", [], VECTORS),
    (False, "grad(tr(A^2), A) = 2*A", [], {}),
]
OPEN = ["P' = P"]


@pytest.mark.parametrize(("truth", "goal", "given", "where"), HANDBOOK, ids=[row[1] for row in HANDBOOK])
def test_it_is_decided_rightly(truth, goal, given, where):
    right = "proved" if truth else "refuted"
    assert eq.prove(goal, given=given, where=where).status in ([right, "undecided"] if goal in OPEN else [right])
