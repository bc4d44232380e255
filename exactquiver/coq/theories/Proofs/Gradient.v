(* The backward sweep is the derivative of the loss: the chain rule gives the tangent of every value going forward, and
   the backward sweep is the adjoint of that recursion. Then the squared error as an example. *)
From mathcomp Require Import all_ssreflect all_algebra.
From mathcomp Require Import boolp classical_sets functions reals topology normedtype derive realfun.
From ExactQuiver Require Import Definitions.Derivatives Statements.Gradient.
From ExactQuiver Require Import Proofs.Basics Proofs.Backward Proofs.Adjoint Proofs.Calculus.
Set Implicit Arguments. Unset Strict Implicit. Unset Printing Implicit Defensive.
Import GRing.Theory Num.Theory Order.Theory numFieldNormedType.Exports.
Local Open Scope ring_scope.

Section Curve.
Variables (R : realType) (q : quiver) (P : problem R q) (n : q -> nat) (c : R -> parameters R n) (d : parameters R n).
Hypothesis true_at_start : true_derivatives P (c 0).
Hypothesis dc : parameters_tangent c d.
Hypothesis fixed : forall i x, ~~ trainable P i -> shift (c x) i = shift (c 0) i.

(* A fixed shift has no tangent. *)
Lemma fixed_tangent i : ~~ trainable P i -> shift d i = 0.
Proof.
move=> untrained; apply: tangent_unique (dc.2 i) _.
by apply: (tangent_eq (tangent_cst (shift (c 0) i))) => // x; rewrite [RHS]fixed.
Qed.

(* The linearised forward sweep gives the tangent of every value. *)
Lemma value_tangent s i : matrix_tangent (fun x => value_at P (c x) s i) (linearised P (c 0) d s i).
Proof.
elim/quiver_induction: i => i IH; rewrite linearisedE (funext (fun x => valueE _ (weight (c x)) _ _ i)).
case: ifPn => [_ k l|enters]; first by rewrite [X in tangent _ X]mxE; apply: tangent_cst.
have dv : matrix_tangent (fun x => sum_at P (c x) s i) (linearised_sum P (c 0) d s (linearised P (c 0) d s) i).
  by apply: matrix_tangent_sum => e; apply: matrix_tangentM (dc.1 i e) (IH e).
have /= := (true_at_start s).2 i enters; rewrite /pushforward.
case: ifPn => [/eqP r0 limit|r0 [h' [dh -> -> ->]]]; last exact: (radial_off_origin dv (dc.2 i) r0 dh).
rewrite r0 [X in _ + _ *: X](length_eq0 r0) scaler0 addr0; apply: (radial_at_origin dv (dc.2 i) r0).
move=> epsilon /limit[delta d0 close]; exists delta => // r x small near_t.
by apply: close => //; apply: fixed.
Qed.

(* So the loss has the tangent that the backward sweep predicts. *)
Lemma loss_tangent (G := backprop P (c 0)) :
  tangent (fun x => loss P (c x)) (inner (weight G) (weight d) + \sum_i shift G i * shift d i).
Proof.
rewrite -(backprop_adjoint _ fixed_tangent); apply: tangent_sum => s.
exact: ((true_at_start s).1 _ _ _ (value_tangent s (i := out q))).
Qed.

End Curve.

Theorem gradient : gradient_statement.
Proof. by move=> R q P n p true_at_p c d start; rewrite -start in true_at_p *; apply: loss_tangent. Qed.

Section SquaredError.
Variables (R : realType) (q : quiver) (n : q -> nat) (N : nat) (x : 'I_N -> q -> nat -> R) (y : 'I_N -> nat -> R).
Variables (h h' : q -> R -> R).
Hypothesis dh : forall i r, has_derivative (h i) r (h' i r).

(* The squared error has the gradient 2 (f - y) everywhere. *)
Lemma squared_cost trained (p : parameters R n) s : true_cost_gradient (squared_error h h' trained x y) p s.
Proof.
move=> f w start df; have entry k (v : 'cV[R]_k) (l : 'I_k) : (entries v)`_l = v l 0.
  by rewrite (nth_map l) ?size_enum_ord // nth_ord_enum.
have error l := tangentB (df l 0) (tangent_cst (y s l)).
apply: (tangent_eq (tangent_sum (index_enum _) (fun l => tangentM (error l) (error l)))) => [u|].
  by rewrite /= size_map size_enum_ord big_mkord; apply: eq_bigr => l _; rewrite entry.
rewrite dotE; apply: eq_bigr => l _.
by rewrite [in RHS]mxE /= entry start subr0 -mulrA mulr_natl.
Qed.

(* Its Jacobians are the true ones away from the origin, *)
Lemma squared_off_origin trained i r t : r != 0 -> true_off_origin (squared_error h h' trained x y) i r t.
Proof. by move=> /negbTE r0; exists (h' i (r - t)); split; rewrite //= r0. Qed.

(* and at the origin too if h(0) = 0 and the shift stays 0, for then h(r) / r is a difference quotient. *)
Lemma squared_at_origin i : h i 0 = 0 -> true_at_origin (squared_error h h' (fun=> false) x y) i 0.
Proof.
move=> h0 epsilon e0; have /tangentP/cvgr_dist_lt/(_ _ e0)/nbhs_ballP[delta d0 close] := dh i 0.
exists delta => // r t /andP[r0 small] _ -> //=.
rewrite eqxx subr0 oppr0 distrC mulrC -[h i r]subr0 -[X in h i r - X]h0.
by apply: close; rewrite ?gt_eqF // /ball /= sub0r normrN gtr0_norm.
Qed.

(* So in that case the hypotheses hold at all weights. *)
Lemma squared_everywhere (W : weights R n) : (forall i, h i 0 = 0) ->
  true_derivatives (squared_error h h' (fun=> false) x y) (Parameters W (fun=> 0)).
Proof.
move=> h0 s; split=> [|i _ r]; first exact: squared_cost.
by case: ifPn => [_|]; [apply: squared_at_origin|apply: squared_off_origin].
Qed.

End SquaredError.

Theorem descent_examples : descent_examples_statement.
Proof.
move=> R q n N x y; split=> [h h' trained p P dh nonzero s|]; last split=> [h h' W P dh|W P p].
- split=> [|i enters r]; first exact: squared_cost.
  have r0 : r != 0 by apply: contra_neq (nonzero s i enters); apply: length_eq0.
  by rewrite (negbTE r0); apply: squared_off_origin.
- exact: squared_everywhere.
- apply/gradient/squared_everywhere => [i r|i]; first exact: derivative_squash.
  by rewrite expr0n mul0r.
Qed.
