(* Isometric morphisms: composition, orthogonal factorisations, and the square case. *)
From ExactQuiver Require Import Definitions.Networks Definitions.Symmetries Statements.Morphisms.
From ExactQuiver Require Import Proofs.Basics Proofs.QR Proofs.Compression.
Set Implicit Arguments. Unset Strict Implicit. Unset Printing Implicit Defensive.
Import GRing.Theory Num.Theory.
Local Open Scope ring_scope.

Section Matrices.
Variable R : rcfType.

(* Lengths determine inner products. *)
Lemma polarisation n (u v : 'cV[R]_n) : dot u v *+ 2 = dot u u + dot v v - dot (u - v) (u - v).
Proof.
rewrite dotBr !(dotC (u - v)) !dotBr (dotC v u) opprB [_ - (_ - _)]addrC opprB.
by rewrite addrACA [dot u u + _]addrC subrK [dot v v + _]addrC subrK.
Qed.

(* So a linear map that keeps lengths is an isometry: compare the images of the basis vectors. *)
Lemma isometryP n m (A : 'M[R]_(n, m)) : isometry A <-> forall v, length (A *m v) = length v.
Proof.
split=> [iso v|lengths]; first exact: length_isometry.
have squares v : dot (A *m v) (A *m v) = dot v v.
  by rewrite -[LHS]sqr_sqrtr ?dot_ge0 // [Num.sqrt _]lengths sqr_sqrtr ?dot_ge0.
have products u v : dot (A *m u) (A *m v) = dot u v.
  by apply: (@pmulrnI _ 2) => //; rewrite [LHS]polarisation [RHS]polarisation -mulmxBr !squares.
have entry (B : 'M[R]_m) i j : B i j = dot (delta_mx i 0) (B *m delta_mx j 0).
  by rewrite /dot trmx_delta -rowE -colE !mxE.
by apply/matrixP => i j; rewrite [LHS]entry [RHS]entry -mulmxA -dot_mull products mul1mx.
Qed.

(* An isometry between spaces of one dimension is onto. *)
Lemma square_onto n m (A : 'M[R]_(n, m)) : m = n -> isometry A -> A *m A^T = 1%:M.
Proof. by move=> square; move: A; rewrite square; apply: isometry_onto. Qed.

End Matrices.

(* Remark I.5, vertex by vertex. *)
Lemma factorisation_exists (R : rcfType) (q : quiver) (n m : q -> nat) (al : maps R n m) :
  frame al -> exists Q, factorises Q al.
Proof.
case=> iso visible.
have /fin_all_exists[Q at_vertex] i : exists Q : 'M_(n i),
    [/\ isometry Q, ~~ hidden i -> Q = 1%:M & al i = Q *m incs R n m i].
  have [_|/visible[_ ->]] := boolP (hidden i); first by have [Q] := isometry_completion (iso i); exists Q.
  by exists 1%:M; rewrite mul1mx; split=> //; apply: isometry1.
by exists Q; do ?split; move=> i; case: (at_vertex i).
Qed.

(* The transpose of an isometry is a left inverse. *)
Theorem lem_I_3 : lem_I_3_statement.
Proof.
move=> R q n m p W V X; split=> [a b A||al be [fr_al com_al] [fr_be com_be]|al [[iso _] _] i u v same].
- exact: isometryP.
- split=> [|i e]; last by rewrite mulmx1 mul1mx.
  by apply: orthogonal_frame; split=> // i; apply: isometry1.
- by split=> [|i e]; [apply: frameM | rewrite mulmxA com_al -!mulmxA com_be].
by rewrite -(isometryKl u (iso i)) same isometryKl.
Qed.

(* Where al is square, al al^T and inc inc^T are the identity. *)
Theorem rem_I_6 : rem_I_6_statement.
Proof.
move=> R q n m W V al j [[iso _] com]; split; first split.
- case=> B [right left]; apply/eqP.
  by rewrite -(eqr_nat R) -!mxtrace1 -right -left mxtrace_mulC.
- by move=> square; exists (al j)^T; split; [apply: square_onto | apply: iso].
move=> square Q [_ factor]; split=> [Q' [_ factor']|i e leaves].
  have onto := square_onto square (isometry_inc R (eq_leq square)).
  by rewrite -[LHS]mulmx1 -[RHS]mulmx1 -onto !mulmxA -factor -factor'.
have onto : al (src e) *m (al (src e))^T = 1%:M by rewrite leaves square_onto.
by rewrite /correction -[W i e]mulmx1 -onto mulmxA com !factor /pad /push trmx_mul !mulmxA subrr.
Qed.

(* The induction along the quiver is same_feed, in Proofs/Basics.v. *)
Theorem prop_I_7 : prop_I_7_statement.
Proof. by move=> R q n m W V al [fr com] h t x; apply: same_function fr com. Qed.

(* The sweep of Proofs/Compression.v gives the morphism. *)
Theorem prop_I_12 : prop_I_12_statement.
Proof.
move=> R q n m W; split=> [red|red Q V U|V al [fr _]].
- have [Q [V [U dec]]] := decomposition_exists red W.
  by exists V, (fun i => Q i *m incs R n m i); apply: decomposition_morphism dec.
- exact: decomposition_morphism.
exact: factorisation_exists.
Qed.
