(* The backward sweep is the derivative of the loss: the chain rule gives the tangent of every value going forward, and
   the backward sweep is the adjoint of that recursion. Then the squared error as an example. *)
From mathcomp Require Import all_ssreflect all_algebra.
From mathcomp Require Import boolp classical_sets functions reals topology normedtype derive realfun.
From ExactQuiver Require Import Definitions.Derivatives Definitions.Layers Statements.Gradient.
From ExactQuiver Require Import Proofs.Basics Proofs.Layers Proofs.Backward Proofs.Adjoint Proofs.Calculus.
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

(* Any curve through p is such a curve. *)
Lemma backprop_is_gradient (R : realType) (q : quiver) (P : problem R q) n (p : parameters R n) :
  true_derivatives P p -> is_gradient P p (backprop P p).
Proof. by move=> true_at_p c d start; rewrite -start in true_at_p *; apply: loss_tangent. Qed.

(* A line is a curve. *)
Theorem gradient : gradient_statement.
Proof.
move=> R q P n p /backprop_is_gradient along G; split=> [|d fixed]; first exact: along.
apply: along => [||i x /fixed /= ->]; last by rewrite mulr0 addr0.
  case: p {G} => W t; congr Parameters; last by apply: funext => i; rewrite mul0r addr0.
  by do 2 apply: functional_extensionality_dep => ?; rewrite scale0r addr0.
split=> [i e k l|i]; last exact: tangent_line.
by apply: (tangent_eq (tangent_line (weight p i e k l) (weight d i e k l))) => // x; rewrite !mxE.
Qed.

(* With biases of 1 and no other weights, every sum on the neural quiver is a column of ones. *)
Lemma biases_only (R : rcfType) (q : quiver) (n : q -> nat) L layer bias :
    neural_quiver L layer bias -> n bias = 1%N -> (forall i, 0 < n i)%N ->
  exists W : weights R n, forall h t x i, x bias 0%N = 1 -> ~~ is_source i -> presum W (value h W t x) i != 0.
Proof.
move=> is_neural bias1 wide; have [_ _ onto] := affine_isomorphism R n is_neural.
have [W layers] := onto (fun k => row_mx (const_mx 1) 0); exists W => h t x _ x1 /(chain_target is_neural)[k lt ->].
have source : is_source bias by case: is_neural => _ _ -> //; rewrite !inE eqxx orbT.
rewrite (affine_presum is_neural) // layers // mul_row_col mul0mx addr0 valueE source bias1.
by apply/eqP => /matrixP/(_ (Ordinal (wide _)) 0); rewrite !mxE big_ord1 !mxE x1 mulr1 => /eqP; rewrite oner_eq0.
Qed.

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

(* With any shifts, they hold where no sum is the zero vector. *)
Lemma squared_nonzero trained (p : parameters R n) (P := squared_error h h' trained x y) :
  (forall s i, ~~ is_source i -> sum_at P p s i != 0) -> true_derivatives P p.
Proof.
move=> nonzero s; split=> [|i enters r]; first exact: squared_cost.
have r0 : r != 0 by apply: contra_neq (nonzero s i enters); apply: length_eq0.
by rewrite (negbTE r0); apply: squared_off_origin.
Qed.

End SquaredError.

(* The lemmas above, collected. *)
Theorem descent_examples : descent_examples_statement.
Proof.
move=> R q n N x y; split=> [h h' trained p P dh|]; first exact: squared_nonzero.
split=> [L layer bias is_neural bias1 x1 wide|].
  have [W nonzero] := biases_only R is_neural bias1 wide; exists W => h h' t dh.
  by apply: (squared_nonzero dh) => s i; apply/nonzero/x1.
split=> [h h' W P dh|W P p]; first exact: squared_everywhere.
apply/backprop_is_gradient/squared_everywhere => [i r|i]; first exact: derivative_squash.
by rewrite expr0n mul0r.
Qed.
