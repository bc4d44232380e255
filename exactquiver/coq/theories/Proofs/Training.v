(* One theorem behind every form of Theorem 4.7: if the gradients of two networks correspond along some isometries,
   an equivariant optimiser keeps the networks in correspondence. Then the two ways in which gradients correspond. *)
From ExactQuiver Require Import Definitions.Descent Proofs.Basics Proofs.Backward.
Set Implicit Arguments. Unset Strict Implicit. Unset Printing Implicit Defensive.
Import GRing.Theory Num.Theory.
Local Open Scope ring_scope.

Section Optimisers.
Variable R : rcfType.

(* Plain descent is equivariant, *)
Lemma plain_equivariant : equivariant (@plain R).
Proof. by move=> a a' b b' A B [|G rest] _ _ //=; rewrite mulmx0 mul0mx. Qed.

(* and so is momentum. *)
Lemma momentum_equivariant (beta : R) : equivariant (momentum beta).
Proof.
move=> a a' b b' A B gradients _ _; elim: gradients => [|G rest /= ->] /=; first by rewrite mulmx0 mul0mx.
by rewrite mulmxDr mulmxDl -scalemxAr -scalemxAl.
Qed.

(* Training with the plain optimiser is repeating the step. *)
Lemma train_plain (q : quiver) (n : q -> nat) eta F k (p : parameters R n) :
  train plain eta F k p = iter k (step eta F) p.
Proof. by rewrite /train; elim: k => //= k <-. Qed.

End Optimisers.

Section Projection.
Variables (R : rcfType) (q : quiver) (n m : q -> nat).

