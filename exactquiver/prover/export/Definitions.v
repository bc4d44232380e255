(* A is symmetric, and its quadratic form is never negative. *)
Definition semidefinite {R : rcfType} {n} (A : 'M[R]_n) := A^T = A /\ forall v : 'M_(n, 1), (v^T *m A *m v) 0 0 >= 0.

(* A is symmetric, and its quadratic form is positive except at 0. *)
Definition definite {R : rcfType} {n} (A : 'M[R]_n) :=
  A^T = A /\ forall v : 'M_(n, 1), v != 0 -> (v^T *m A *m v) 0 0 > 0.

(* Every entry is 1. *)
Local Notation ones := (const_mx 1).

(* A size above 100. *)
Local Notation many n := (locked N.to_nat n%num).

(* The diagonal matrix with the entries of a column. *)
Definition diag {R : rcfType} {n} (v : 'M[R]_(n, 1)) := diag_mx v^T.

(* The product entry by entry. *)
Definition hadamard {R : rcfType} {m n} (A B : 'M[R]_(m, n)) := \matrix_(i, j) (A i j * B i j).

(* The determinant of [[A, B], [C, D]]. *)
Definition blockdet {R : rcfType} {m n} (A : 'M[R]_m) B C (D : 'M[R]_n) := \det (block_mx A B C D).

(* The Kronecker product. It is told its size r x s, because to Coq m * p and p * m are different sizes. *)
Definition cell {R : rcfType} {m n} (A : 'M[R]_(m, n)) (i j : nat) :=
  if (insub i, insub j) is (Some i, Some j) then A i j else 0.
Definition kron {R : rcfType} r s {m n p q} (A : 'M[R]_(m, n)) (B : 'M[R]_(p, q)) :=
  \matrix_(i < r, j < s) (cell A (i %/ p) (j %/ q) * cell B (i %% p) (j %% q)).
