(* Appendix C. A symmetry carries each difference quotient to another, so no chain rule is needed. *)
From ExactQuiver Require Import Definitions.Matrices Definitions.Invariance Statements.Invariance Proofs.Basics.
From mathcomp Require Import boolp classical_sets reals topology normedtype derive.
Import numFieldNormedType.Exports.
Set Implicit Arguments. Unset Strict Implicit. Unset Printing Implicit Defensive.
Import GRing.Theory Num.Theory.
Local Open Scope classical_set_scope.
Local Open Scope ring_scope.

Section Loss.
Variables (R : realType) (p : nat) (L : 'cV[R]_p.+1 -> R) (M : 'M[R]_p.+1).
Hypothesis smooth : forall v, differentiable L v.
Hypothesis invariant : forall v, L (M *m v) = L v.

(* A directional derivative is the inner product with the gradient. *)
Lemma derive_nabla v z : 'D_z L v = dot z (nabla L v).
Proof.
rewrite deriveE // (congr1 ('d L v) (matrix_sum_delta z)) linear_sum dotE; apply: eq_bigr => c _.
by rewrite big_ord1 linearZ mxE deriveE.
Qed.

(* The loss is the same along a line and along its image. *)
Lemma derive_invariant v z : 'D_z L v = 'D_(M *m z) L (M *m v).
Proof.
pose quotient v z (s : R) := s^-1 *: (L (s *: z + v) - L v).
have same : quotient v z = quotient (M *m v) (M *m z).
  by apply: funext => s; rewrite /quotient scalemxAr -mulmxDr !invariant.
exact: (congr1 (fun f : R -> R => lim (f @ (0 : R)^')) same).
Qed.

(* The first part of Proposition C.4, from which the rest follows. *)
Lemma nabla_invariant v : nabla L v = M^T *m nabla L (M *m v).
Proof.
apply/colP => c; rewrite [LHS]mxE derive_invariant derive_nabla dot_mull.
by rewrite /dot trmx_delta -rowE [LHS]mxE.
Qed.

End Loss.

(* Multiply by Q, and go by induction over the steps. *)
Theorem prop_C_2 : prop_C_2_statement.
Proof.
move=> R p L Q smooth iso invariant.
have turned v : Q *m nabla L v = nabla L (Q *m v).
  by rewrite (nabla_invariant smooth invariant v) mulmxA isometry_onto // mul1mx.
move=> v; split=> // eta; elim=> //= k ->.
by rewrite {1 3}/gamma -turned mulmxBr scalemxAr.
Qed.

(* The gradient does not change along v - M v. *)
Theorem prop_C_4 : prop_C_4_statement.
Proof.
move=> R p L M smooth invariant v; have pulled := nabla_invariant smooth invariant.
split=> // idempotent _ eta; elim=> [|k /= ->]; first by rewrite subrK.
set w := iter k _ _; rewrite /gamma addrA; congr (_ - _ *: _).
by rewrite pulled [RHS]pulled mulmxDr mulmxBr mulmxA idempotent subrr add0r.
Qed.

(* The first coordinate, with the reflection and the projection that keep it. *)
Theorem loss_example : loss_example_statement.
Proof.
move=> R; pose D (c : R) : 'M[R]_2 := diag_mx (\row_j if j == 0 then 1 else c).
have keeps c (v : 'cV[R]_2) : (D c *m v) 0 0 = v 0 0 by rewrite mul_diag_mx !mxE mul1r.
have product c d : D c *m D d = D (c * d).
  by rewrite mulmx_diag; congr diag_mx; apply/rowP => j; rewrite !mxE; case: ifP; rewrite ?mulr1.
have moves c : c != 1 -> D c != 1%:M by apply: contra_neq => /matrixP/(_ 1 1); rewrite !mxE.
exists (fun v => v 0 0), (D (-1)), (D 0); split=> [v|||].
- exact: differentiable_coord.
- by exists (const_mx 1), 0; rewrite !mxE oner_neq0.
- split=> //; first by rewrite moves // -subr_eq0 -opprD oppr_eq0 (pnatr_eq0 _ 2).
  rewrite /isometry tr_diag_mx product mulrNN mulr1 -diag_const_mx.
  by congr diag_mx; apply/rowP => j; rewrite !mxE if_same.
by split; rewrite ?product ?mulr0 ?tr_diag_mx // moves // eq_sym oner_neq0.
Qed.
