(* How the backward sweeps of two networks correspond, when isometries carry the forward sweep of one to the other. *)
From ExactQuiver Require Import Definitions.Backward Proofs.Basics.
Set Implicit Arguments. Unset Strict Implicit. Unset Printing Implicit Defensive.
Import GRing.Theory Num.Theory.
Local Open Scope ring_scope.

Section Sweeps.
Variables (R : rcfType) (q : quiver) (P : problem R q).
Implicit Types (i j : q) (n m : q -> nat).

(* A matrix at each vertex acts on a placed column as the matrix at that column's own vertex does. *)
Lemma placed_map n m (A : maps R n m) i (u : 'cV_(m i)) j : A j *m placed u j = placed (A i *m u) j.
Proof. by rewrite /placed; case: eqP => [->|_]; rewrite ?mulmx0 // !inc_id !mul1mx. Qed.

(* The recursion equation of the backward sweep: after k rounds, the top k levels have settled. *)
Lemma at_valueE n (p : parameters R n) s j : at_value P p s j = received P p s (at_value P p s) j.
Proof.
rewrite /at_value /against_quiver; set top := (\max_i _).+1; pose round k := iter k (received P p s) (fun=> 0).
suff settled k i : (top <= k + level i)%N -> round k i = round k.+1 i by exact: (settled top j (leq_addr _ _)).
elim: k i => [|k IH] i high; first by move: high; rewrite ltnNge leq_bigmax.
rewrite -[LHS]/(received P p s (round k) i) -[RHS]/(received P p s (round k.+1) i).
move: (round k) (round k.+1) IH => g g' IH; rewrite /received; congr (_ + _).
apply: eq_bigr => l _; apply: eq_bigr => e _; rewrite /placed; case: eqP => // starts.
by rewrite IH //; apply: leq_trans high _; rewrite addSnnS leq_add2l starts acyclic.
Qed.

Section Frame.
Variables (n m : q -> nat) (al : maps R n m) (p : parameters R n) (p' : parameters R m).
Hypothesis fr : frame al.
Hypothesis shifts : shift p =1 shift p'.

(* The frame carries the sum that enters a vertex, whenever it carries the values before that vertex. *)
Definition carries_sums : Prop := forall s i,
  (forall e : 'I_(deg i), value_at P p s (src e) = al (src e) *m value_at P p' s (src e)) ->
  sum_at P p s i = al i *m sum_at P p' s i.

(* A morphism does. *)
Lemma morphism_carries_sums : commutes al (weight p') (weight p) -> carries_sums.
Proof. by move=> com s i; apply: same_presum. Qed.

Hypothesis carries : carries_sums.

(* Then the frame carries every value, *)
Lemma values_carried s i : value_at P p s i = al i *m value_at P p' s i.
Proof.
elim/quiver_induction: i => i /carries; rewrite /sum_at /value_at !valueE => ->.
case: ifP => [/source_visible/fr.2[same ->]|_]; first by rewrite /incs same inc_id mul1mx.
by rewrite shifts (radial_isometry _ _ _ (fr.1 i)).
Qed.

(* and every sum. *)
Lemma sums_carried s i : sum_at P p s i = al i *m sum_at P p' s i.
Proof. by apply: carries => e; apply: values_carried. Qed.

(* So the outputs are equal, *)
Lemma same_output s : output P p s = output P p' s.
Proof.
rewrite /output /neural -!/(value_at _ _ _) values_carried; have [same ->] := fr.2 _ (out_visible q).
by move: (value_at _ _ _ _); rewrite /incs same => v; rewrite inc_id mul1mx.
Qed.

(* and so are the losses, *)
Lemma same_loss : loss P p = loss P p'.
Proof. by apply: eq_bigr => s _; rewrite same_output. Qed.

(* and the two backward sweeps start alike. *)
Lemma same_start s : at_output P p s = al (out q) *m at_output P p' s.
Proof.
rewrite /at_output same_output; have [same ->] := fr.2 _ (out_visible q).
by rewrite /incs same inc_id mul1mx.
Qed.

(* The Jacobians commute with the frame, *)
Lemma pullback_up s i g : pullback P p s i (al i *m g) = al i *m pullback P p' s i g.
Proof.
rewrite /pullback sums_carried shifts (length_isometry _ (fr.1 i)) (dot_isometry _ _ (fr.1 i)).
by rewrite mulmxDr -!scalemxAr.
Qed.

(* and with its transpose. *)
Lemma pullback_down s i g : (al i)^T *m pullback P p s i g = pullback P p' s i ((al i)^T *m g).
Proof.
rewrite /pullback sums_carried shifts (length_isometry _ (fr.1 i)) dot_mull.
by rewrite mulmxDr -!scalemxAr (isometryKl _ (fr.1 i)).
Qed.

(* The gradients in the shifts are equal as soon as the narrow sweep is the wide one, restricted. *)
Lemma same_shift_gradient : (forall s i, (al i)^T *m at_value P p s i = at_value P p' s i) ->
  shift (backprop P p) =1 shift (backprop P p').
Proof.
move=> down i /=; case: ifP => // _; apply: eq_bigr => s _.
by rewrite /at_shift sums_carried shifts (length_isometry _ (fr.1 i)) dot_mull down.
Qed.

Section Morphism.
Hypothesis com : commutes al (weight p') (weight p).

(* Along a morphism, the narrow sweep is the wide one, restricted. *)
Lemma at_value_down s j : (al j)^T *m at_value P p s j = at_value P p' s j.
Proof.
rewrite /at_value /against_quiver; elim: (\max_i _).+1 j => [|k IH] j; first exact: mulmx0.
have down := placed_map (fun i => (al i)^T).
rewrite !iterS [received P p s _ _]/received mulmxDr down same_start (isometryKl _ (fr.1 _)); congr (_ + _).
rewrite mulmx_sumr; apply: eq_bigr => i _; rewrite mulmx_sumr; apply: eq_bigr => e _.
by rewrite down mulmxA -trmx_mul com trmx_mul -mulmxA pullback_down IH.
Qed.

(* So al^T G = G_red al^T on each edge, *)
Lemma gradient_rows i e : (al i)^T *m weight (backprop P p) i e = weight (backprop P p') i e *m (al (src e))^T.
Proof.
rewrite /= mulmx_sumr mulmx_suml; apply: eq_bigr => s _.
by rewrite values_carried trmx_mul !mulmxA pullback_down at_value_down.
Qed.

End Morphism.

(* The wide gradient vanishes on what the values do not reach. *)
Lemma gradient_columns i e :
  weight (backprop P p) i e *m al (src e) *m (al (src e))^T = weight (backprop P p) i e.
Proof.
rewrite /= !mulmx_suml; apply: eq_bigr => s _.
by rewrite values_carried trmx_mul !mulmxA (isometryKr _ (fr.1 _)).
Qed.

Section Transposed.
Hypothesis com_back : forall i e, (weight p i e)^T *m al i = al (src e) *m (weight p' i e)^T.

(* Along a morphism of the transposed weights, the frame carries the narrow sweep to the wide one. *)
Lemma at_value_up s j : at_value P p s j = al j *m at_value P p' s j.
Proof.
rewrite /at_value /against_quiver; elim: (\max_i _).+1 j => [|k IH] j; first by rewrite /= mulmx0.
rewrite !iterS [received P p' s _ _]/received mulmxDr placed_map -same_start; congr (_ + _).
rewrite mulmx_sumr; apply: eq_bigr => i _; rewrite mulmx_sumr; apply: eq_bigr => e _.
by rewrite placed_map IH pullback_up !mulmxA com_back.
Qed.

(* So it carries the whole gradient. *)
Lemma gradient_up : backprop P p =p on_weights (push al) (backprop P p').
Proof.
split=> [i e|]; last by apply: same_shift_gradient => s i; rewrite at_value_up (isometryKl _ (fr.1 i)).
rewrite /= /push mulmx_sumr mulmx_suml; apply: eq_bigr => s _.
by rewrite /at_sum at_value_up pullback_up values_carried trmx_mul !mulmxA.
Qed.

End Transposed.
End Frame.
End Sweeps.

Arguments morphism_carries_sums {R q} P {n m al p p'} _ s i _.
