(* The action of a change of basis, and the functions that it keeps. *)
From ExactQuiver Require Import Definitions.Networks Definitions.Layers Definitions.Symmetries Statements.Symmetries.
From ExactQuiver Require Import Proofs.Basics Proofs.Layers.
Set Implicit Arguments. Unset Strict Implicit. Unset Printing Implicit Defensive.
Import GRing.Theory Num.Theory.
Local Open Scope ring_scope.

Section Inverses.
Variables (R : rcfType) (n : nat).
Implicit Types A B : 'M[R]_n.

(* A left inverse is the inverse. *)
Lemma invmx_unique A B : B *m A = 1%:M -> invmx A = B.
Proof. by move=> BA; have [_ unitA] := mulmx1_unit BA; rewrite -[LHS]mul1mx -BA mulmxK. Qed.

(* The inverse of a product. *)
Lemma invmx_product A B : A \in unitmx -> B \in unitmx -> invmx (A *m B) = invmx B *m invmx A.
Proof. by move=> unitA unitB; apply: invmx_unique; rewrite mulmxA mulmxKV // mulVmx. Qed.

End Inverses.

(* Both isomorphisms are in Proofs/Layers.v. *)
Theorem lem_3_1 : lem_3_1_statement.
Proof.
move=> R q n; split=> [|L layer bias is_neural]; first exact: merged_isomorphism.
by split; [apply: affine_isomorphism | apply: affine_presum].
Qed.

(* Each law holds edge by edge. *)
Theorem eq_3_1 : eq_3_1_statement.
Proof.
move=> R q n one; split=> [|g g' [unit_g fixed_g] [unit_g' fixed_g']|Q [iso fixed]].
- by split=> [|W i e]; [split=> // i; apply: unitmx1 | rewrite /act invmx1 mul1mx mulmx1].
- split=> [|W i e|c W Z i e|W i].
  + split; split=> i; rewrite ?unitmx_mul ?unitmx_inv ?unit_g ?unit_g' // => visible.
      by rewrite fixed_g // fixed_g' // mul1mx.
    by rewrite fixed_g // invmx1.
  + by rewrite /act invmx_product // !mulmxA.
  + by rewrite /act mulmxDr mulmxDl -scalemxAr -scalemxAl.
  by rewrite /merged mul_mxrow mul_mxrow_mxdiag.
split=> [|W i e]; first by split=> // i; have [] := mulmx1_unit (iso i).
by rewrite /act invmxK !(invmx_unique (iso _)).
Qed.

(* g is a morphism from W to g.W, and it commutes with the activations. *)
Theorem lem_D_3 : lem_D_3_statement.
Proof.
move=> R q n g rho W x [unit_g fixed]; apply: (same_feedforward (al := g)) => [i /fixed->|i e|i v].
- by rewrite /incs inc_id.
- by rewrite mulmxKV.
by rewrite /conjugate mulKmx.
Qed.

(* An isometry keeps the length, on which alone the factor depends. *)
Theorem lem_E_1 : lem_E_1_statement.
Proof. by move=> R h t n m; split=> [A v iso|Q v iso|/(isometry_inc R) iso v]; apply: radial_isometry. Qed.
