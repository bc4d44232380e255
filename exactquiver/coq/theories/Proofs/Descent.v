(* Theorem 4.7 and its variants, from the general theorem of Proofs/Training.v. The first identity is that theorem along
   Q, with no correction term. The second is the same along the inclusions, with the correction term Q^-1.U. *)
From ExactQuiver Require Import Definitions.Descent Definitions.Layers Definitions.Symmetries.
From ExactQuiver Require Import Statements.Descent Statements.Optimisers.
From ExactQuiver Require Import Proofs.Basics Proofs.Layers Proofs.Compression Proofs.Backward Proofs.Training.
Set Implicit Arguments. Unset Strict Implicit. Unset Printing Implicit Defensive.
Import GRing.Theory Num.Theory.
Local Open Scope ring_scope.

Section Identities.
Variables (R : rcfType) (q : quiver) (n m : q -> nat) (W : weights R n) (Q : maps R n n) (V : weights R m).
Variable U : weights R n.
Arguments W : clear implicits.
Arguments U : clear implicits.

(* What the identities need of a decomposition: neither the reduced widths nor a triangular V. *)
Record splitting : Prop := Splitting {
  split_orthogonal : orthogonal Q;
  split_frame : frame (incs R n m);
  split_sum : forall i e, W i e = push Q (pad n V) i e + U i e;
  split_unreached : forall i e, U i e *m (Q (src e) *m incs R n m (src e)) = 0
}.

(* A decomposition is one. *)
Lemma decomposition_splitting : reduces n m -> decomposition W Q V U -> splitting.
Proof. by move=> /(reduces_frame R) fr [orth _ sum U0]; split. Qed.

(* Q carries Q^-1.W to W. *)
Lemma turned_start t : orthogonal Q -> carried Q (Parameters W t) (Parameters (pull Q W) t).
Proof. by move=> orth; split=> // i e; rewrite /= push_pull. Qed.

