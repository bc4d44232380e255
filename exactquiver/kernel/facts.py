"""The facts that a certificate of version 2 may cite. Each holds for real matrices of all sizes from 1 up.

A row has a name, the shapes of its matrices (`A:mn` is m×n), and `premise; premise => conclusion`.
"""

from typing import Any, NamedTuple

from exactquiver.errors import Error
from exactquiver.kernel.signature import Signature, table
from exactquiver.kernel.syntax import Node, parse

_TABLE = """
two_sided          | A:nn B:nn           | A*B = I[n] => B*A = I[n]
size               |                     | tr(I[n]) >= 1
symmetric          | A:nn                | A >= 0 => A' = A
antisymmetric      | A:nn                | A >= 0; -A >= 0 => A = 0
zero_square        | X:mn                | -tr(X'*X) >= 0 => X = 0
zero_form          | H:mm X:mn           | H >= 0; -tr(X'*H*X) >= 0 => H*X = 0
cancel             | H:mm X:mn           | H > 0; H*X = 0 => X = 0
definite           | A:nn B:nn           | A >= 0; A*B = I[n] => A > 0
injective          | H:mm S:mn L:nm      | H > 0; L*S = I[n] => S'*H*S > 0
divide             | c:11 A:nn           | c > 0; c*A >= 0 => A >= 0
divide_strict      | c:11 A:nn           | c >= 0; c*A > 0 => A > 0
root_equal         | a:11 b:11           | a >= 0; b >= 0; a*a = b*b => a = b
root_order         | a:11 b:11           | a >= 0; a*a >= b*b => a >= b
root_strict        | a:11 b:11           | a >= 0; a*a > b*b => a > b
trace_product      | A:nn B:nn           | A >= 0; B >= 0 => tr(A*B) >= 0
trace_strict       | A:nn B:nn           | A > 0; B > 0 => tr(A*B) > 0
trace_bound        | A:nn                | A >= 0 => tr(A)*I[n] >= A
cauchy_schwarz     | A:mn B:mn           | tr(A'*A)*tr(B'*B) >= tr(A'*B)*tr(A'*B)
det_product        | A:nn B:nn           | det(A*B) = det(A)*det(B)
det_transpose      | A:nn                | det(A') = det(A)
det_identity       |                     | det(I[n]) = 1
det_zero           |                     | det(0[n,n]) = 0
det_number         | a:11                | det(a) = a
det_scale_2        | a:11                | det(a*I[2]) = a*a
det_scale_3        | a:11                | det(a*I[3]) = a*a*a
det_scale_4        | a:11                | det(a*I[4]) = a*a*a*a
det_scale_log      | a:11                | a > 0 => log(det(a*I[n])) = tr(I[n])*log(a)
det_sylvester      | A:mn B:nm           | det(I[m] + A*B) = det(I[n] + B*A)
det_kron           | A:mm B:nn           | det(kron(A, B)) = det(det(A)*I[n])*det(det(B)*I[m])
det_nonnegative    | A:nn                | A >= 0 => det(A) >= 0
det_positive       | A:nn                | A > 0 => det(A) > 0
det_sum            | A:nn B:nn           | A >= 0; B >= 0 => det(A + B) >= det(A) + det(B)
det_tangent        | A:nn                | A > 0 => tr(A) - tr(I[n]) >= log(det(A))
block_upper        | A:mm X:mn C:nm D:nn | blockdet(A, A*X, C, D) = det(A)*det(D - C*X)
block_lower        | A:mm B:mn X:nm D:nn | blockdet(A, B, D*X, D) = det(D)*det(A - B*X)
exp_sum            | a:11 b:11           | exp(a + b) = exp(a)*exp(b)
exp_zero           |                     | exp(0) = 1
exp_positive       | a:11                | exp(a) > 0
exp_tangent        | a:11                | exp(a) >= 1 + a
exp_log            | a:11                | a > 0 => exp(log(a)) = a
log_exp            | a:11                | log(exp(a)) = a
log_one            |                     | log(1) = 0
log_product        | a:11 b:11           | a > 0; b > 0 => log(a*b) = log(a) + log(b)
log_tangent        | a:11                | a > 0 => a - 1 >= log(a)
log_order          | a:11 b:11           | b > 0; a >= b => log(a) >= log(b)
kron_left          | c:11 A:mn B:mn C:pq | kron(c*A + B, C) = c*kron(A, C) + kron(B, C)
kron_right         | c:11 A:mn B:mn C:pq | kron(C, c*A + B) = c*kron(C, A) + kron(C, B)
kron_product       | A:mn B:pq C:nk D:ql | kron(A, B)*kron(C, D) = kron(A*C, B*D)
kron_transpose     | A:mn B:pq           | kron(A, B)' = kron(A', B')
kron_associative   | A:mn B:pq C:kl      | kron(kron(A, B), C) = kron(A, kron(B, C))
kron_identity      |                     | kron(I[m], I[n]) = I[m*n]
kron_ones          |                     | kron(ones[m], ones[n]) = ones[m*n]
kron_number_left   | a:11 B:mn           | kron(a, B) = a*B
kron_number_right  | a:11 B:mn           | kron(B, a) = a*B
kron_outer         | u:m1 v:n1           | kron(u, v') = u*v'
kron_trace         | A:mm B:nn           | tr(kron(A, B)) = tr(A)*tr(B)
kron_diag          | u:m1 v:n1           | diag(kron(u, v)) = kron(diag(u), diag(v))
kron_nonnegative   | A:mm B:nn           | A >= 0; B >= 0 => kron(A, B) >= 0
kron_positive      | A:mm B:nn           | A > 0; B > 0 => kron(A, B) > 0
hadamard_left      | c:11 A:mn B:mn C:mn | hadamard(c*A + B, C) = c*hadamard(A, C) + hadamard(B, C)
hadamard_commutes  | A:mn B:mn           | hadamard(A, B) = hadamard(B, A)
hadamard_associative | A:mn B:mn C:mn    | hadamard(hadamard(A, B), C) = hadamard(A, hadamard(B, C))
hadamard_transpose | A:mn B:mn           | hadamard(A, B)' = hadamard(A', B')
hadamard_outer     | u:m1 v:n1 A:mn      | hadamard(u*v', A) = diag(u)*A*diag(v)
hadamard_diag      | u:m1 v:n1 A:mn B:mn | hadamard(diag(u)*A*diag(v), B) = diag(u)*hadamard(A, B)*diag(v)
hadamard_identity  | A:nn                | hadamard(I[n], A) = diag(hadamard(I[n], A)*ones[n])
hadamard_unit      |                     | hadamard(I[n], I[n]) = I[n]
hadamard_rows      | A:mn B:mn           | hadamard(A, B)*ones[n] = hadamard(I[m], A*B')*ones[m]
hadamard_form      | u:m1 v:n1 A:mn B:mn | u'*hadamard(A, B)*v = tr(diag(u)*A*diag(v)*B')
hadamard_trace     | A:mn B:mn C:mn      | tr(hadamard(A, B)*C') = tr(hadamard(A, C)*B')
hadamard_kron      | A:mn B:pq C:mn D:pq | hadamard(kron(A, B), kron(C, D)) = kron(hadamard(A, C), hadamard(B, D))
hadamard_nonnegative | A:nn B:nn         | A >= 0; B >= 0 => hadamard(A, B) >= 0
hadamard_positive  | A:nn B:nn           | A > 0; B > 0 => hadamard(A, B) > 0
diag_linear        | c:11 u:n1 v:n1      | diag(c*u + v) = c*diag(u) + diag(v)
diag_transpose     | u:n1                | diag(u)' = diag(u)
diag_swap          | u:n1 v:n1           | diag(u)*v = diag(v)*u
diag_product       | u:n1 v:n1           | diag(diag(u)*v) = diag(u)*diag(v)
diag_ones          |                     | diag(ones[n]) = I[n]
diag_number        | a:11                | diag(a) = a
diag_trace         | u:n1                | tr(diag(u)) = ones[n]'*u
ones_length        |                     | ones[n]'*ones[n] = tr(I[n])
"""


