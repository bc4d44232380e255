(* Matrices over an ordered field R in which square roots exist, such as the real numbers.

   dot u v        the inner product of two columns
   length v       the Euclidean norm |v|
   isometry A     A^T A = 1; a square isometry is an orthogonal matrix
   upper A        A is upper triangular
   inc R n m      the inclusion of R^m as the first m coordinates of R^n

   MathComp writes 'M[R]_(n, m) for the n x m matrices, 'cV[R]_n for the columns, A *m B for the product, A^T for the
   transpose, c *: A for a multiple, 1%:M for the identity, and 'I_n for {0, ..., n - 1}. In MathComp, x / 0 = 0. *)
From mathcomp Require Export ssreflect ssrfun ssrbool eqtype ssrnat seq choice fintype bigop order ssralg ssrnum.
From mathcomp Require Export zmodp matrix.
Set Implicit Arguments. Unset Strict Implicit. Unset Printing Implicit Defensive.
Local Open Scope ring_scope.

Section Matrices.
Variable R : rcfType.

(* The inner product u^T v. *)
Definition dot n (u v : 'cV[R]_n) : R := (u^T *m v) 0 0.

(* The Euclidean norm. *)
Definition length n (v : 'cV[R]_n) : R := Num.sqrt (dot v v).

(* A linear isometry from R^m to R^n. For m = n, an element of O(n). *)
Definition isometry n m (A : 'M[R]_(n, m)) : Prop := A^T *m A = 1%:M.

(* Every entry below the diagonal is zero. The matrix need not be square. *)
Definition upper n m (A : 'M[R]_(n, m)) : Prop := forall (i : 'I_n) (j : 'I_m), (j < i)%N -> A i j = 0.

(* The paper's inc: ones on the diagonal, and zeros elsewhere. *)
Definition inc n m : 'M[R]_(n, m) := pid_mx m.

End Matrices.
