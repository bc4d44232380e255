(* Losses and gradients on the interpolating space, projected steps in the original basis, and the small widths. *)
From ExactQuiver Require Import Definitions.Descent Statements.Descent Statements.Optimisers.
From ExactQuiver Require Import Proofs.Basics Proofs.Backward Proofs.Training.
Set Implicit Arguments. Unset Strict Implicit. Unset Printing Implicit Defensive.
Import GRing.Theory Num.Theory.
Local Open Scope ring_scope.

Section Interpolation.
Variables (R : rcfType) (q : quiver) (n m : q -> nat).

(* The inclusions of narrower widths are a frame. *)
Lemma narrower_frame : narrower m n -> frame (incs R n m).
Proof.
move=> narrow; split=> i; have := narrow i; last by case: (hidden i) => // /eqP.
by case: (hidden i) => [|/eqP/eq_leq]; apply: isometry_inc.
Qed.

(* The inclusions are a morphism to interpolating weights from their top left blocks. *)
Lemma top_left_commutes (T : weights R n) : frame (incs R n m) -> interpolating m T ->
  commutes (incs R n m) (top_left m T) T.
Proof.
move=> fr zeros i e; have : Pr m T i e = T i e.
  by apply/matrixP => a b; rewrite mxE; case: ifP => // /andP[low left]; rewrite zeros.
rewrite PrE -[RHS]subr0 => /addrI/oppr_inj/subr0_eq/(congr1 (mulmx^~ (incs R n m (src e)))).
by rewrite /top_left /pull !mulmxA !(isometryKr _ (fr.1 _)).
Qed.

(* What Pr removes is orthogonal to the interpolating space. *)
Lemma Pr_orthogonal (G Z : weights R n) i e : interpolating m Z -> \tr ((G i e - Pr m G i e) *m (Z i e)^T) = 0.
Proof.
move=> zeros; apply: big1 => a _; rewrite mxE; apply: big1 => b _; rewrite !mxE.
by case: ifP => [/andP[low left]|_]; [rewrite zeros // mulr0|rewrite subrr mul0r].
Qed.

(* Isometries on both sides keep the inner product of A - B with Z. *)
Lemma trace_turned a b (Q : 'M[R]_a) (Q' : 'M[R]_b) A B Z : isometry Q -> isometry Q' ->
  \tr ((Q *m A *m Q'^T - Q *m B *m Q'^T) *m (Q *m Z *m Q'^T)^T) = \tr ((A - B) *m Z^T).
Proof.
move=> iso iso'; rewrite -mulmxBl -mulmxBr; move: (A - B) => D.
by rewrite !trmx_mul trmxK !mulmxA (isometryKr _ iso') mxtrace_mulC !mulmxA iso mul1mx.
Qed.

End Interpolation.

(* In both cases the inclusions are a morphism. *)
Theorem lem_F_7 : lem_F_7_statement.
Proof.
move=> R q P n m t widths.
have fr : frame (incs R n m) by case: widths; [apply: reduces_frame|apply: narrower_frame].
have losses (V : weights R m) T : commutes (incs R n m) V T -> loss P (Parameters T t) = loss P (Parameters V t).
  by move=> com; apply: (same_loss fr); last exact: morphism_carries_sums.
split=> [V|T /(top_left_commutes fr) com]; first exact/losses/commutes_push.
by split; [apply: losses|apply: (backprop_projected P fr (p := Parameters T t))].
Qed.

(* T is the projected gradient at Q^-1.W, which Q carries to W. *)
Theorem rem_F_6 : rem_F_6_statement.
Proof.
move=> R q P n m W Q t orth; have start : carried Q (Parameters W t) (Parameters (pull Q W) t).
  by split=> // i e; rewrite /= push_pull.
have := backprop_turned P orth start; rewrite /gamma_proj /step /projected.
move: (backprop P _) (backprop P _) => G' G [/= turned shifts]; exists (Pr m (weight G')); split.
- by move=> i e a b low left; rewrite mxE low left.
- move=> Z zeros; apply: big1 => i _; apply: big1 => e _.
  by rewrite turned -[RHS](Pr_orthogonal (weight G') e zeros); apply: trace_turned; apply: orth.1.
- move=> eta; split=> [i e|i] /=; last by rewrite shifts.
  by rewrite -[W i e](push_pull W e orth) /push mulmxBr mulmxBl -scalemxAr -scalemxAl.
Qed.

(* B is not a morphism of the weights. But it carries the forward sweep, and is a morphism of their transposes. *)
Theorem wide_gradient : wide_gradient_statement.
Proof.
move=> R q n m k W V al B [fr_al com] fr contains closed P t.
have fixes i c (A : 'M_(n i, c)) : spans (B i) A -> B i *m ((B i)^T *m A) = A.
  by case=> C ->; rewrite (isometryKl _ (fr.1 i)).
(* Each sum lies in the image of al, and so in that of B. *)
have carries : carries_sums P B (Parameters W t) (Parameters (pull B W) t).
  move=> s i before; have inside : spans (B i) (sum_at P (Parameters W t) s i).
    rewrite (@sums_carried _ _ P _ _ al _ (Parameters V t) fr_al) //; last exact: morphism_carries_sums.
    by have [C ->] := contains i; eexists; rewrite -mulmxA.
  rewrite -[LHS](fixes _ _ _ inside) {1}/sum_at /presum mulmx_sumr; congr (_ *m _); apply: eq_bigr => e _.
  by rewrite before /= !mulmxA.
split; first exact: (same_loss fr _ carries).
apply: (gradient_up fr _ carries) => // i e.
by rewrite /= /pull !trmx_mul trmxK fixes.
Qed.
