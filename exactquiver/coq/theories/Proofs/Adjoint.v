(* The backward sweep is the adjoint of the linearised forward sweep. This is the algebraic half of backpropagation. *)
From ExactQuiver Require Import Definitions.Backward Proofs.Basics Proofs.Backward.
Set Implicit Arguments. Unset Strict Implicit. Unset Printing Implicit Defensive.
Import GRing.Theory Num.Theory Order.Theory.
Local Open Scope ring_scope.

Section Linearity.
Variables (R : rcfType) (k : nat).
Implicit Types u v w : 'cV[R]_k.

(* The inner product is linear: in sums, *)
Lemma dotDr u v w : dot u (v + w) = dot u v + dot u w.
Proof. by rewrite /dot mulmxDr mxE. Qed.

(* in multiples, *)
Lemma dotZr c u v : dot u (c *: v) = c * dot u v.
Proof. by rewrite /dot -scalemxAr mxE. Qed.

(* at zero, *)
Lemma dot0r u : dot u 0 = 0.
Proof. by rewrite /dot mulmx0 mxE. Qed.

(* and in finite sums. *)
Lemma dot_sumr I (r : seq I) u (v : I -> 'cV_k) : dot u (\sum_(i <- r) v i) = \sum_(i <- r) dot u (v i).
Proof. by rewrite /dot mulmx_sumr summxE. Qed.

(* Only the zero vector has length 0. *)
Lemma length_eq0 v : length v = 0 -> v = 0.
Proof. by move/eqP; rewrite sqrtr_eq0 => le0; apply/dot_eq0/le_anti; rewrite le0 dot_ge0. Qed.

End Linearity.

Section Adjoint.
Variables (R : rcfType) (q : quiver) (P : problem R q) (n : q -> nat) (p d : parameters R n).
Implicit Types (i j : q) (b : forall i, 'cV[R]_(n i)).

(* A placed column meets only its own vertex. *)
Lemma dot_placed b i (u : 'cV_(n i)) : \sum_j dot (b j) (placed u j) = dot (b i) u.
Proof. by rewrite (bigD1 i) //= /placed eqxx inc_id mul1mx big1 ?addr0 // => j /negbTE->; rewrite dot0r. Qed.

Section Sample.
Variable s : 'I_(samples P).

(* The change in the sum that enters i, if the parameters change by d and the values by b. *)
Definition linearised_sum b i : 'cV[R]_(n i) :=
  \sum_e (weight p i e *m b (src e) + weight d i e *m value_at P p s (src e)).

(* The change in the value of i, if its sum changes by w. *)
Definition pushforward i (w : 'cV[R]_(n i)) : 'cV[R]_(n i) :=
  let v := sum_at P p s i in let r := length v in let t := shift p i in
  lam P i r t *: w + (mu P i r t * dot v w + nu P i r t * shift d i) *: v.

(* The change in every value. *)
Definition linearised : forall i, 'cV[R]_(n i) :=
  along_quiver (fun=> 0) (fun b i => if is_source i then 0 else pushforward (linearised_sum b i)).

(* Its recursion equation. *)
Lemma linearisedE i : linearised i = if is_source i then 0 else pushforward (linearised_sum linearised i).
Proof. by apply: along_quiverE => b b' j same; rewrite /linearised_sum; under eq_bigr do rewrite same. Qed.

(* The adjoint at one vertex. At a source every term is 0. *)
Lemma vertex_adjoint i : dot (linearised i) (at_value P p s i)
  = dot (at_sum P p s i) (linearised_sum linearised i) + at_shift P p s i * shift d i.
Proof.
rewrite linearisedE /at_shift; case: ifP => [/eqP source|_].
  have empty (f : 'I_(deg i) -> 'cV[R]_(n i)) : \sum_e f e = 0 by move: f; rewrite source => f; rewrite big_ord0.
  by rewrite /linearised_sum /sum_at /presum !empty !(dotC 0) !dot0r mulr0 mul0r addr0.
rewrite /pushforward /at_sum /pullback; move: (linearised_sum _ i) (sum_at P p s i) (at_value P p s i) => w v g.
rewrite dotC [X in _ = X + _]dotC !dotDr !dotZr (dotC g w) (dotC g v) (dotC w v) mulrDl addrA.
by rewrite [_ * dot v w * _]mulrAC [_ * shift d i * _]mulrAC.
Qed.

(* Summed over the vertices, the terms that pass along the edges cancel. *)
Lemma sample_adjoint : dot (at_output P p s) (linearised (out q))
  = inner (fun i e => at_sum P p s i *m (value_at P p s (src e))^T) (weight d) + \sum_i at_shift P p s i * shift d i.
Proof.
apply: (addIr (\sum_i \sum_e dot (at_sum P p s i) (weight p i e *m linearised (src e)))).
transitivity (\sum_j dot (linearised j) (at_value P p s j)).
  under [RHS]eq_bigr do rewrite at_valueE dotDr dot_sumr.
  rewrite big_split /= dot_placed dotC exchange_big; congr (_ + _); apply: eq_bigr => i _.
  under [RHS]eq_bigr do rewrite dot_sumr.
  by rewrite exchange_big; apply: eq_bigr => e _; rewrite dot_placed dotC dot_mull.
rewrite -!big_split; apply: eq_bigr => i _ /=; rewrite vertex_adjoint addrAC -big_split dot_sumr; congr (_ + _).
apply: eq_bigr => e _ /=; rewrite dotDr addrC; congr (_ + _).
by rewrite -mulmxA -trmx_mul mxtrace_mulC trace_mx11 dotC.
Qed.

End Sample.

(* Summed over the samples, for a change that keeps the fixed shifts. *)
Lemma backprop_adjoint : (forall i, ~~ trainable P i -> shift d i = 0) ->
  \sum_s dot (at_output P p s) (linearised s (out q))
  = inner (weight (backprop P p)) (weight d) + \sum_i shift (backprop P p) i * shift d i.
Proof.
move=> fixed; under eq_bigr do rewrite sample_adjoint.
rewrite big_split /=; congr (_ + _); rewrite exchange_big; apply: eq_bigr => i _.
  by rewrite exchange_big; apply: eq_bigr => e _; rewrite mulmx_suml raddf_sum.
by rewrite -mulr_suml; case: ifPn => // /fixed->; rewrite !mulr0.
Qed.

End Adjoint.

Arguments linearised {R q} P {n} p d s i.
Arguments linearised_sum {R q} P {n} p d s b i.