class Law(NamedTuple):
    """A row of the table. `sizes` are those that no matrix's shape determines."""

    shapes: dict[str, str]
    sizes: tuple[str, ...]
    premises: tuple[Node, ...]
    conclusion: Node


def _law(declared: str, text: str) -> Law:
    shapes = {entry[0]: entry[2:] for entry in declared.split()}
    *premises, conclusion = (parse(part, relation=True) for part in text.replace("=>", ";").split(";"))
    sizes = tuple(n for n in "mn" if f"[{n}" in text and n not in "".join(shapes.values()))
    return Law(shapes, sizes, tuple(premises), conclusion)


FACTS = {name.strip(): _law(*rest) for name, *rest in (row.split("|") for row in _TABLE.strip().splitlines())}


def instance(signature: Signature, name: Any, values: Any) -> tuple[list[str], str]:
    """The premises and conclusion of a fact, with these formulas for its matrices and these sizes for the others."""
    if not isinstance(name, str) or name not in FACTS:
        raise Error(f"{str(name)[:40]!r} is not in the table of facts")
    law = FACTS[name]
    if set(table(values, '"with"')) != {*law.shapes, *law.sizes}:
        raise Error(f'"with" must give just these for {name}: {", ".join([*law.shapes, *law.sizes]) or "nothing"}')
    sizes = {"1": "1"} | {n: signature.size(str(values[n])) for n in law.sizes}
    for matrix, pattern in law.shapes.items():
        shape = signature.value(parse(values[matrix]), {}).polynomial.shape
        if any(sizes.setdefault(n, size) != size for n, size in zip(pattern, shape, strict=True)):
            raise Error(f"{matrix} is {'×'.join(shape)}, which doesn't fit {'×'.join(pattern)} in {name}")

    def filled(node: Node) -> str:
        if node.kind in ("identity", "ones", "zero"):
            return "".join(sizes.get(character, character) for character in node.label)
        return f"({values[node.label]})" if node.kind == "name" else node.label

    return [premise.text(filled) for premise in law.premises], law.conclusion.text(filled)
