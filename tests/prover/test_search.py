"""The search for equations, on statements in the kernel's own notation."""

import pytest

from exactquiver import kernel
from exactquiver.prover.search import find_certificate

SHAPES = {"nn": "A B C D Q Ai Bi Z W", "nm": "X U V", "mn": "Y Xp", "mm": "E F Ei G", "n1": "u v y", "m1": "w x"}
MATRICES = {name: list(shape) for shape, names in (SHAPES | {"11": "a b r s t p"}).items() for name in names.split()}


def inverse(name, of, size="n"):
    return f"{name}*({of}) = I[{size}]; ({of})*{name} = I[{size}]"


def pinv(name, of):
    A, P = f"({of})", name
    return f"{A}*{P}*{A} = {A}; {P}*{A}*{P} = {P}; ({A}*{P})' = {A}*{P}; ({P}*{A})' = {P}*{A}"


def norm(name, of):
    return f"{name} >= 0; {name}*{name} = tr(({of})'*({of}))"


def statement(text):
    *given, goal = text.split(";")
    used = set(kernel.NAME.findall(text))
    matrices = MATRICES | {"K": ["m*n", "m*n"]}
    return {
        "matrices": {name: shape for name, shape in matrices.items() if name in used},
        "functions": {"f": {"arguments": [["1", "1"]], "value": ["1", "1"]}},
        "hypotheses": {f"h{k}": hypothesis for k, hypothesis in enumerate(given)},
        "conclusions": {"goal": goal},
    }