(* The first identity, for any gradients that Q carries. *)
Lemma first_general o eta F t k : orthogonal Q -> equivariant o ->
  (forall p p', carried Q p p' -> carried Q (F p) (F p')) -> first_identity (train o eta F k) W Q t.
Proof.
move=> orth equi turned; apply/(lifts0 Q); apply: (train_lifts eta equi orth.1) => [p p' /lifts0/turned //|].
exact/lifts0/turned_start.
Qed.

Hypothesis splits : splitting.

(* Q^-1.W = V + Q^-1.U, *)
Lemma lifted_start t : lifts (incs R n m) (pull Q U) (Parameters (pull Q W) t) (Parameters V t).
Proof.
have [/orthogonal_frame fr _ sum _] := splits; split=> // i e /=.
by rewrite -(pull_push (push _ V) e fr) /pull sum mulmxDr mulmxDl.
Qed.

(* and Q^-1.U vanishes on the first coordinates. *)
Lemma turned_unreached i e : pull Q U i e *m incs R n m (src e) = 0.
Proof. by rewrite /pull -!mulmxA (split_unreached splits) mulmx0. Qed.

(* Both identities, for any equivariant optimiser. *)
Lemma identities_general o P eta t k : equivariant o ->
  first_identity (train o eta (backprop P) k) W Q t /\
  second_identity (train o eta (projected m (backprop P)) k) (train o eta (backprop P) k) W Q V U t.
Proof.
have [orth fr _ _] := splits; move=> equi; split.
  by apply: (first_general _ _ _ orth equi) => p p'; apply: backprop_turned.
apply: (train_lifts eta equi fr.1 _ k (lifted_start t)) => p p' now.
exact: (backprop_projected P fr (lifts_commutes fr turned_unreached now) now.2).
Qed.

(* Both identities, for gradient descent. *)
Lemma identities_plain : both_identities W Q V U.
Proof.
move=> P eta t k; have := identities_general P eta t k (@plain_equivariant R).
by rewrite /first_identity /second_identity !train_plain.
Qed.

(* With a penalty, each projected step multiplies the correction term by 1 - 2 eta kappa. *)
Lemma second_penalised P kappa eta t k :
  second_identity (iter k (step eta (projected m (penalised P kappa)))) (iter k (step eta (penalised P kappa)))
                  W Q V (fun i e => (1 - 2%:R * eta * kappa) ^+ k *: U i e) t.
Proof.
set c := 1 - _; apply: (@lifts_eq _ _ _ _ (incs R n m) (fun i e => c ^+ k *: pull Q U i e)) => [|i e]; last first.
  by rewrite /pull -scalemxAr -scalemxAl.
elim: k => [|k now]; first by apply: (lifts_eq (lifted_start t)) => i e; rewrite scale1r.
have unreached i e : c ^+ k *: pull Q U i e *m incs R n m (src e) = 0 by rewrite -scalemxAl turned_unreached scaler0.
apply: (lifts_eq (step_lifts eta now (penalised_projected P (split_frame splits) kappa unreached now))) => i e.
by rewrite exprS -[RHS]scalerA scalerBl scale1r [eta *: _]scalerA mulrCA mulrA.
Qed.

End Identities.

(* The plain optimiser, on a decomposition. *)
Theorem thm_4_7 : thm_4_7_statement.
Proof. by move=> R q n m W Q V U red dec; apply: (identities_plain (decomposition_splitting red dec)). Qed.

(* Any equivariant optimiser, on a decomposition. *)
Theorem equivariant_descent : equivariant_descent_statement.
Proof.
by move=> R q n m W Q V U red dec o P eta t k; apply: (identities_general (decomposition_splitting red dec)).
Qed.

(* Momentum is equivariant. *)
Theorem sec_6_momentum : sec_6_momentum_statement.
Proof.
move=> R q n m W Q V U red dec P beta eta t k.
exact: (equivariant_descent red dec P eta t k (momentum_equivariant beta)).
Qed.

(* Q carries the penalised gradient, so the first identity stands. *)
Theorem sec_6_l2 : sec_6_l2_statement.
Proof.
move=> R q n m W Q V U red /(decomposition_splitting red) splits P kappa eta t k.
split; last exact: (second_penalised splits).
have orth := split_orthogonal splits; rewrite /first_identity -!train_plain.
by apply: (first_general W _ _ _ orth (@plain_equivariant R)) => p p'; apply: penalised_turned.
Qed.

(* A factorised morphism is a splitting. Its inclusions are isometries, since inc = Q^T al. *)
Theorem thm_I_11 : thm_I_11_statement.
Proof.
move=> R q n m W V al Q [[iso visible] com] [orth factor].
have fr : frame (incs R n m).
  split=> [i|i /visible[] //]; rewrite -[incs _ _ _ i](isometryKl _ (orth.1 i)) -factor.
  exact: isometryM (isometryT (orth.1 i)) (iso i).
split.
  apply: (interpolating_morphism (V := V) fr) => i e.
  by rewrite /pull -!mulmxA -factor com factor -mulmxA (isometryKl _ (orth.1 i)).
apply: identities_plain; split=> // i e; first by rewrite /correction addrC subrK.
rewrite mulmxBl -{1}factor com factor /push /pad /push !mulmxA.
by rewrite (isometryKr _ (orth.1 _)) (isometryKr _ (fr.1 _)) subrr.
Qed.

(* The shifts have been parameters all along. *)
Theorem thm_H_4 : thm_H_4_statement.
Proof.
move=> R q n m W red; have [Q [V [U [dec same]]]] := (conj_G_17 R n).2 m W red.
by exists Q, V, U; split; [exact: dec|exact: same|exact: (identities_plain (decomposition_splitting red dec))].
Qed.

(* No step needed a bias, so only the widths are new. *)
Theorem prop_H_1 : prop_H_1_statement.
Proof.
move=> R q L layer n no_bias; have [m red] := reduced_exists n.
have [_ first middle last] := chain_widths no_bias red.
exists m; split=> [|k lt||W]; [exact: first| |exact: last|exact: thm_H_4].
by rewrite middle // big_nil addn0.
Qed.