(* inc inc^T keeps the first rows. *)
Lemma first_rows a b r (A : 'M[R]_(a, b)) i j : (inc R a r *m (inc R a r)^T *m A) i j = if (i < r)%N then A i j else 0.
Proof.
rewrite tr_pid_mx mul_pid_mx !minnn mxE (bigD1 i) //= big1 ?addr0 => [|k]; last first.
  by rewrite mxE eq_sym -val_eqE /= => /negbTE->; rewrite mul0r.
by rewrite mxE eqxx; case: (i < r)%N; rewrite ?mul1r ?mul0r.
Qed.

(* Definition 4.6 as a formula: the bottom left block is the left columns, less their top rows. *)
Lemma PrE (G : weights R n) i e (left := G i e *m incs R n m (src e) *m (incs R n m (src e))^T) :
  Pr m G i e = G i e - (left - incs R n m i *m (incs R n m i)^T *m left).
Proof.
have leftE a b : left a b = if (b < m (src e))%N then G i e a b else 0.
  by rewrite -[left]trmxK mxE /left !trmx_mul trmxK mulmxA first_rows mxE.
apply/matrixP => a b; rewrite mxE 3![in RHS]mxE [(- _ : 'M__) a b]mxE first_rows leftE.
by case: (ltnP a); case: (ltnP b); rewrite /= ?subrr ?subr0 ?subrr.
Qed.

(* Pr leaves alone a matrix whose left columns lie in the top rows. *)
Lemma Pr_id (G : weights R n) i e X : isometry (incs R n m i) ->
  G i e *m incs R n m (src e) = incs R n m i *m X -> Pr m G i e = G i e.
Proof. by move=> iso inside; rewrite PrE inside !mulmxA (isometryKr _ iso) subrr subr0. Qed.

(* So weights are interpolating if the inclusions are a morphism to them. *)
Lemma interpolating_morphism V (T : weights R n) : frame (incs R n m) -> commutes (incs R n m) V T -> interpolating m T.
Proof. by move=> fr com i e a b low left; rewrite -(Pr_id (fr.1 i) (com i e)) mxE low left. Qed.

End Projection.

Section Training.
Variables (R : rcfType) (q : quiver) (n m : q -> nat) (al : maps R n m).
Implicit Type U : weights R n.

(* The weights of p are al V al^T + U, where V are those of p', and the shifts are equal. *)
Definition lifts U (p : parameters R n) (p' : parameters R m) : Prop :=
  p =p on_weights (fun V i e => push al V i e + U i e) p'.

(* The same with U = 0. *)
Definition carried (p : parameters R n) (p' : parameters R m) : Prop := p =p on_weights (push al) p'.

(* If U vanishes on the image of al, then al is a morphism. *)
Lemma lifts_commutes U p p' : frame al -> (forall i e, U i e *m al (src e) = 0) -> lifts U p p' ->
  commutes al (weight p') (weight p).
Proof. by move=> fr U0 [sum _] i e; rewrite sum /= mulmxDl U0 addr0 commutes_push. Qed.

(* Steps along directions that correspond up to D take eta D from U. *)
Lemma step_lifts eta U D F F' p p' : lifts U p p' -> lifts D (F p) (F' p') ->
  lifts (fun i e => U i e - eta *: D i e) (step eta F p) (step eta F' p').
Proof.
move=> [sum shifts] [dsum dshifts]; split=> [i e|i] /=; last by rewrite shifts dshifts.
by rewrite sum dsum /= /push mulmxBr mulmxBl -scalemxAr -scalemxAl scalerDr opprD addrACA.
Qed.

(* Only the values of U matter. *)
Lemma lifts_eq U U' p p' : lifts U p p' -> (forall i e, U i e = U' i e) -> lifts U' p p'.
Proof. by move=> [sum shifts] same; split=> // i e; rewrite sum /= same. Qed.

(* The two relations agree when U = 0. *)
Lemma lifts0 p p' : lifts (fun i e => 0) p p' <-> carried p p'.
Proof. by split; case=> sum shifts; split=> // i e; rewrite sum /= addr0. Qed.

(* The general theorem. The induction also carries every gradient so far. *)
Lemma train_lifts o eta U F F' : equivariant o -> (forall i, isometry (al i)) ->
    (forall p p', lifts U p p' -> carried (F p) (F' p')) ->
  forall k p p', lifts U p p' -> lifts U (train o eta F k p) (train o eta F' k p').
Proof.
move=> equi iso gradients k p p' start.
pose histories (h : seq (parameters R n)) (h' : seq (parameters R m)) :=
  (forall i e, [seq weight G i e | G <- h] = [seq al i *m X *m (al (src e))^T | X <- [seq weight G i e | G <- h']])
  /\ forall i, [seq shift G i | G <- h] = [seq shift G i | G <- h'].
pose wide k := iter k (advance o eta F) (p, [::]); pose narrow k := iter k (advance o eta F') (p', [::]).
suff [] : lifts U (wide k).1 (narrow k).1 /\ histories (wide k).2 (narrow k).2 by [].
elim: k => [//|k]; rewrite /wide /narrow !iterS.
case: (iter _ _ _) => r h; case: (iter _ _ _) => r' h' [/= now [edges shifts]].
have longer : histories (F r :: h) (F' r' :: h').
  by have [G g] := gradients _ _ now; split=> [i e|i] /=; rewrite ?G ?edges ?g ?shifts.
split=> //; apply: (lifts_eq (step_lifts eta (D := fun i e => 0) now _)) => [|i e]; last by rewrite scaler0 subr0.
apply/lifts0; case: longer; move: (F r :: h) (F' r' :: h') => l l' all_edges all_shifts.
by split=> [i e|i] /=; rewrite ?all_shifts // all_edges equi.
Qed.

End Training.

Section Gradients.
Variables (R : rcfType) (q : quiver) (P : problem R q) (n m : q -> nat).

(* An orthogonal change of basis carries the gradient. *)
Lemma backprop_turned (Q : maps R n n) p p' : orthogonal Q -> carried Q p p' ->
  carried Q (backprop P p) (backprop P p').
Proof.
move=> orth [turned shifts]; have fr := orthogonal_frame orth.
have com : commutes Q (weight p') (weight p) by move=> i e; rewrite turned commutes_push.
apply: gradient_up => //; first exact: morphism_carries_sums.
by move=> i e; rewrite turned /= /push !trmx_mul trmxK !mulmxA (isometryKr _ (orth.1 i)).
Qed.

(* It carries the penalty's gradient too. *)
Lemma penalised_turned (Q : maps R n n) kappa p p' : orthogonal Q -> carried Q p p' ->
  carried Q (penalised P kappa p) (penalised P kappa p').
Proof.
move=> orth car; have [G g] := backprop_turned orth car; split=> [i e|]; last exact: g.
rewrite /penalised; move: (backprop P p) (backprop P p') G => B B' /= ->.
by rewrite car.1 /= /push mulmxDr mulmxDl -scalemxAr -scalemxAl.
Qed.

Hypothesis fr : frame (incs R n m).

(* Where the inclusions are a morphism, the projected gradient is the narrow gradient, padded. *)
Lemma backprop_projected p p' : commutes (incs R n m) (weight p') (weight p) -> shift p =1 shift p' ->
  carried (incs R n m) (projected m (backprop P) p) (backprop P p').
Proof.
move=> com shifts; have carries := morphism_carries_sums P com.
split=> [i e|]; last exact: same_shift_gradient (at_value_down fr shifts carries com).
rewrite -[LHS]/(Pr m (weight (backprop P p)) i e) PrE (gradient_columns fr shifts carries) opprB addrC subrK.
by rewrite -mulmxA (gradient_rows fr shifts carries com) mulmxA.
Qed.

(* With a penalty, the projected gradient also holds 2 kappa U, since Pr leaves the weights alone. *)
Lemma penalised_projected kappa U p p' : (forall i e, U i e *m incs R n m (src e) = 0) -> lifts (incs R n m) U p p' ->
  lifts (incs R n m) (fun i e => (2%:R * kappa) *: U i e) (projected m (penalised P kappa) p) (penalised P kappa p').
Proof.
move=> U0 now; have com := lifts_commutes fr U0 now; have [G g] := backprop_projected com now.2.
split=> [i e|]; last exact: g.
move: G; rewrite /projected /penalised; move: (backprop P p) (backprop P p') => B B' /= G.
transitivity (Pr m (weight B) i e + (2%:R * kappa) *: Pr m (weight p) i e).
  by apply/matrixP => a b; rewrite !mxE; case: ifP; rewrite ?mulr0 ?addr0.
by rewrite G (Pr_id (fr.1 i) (com i e)) now.1 /= /push mulmxDr mulmxDl -scalemxAr -scalemxAl scalerDr addrA.
Qed.

End Gradients.