ORTHOGONAL, AI, BI, EI = "Q'*Q = I[n]", inverse("Ai", "A"), inverse("Bi", "B"), inverse("Ei", "E", "m")
GRAM = inverse("G", "X'*X", "m")
RIDGE = inverse("G", "X'*X + a*I[m]", "m")
CENTRE = "(I[n] - r*ones[n]*ones[n]')"
TRUE = [
    "tr(X*Y) = tr(Y*X)",
    f"{ORTHOGONAL}; tr((Q*X)'*Q*X) = tr(X'*X)",
    f"{ORTHOGONAL}; tr(Q*A*Q') = tr(A)",
    f"{GRAM}; tr(X*G*X') = tr(I[m])",
    f"{RIDGE}; tr(X*G*X') = tr(I[m]) - a*tr(G)",
    f"{AI}; tr(A*B*Ai) = tr(B)",
    "A' = A; B' = -B; tr(A*B) = 0",
    "A*B - B*A = C; tr(A*C) = 0",
    f"r*tr(I[n]) = 1; {CENTRE}*{CENTRE} = {CENTRE}",
    f"r*tr(I[n]) = 1; tr({CENTRE}) = tr(I[n]) - 1",
    f"{ORTHOGONAL}; Q*Q' = I[n]",
    "A + B = A*B; A*B = B*A",
    "(A + B)*(C + D) = I[n]; (C + D)*(A + B) = I[n]",
    "X'*X = 0; X = 0",
    "X*X' = 0; X = 0",
    "tr(X'*X) = 0; X = 0",
    "X'*X + U'*U = 0; X = 0",
    "X'*X*w = 0; X*w = 0",
    "X'*X*E = X'*X*F; X*E = X*F",
    "A' = A; A*A*A = 0; A = 0",
    "a > 0; a*X = 0; X = 0",
    "a > 0; (X'*X + a*I[m])*w = 0; w = 0",
    "A > 0; u'*A*u = 0; u = 0",
    "A >= 0; u'*A*u = 0; A*u = 0",
    "A >= B; B >= A; A = B",
    "A >= 0; tr(A) = 0; A = 0",
    f"{norm('s', 'X - U')}; s = 0; X = U",
    f"{pinv('Ai', 'A')}; {pinv('Bi', 'B')}; {pinv('Z', 'A*B')}; Z = Bi*Ai; Ai*A*B*B'*A' = B*B'*A'",
    f"{pinv('Xp', 'X')}; {pinv('G', 'Xp*X')}; G = Xp*X",
    f"{pinv('Xp', 'X')}; {GRAM}; Xp = G*X'",
    f"{pinv('Xp', 'X')}; tr(X*Xp) = tr((X*Xp)'*X*Xp)",
    f"{AI}; {inverse('Z', 'A + u*v' + chr(39))}; r*(1 + v'*Ai*u) = 1; Z = Ai - r*Ai*u*v'*Ai",
    f"{pinv('v' + chr(39), 'u')}; r*u'*u = 1; v = r*u",
    "det(A*B) = det(A)*det(B)",
    "det(A*B*C) = det(C*A'*B)",
    "det(I[n] + X*Y) = det(I[m] + Y*X)",
    "det(I[n] + u*v') = 1 + v'*u",
    "det(a*A) = det(a*I[n])*det(A)",
    f"{AI}; det(Ai)*det(A) = 1",
    f"{AI}; r*det(A) = 1; det(Ai) = r",
    f"{AI}; det(A*B*Ai) = det(B)",
    f"{AI}; det(A*B*Ai - a*I[n]) = det(B - a*I[n])",
    f"{AI}; det(A + u*v') = det(A)*(1 + v'*Ai*u)",
    f"{AI}; {EI}; det(A + X*E*Y) = det(Ei + Y*Ai*X)*det(E)*det(A)",
    f"{ORTHOGONAL}; det(Q)*det(Q) = 1",
    "A*A = A; det(A)*det(A) = det(A)",
    f"{AI}; blockdet(A, X, Y, E) = det(A)*det(E - Y*Ai*X)",
    "blockdet(A, X, 0[m,n], E) = det(A)*det(E)",
    "A > 0; B > 0; log(det(A*B)) = log(det(A)) + log(det(B))",
    f"A > 0; {AI}; log(det(Ai)) = -log(det(A))",
    "a > 0; A > 0; log(det(a*A)) = tr(I[n])*log(a) + log(det(A))",
    "kron(A, E)*kron(B, F) = kron(A*B, E*F)",
    "kron(A + 2*B, a*E - F) = a*kron(A, E) - kron(A, F) + 2*kron(B, a*E - F)",
    "kron(X, A)' = kron(X', A')",
    "kron(kron(A, X), E) = kron(A, kron(X, E))",
    "kron(A, I[m])*kron(I[n], E) = kron(I[n], E)*kron(A, I[m])",
    "kron(u, w)'*kron(v, x) = u'*v*w'*x",
    "tr(kron(A, E)*kron(B, F)) = tr(A*B)*tr(E*F)",
    "det(kron(A, E)) = det(kron(E, A))",
    f"{AI}; {EI}; {inverse('K', 'kron(A, E)', 'm*n')}; K = kron(Ai, Ei)",
    f"{pinv('Ai', 'A')}; {pinv('Ei', 'E')}; {pinv('K', 'kron(A, E)')}; K = kron(Ai, Ei)",
    f"{norm('s', 'kron(A, X)')}; {norm('t', 'A')}; {norm('p', 'X')}; s = t*p",
    "hadamard(A, B + C) = hadamard(A, B) + hadamard(C, A)",
    "hadamard(A, hadamard(B, C)) = hadamard(hadamard(C, A), B)",
    "hadamard(X, U)' = hadamard(U', X')",
    "hadamard(X, ones[n]*ones[m]') = X",
    "hadamard(u*w', v*x') = hadamard(u, v)*hadamard(w, x)'",
    "u'*hadamard(X, U)*w = tr(diag(u)*X*diag(w)*U')",
    "ones[n]'*hadamard(X, U)*ones[m] = tr(X'*U)",
    "tr(X'*hadamard(U, V)) = tr(hadamard(X, U)'*V)",
    "diag(u)*hadamard(X, U)*diag(w) = hadamard(diag(u)*X, U*diag(w))",
    "hadamard(diag(u), I[n]) = diag(u)",
    "diag(u)*v = diag(v)*u",
    f"{inverse('Z', 'diag(v)')}; diag(u)*Z = Z*diag(u)",
    "diag(u)*diag(v) = diag(v)*diag(u)",
    "diag(hadamard(u, v)) = diag(u)*diag(v)",
    "diag(u + 2*v)*ones[n] = u + 2*v",
    "tr(diag(u)*diag(v)) = u'*v",
    "exp(2*a - b)*exp(b) = exp(a)*exp(a)",
    "a > 0; b > 0; r*b = 1; log(a*r) = log(a) - log(b)",
    "a > 0; s >= 0; s*s = a; 2*log(s) = log(a)",
    "a > 0; exp(2*log(a)) = a*a",
    "log(exp(a)*exp(b)) = a + b",
    f"{ORTHOGONAL}; {norm('s', 'Q*u')}; {norm('t', 'u')}; f(s)*Q*u = Q*f(t)*u",
    f"{ORTHOGONAL}; {norm('s', 'Q*u')}; {norm('t', 'u')}; r*s = 1; p*t = 1; r*Q*u = p*Q*u",
    f"{ORTHOGONAL}; {norm('s', 'Q*A')}; {norm('t', 'A*Q')}; s = t",
    f"a > 0; {norm('s', 'a*X')}; {norm('t', 'X')}; s = a*t",
    f"{norm('s', '-2*u')}; {norm('t', 'u')}; f(s) = f(2*t)",
    f"{norm('s', 'u')}; r*s = 1; {norm('t', 'r*u')}; t = 1",
    "a > 0; X'*X + a*I[m] > 0",
]
FALSE = [
    "tr(A*B) = tr(A)*tr(B)",
    "X'*X = I[m]; X*X' = I[n]",
    "A*A = 0; A = 0",
    "det(2*A) = 2*det(A)",
    "kron(A, B) = kron(B, A)",
    "a >= 0; a*X = 0; X = 0",
    "a*a = b*b; a = b",
    "log(a*b) = log(a) + log(b)",
    f"{norm('s', 'A*u')}; {norm('t', 'u')}; f(s) = f(t)",
]


@pytest.mark.parametrize("text", TRUE)
def test_a_handbook_identity_is_proved(text):
    assert kernel.check(find_certificate(statement(text))).statement == statement(text)


@pytest.mark.parametrize("text", FALSE)
def test_a_near_miss_is_not(text, monkeypatch):
    monkeypatch.setattr("exactquiver.limits.SEARCH", 30_000)
    assert find_certificate(statement(text)) is None


def test_a_certificate_that_needs_nothing_new_has_version_1():
    assert find_certificate(statement(f"{ORTHOGONAL}; Q*Q'*Q = Q"))["version"] == 1
    assert find_certificate(statement(f"{ORTHOGONAL}; Q*Q' = I[n]"))["version"] == 2
