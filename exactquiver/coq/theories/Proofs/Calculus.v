(* The rules of differentiation for curves, and the derivative of a radial function. *)
From mathcomp Require Import all_ssreflect all_algebra ring.
From mathcomp Require Import boolp classical_sets functions reals topology normedtype derive realfun.
From ExactQuiver Require Import Definitions.Derivatives Proofs.Basics Proofs.Adjoint.
Set Implicit Arguments. Unset Strict Implicit. Unset Printing Implicit Defensive.
Import GRing.Theory Num.Theory Order.Theory numFieldNormedType.Exports.
Local Open Scope classical_set_scope.
Local Open Scope ring_scope.

Section Calculus.
Variable R : realType.
Implicit Types (f g : R -> R) (a b : R).

(* A derivative may be rewritten, and so may the function. *)
Lemma tangent_eq f g a b : tangent f a -> f =1 g -> a = b -> tangent g b.
Proof. by move=> F /funext <- <-. Qed.

(* A function has one derivative at most. *)
Lemma tangent_unique f a b : tangent f a -> tangent f b -> a = b.
Proof. by move=> [_ <-] [_ <-]. Qed.

(* Constants. *)
Lemma tangent_cst a : tangent (fun=> a) 0.
Proof. exact: is_derive_cst. Qed.

(* Sums. *)
Lemma tangentD f g a b : tangent f a -> tangent g b -> tangent (fun x => f x + g x) (a + b).
Proof. by move=> F G; apply: is_deriveD. Qed.

(* Differences. *)
Lemma tangentB f g a b : tangent f a -> tangent g b -> tangent (fun x => f x - g x) (a - b).
Proof. by move=> F G; apply: is_deriveB. Qed.

(* Products. *)
Lemma tangentM f g a b : tangent f a -> tangent g b -> tangent (fun x => f x * g x) (f 0 * b + g 0 * a).
Proof. by move=> F G; apply: (is_deriveM F G). Qed.

(* Lines. *)
Lemma tangent_line a b : tangent (fun x => a + x * b) b.
Proof.
apply: (tangent_eq (tangentD (tangent_cst a) (tangentM (is_derive_id _ _) (tangent_cst b)))) => //.
by rewrite mul0r !add0r mulr1.
Qed.

(* The chain rule. *)
Lemma tangent_comp g f a b : has_derivative g (f 0) b -> tangent f a -> tangent (fun x => g (f x)) (b * a).
Proof. by move=> G F; apply: (is_derive1_comp G F). Qed.

(* Finite sums. *)
Lemma tangent_sum I (r : seq I) (f : I -> R -> R) (a : I -> R) : (forall i, tangent (f i) (a i)) ->
  tangent (fun x => \sum_(i <- r) f i x) (\sum_(i <- r) a i).
Proof.
move=> F; elim: r => [|i r IH]; first by apply: (tangent_eq (tangent_cst 0)) => [x|]; rewrite big_nil.
by apply: (tangent_eq (tangentD (F i) IH)) => [x|]; rewrite big_cons.
Qed.

(* Products of matrices. *)
Lemma matrix_tangentM n m p F G (A : 'M[R]_(n, m)) (B : 'M_(m, p)) : matrix_tangent F A -> matrix_tangent G B ->
  matrix_tangent (fun x => F x *m G x) (F 0 *m B + A *m G 0).
Proof.
move=> dF dG i j; apply: (tangent_eq (tangent_sum (index_enum _) (fun k => tangentM (dF i k) (dG k j)))) => [x|].
  by rewrite mxE.
by rewrite !mxE -big_split; apply: eq_bigr => k _; rewrite [G 0 k j * _]mulrC.
Qed.

(* Finite sums of matrices. *)
Lemma matrix_tangent_sum I (r : seq I) n m F (A : I -> 'M[R]_(n, m)) : (forall i, matrix_tangent (F i) (A i)) ->
  matrix_tangent (fun x => \sum_(i <- r) F i x) (\sum_(i <- r) A i).
Proof. by move=> dF i j; apply: (tangent_eq (tangent_sum r (fun k => dF k i j))) => [x|]; rewrite summxE. Qed.

(* The square root, as the inverse of the square. *)
Lemma derivative_sqrt a : 0 < a -> has_derivative Num.sqrt a (2%:R * Num.sqrt a)^-1.
Proof.
move=> a0; have r0 : 0 < Num.sqrt a by rewrite sqrtr_gt0.
rewrite -{1}(sqr_sqrtr (ltW a0)); apply: (@is_derive_inverse R (fun y => y ^+ 2)).
- by near=> y; rewrite sqrtr_sqr gtr0_norm //; near: y; apply: open_nbhs_nbhs; split=> //; apply: open_gt.
- by near=> y; apply: exprn_continuous.
- by apply: is_derive_eq (is_deriveX 1 (is_derive_id _ _)) _; rewrite expr1 [_ *: _]mulr1.
by rewrite mulf_neq0 ?pnatr_eq0 // gt_eqF.
Unshelve. all: by end_near. Qed.

(* A derivative at 0 is the limit of the difference quotients. *)
Lemma tangentP f a : tangent f a <-> (fun x => x^-1 * (f x - f 0)) @ (0 : R)^' --> a.
Proof.
have quotient : (fun x : R => x^-1 *: ((f \o normedtype.shift 0) (x *: 1) - f 0)) = fun x => x^-1 * (f x - f 0).
  by apply: funext => x; rewrite /= addr0 [x *: 1]mulr1.
split=> [[exist <-]|limit]; first by rewrite -quotient.
by split; rewrite /derivable /derive quotient; [apply/cvg_ex; exists a|apply: cvg_lim].
Qed.

(* A function with a derivative is continuous. *)
Lemma tangent_continuous f a : tangent f a -> f @ (0 : R) --> f 0.
Proof. by case=> /derivable1_diffP/differentiable_continuous. Qed.

(* Where f vanishes, the product rule needs only that g be continuous. *)
Lemma tangent_vanishing f g a : tangent f a -> f 0 = 0 -> g @ (0 : R) --> g 0 -> tangent (fun x => g x * f x) (g 0 * a).
Proof.
move=> /tangentP F f0 G; apply/tangentP; rewrite f0 in F *.
rewrite (_ : (fun x => _) = g \* fun x => x^-1 * (f x - 0)); first by apply: cvgM F; apply: cvg_within_filter.
by apply: funext => x; rewrite /= mulr0 !subr0 mulrCA.
Qed.

(* The derivative of the squashing function. *)
Lemma derivative_squash a : has_derivative (fun r => r ^+ 2 / (1 + r ^+ 2)) a (2%:R * a / (1 + a ^+ 2) ^+ 2).
Proof.
have nonzero : 1 + a ^+ 2 != 0 by rewrite lt0r_neq0 // ltr_paddr ?sqr_ge0 ?ltr01.
have top := is_deriveM (is_derive_id a 1) (is_derive_id a 1).
have bottom := @is_deriveV R (fun r => 1 + r ^+ 2) a _ 1 nonzero (is_deriveD (is_derive_cst (1 : R) a 1) top).
have algebra (F : numFieldType) (r : F) : 1 + r ^+ 2 != 0 ->
    r * r * (- (1 + r ^+ 2) ^- 2 * (0 + (r * 1 + r * 1))) + (1 + r ^+ 2)^-1 * (r * 1 + r * 1)
    = 2%:R * r / (1 + r ^+ 2) ^+ 2.
  by move=> ?; field.
exact: is_derive_eq (is_deriveM top bottom) (algebra _ _ nonzero).
Qed.

Section Radial.
Variables (k : nat) (v : R -> 'cV[R]_k) (w : 'cV[R]_k) (t : R -> R) (z : R) (h : R -> R).
Hypotheses (dv : matrix_tangent v w) (dt : tangent t z).

(* The derivative of |v|^2. *)
Lemma tangent_dot : tangent (fun x => dot (v x) (v x)) (2%:R * dot (v 0) w).
Proof.
apply: (tangent_eq (tangent_sum (index_enum _) (fun c => tangentM (dv c 0) (dv c 0)))) => [x|]; rewrite dotE //.
by rewrite big_split mulr_natl.
Qed.

(* The derivative of |v|, where v is not 0. *)
Lemma tangent_length : length (v 0) != 0 -> tangent (fun x => length (v x)) (dot (v 0) w / length (v 0)).
Proof.
rewrite sqrtr_eq0 -ltNge => /derivative_sqrt root; apply: (tangent_eq (tangent_comp root tangent_dot)) => //.
by rewrite invfM mulrACA mulVf ?pnatr_eq0 // mul1r mulrC.
Qed.

(* The algebra of the quotient rule for h(r - t) / r, where d stands for v.w. *)
Lemma quotient_rule (F : numFieldType) (r y y' d u : F) : r != 0 ->
  y * (- r ^- 2 * (d / r)) + r^-1 * (y' * (d / r - u)) = (y' * r - y) / r ^+ 3 * d + - y' / r * u.
Proof. by move=> r0; field. Qed.

(* The derivative of a radial function, away from the origin. *)
Lemma radial_off_origin h' (r := length (v 0)) (y := h (r - t 0)) : r != 0 -> has_derivative h (r - t 0) h' ->
  matrix_tangent (fun x => radial h (t x) (v x))
    ((y / r) *: w + ((h' * r - y) / r ^+ 3 * dot (v 0) w + - h' / r * z) *: v 0).
Proof.
move=> r0 dh i j; have dr := tangent_length r0.
have top := tangent_comp dh (tangentB dr dt).
have bottom := tangent_comp (@is_deriveV R id r 1 1 r0 (is_derive_id _ _)) dr.
apply: (tangent_eq (tangentM (tangentM top bottom) (dv i j))) => [x|]; first by rewrite [RHS]mxE.
by rewrite [RHS]mxE 2![in RHS]mxE -/r -/y [_ *: 1]mulr1 quotient_rule // [v 0 i j * _]mulrC.
Qed.

(* The derivative of a radial function at the origin, where h(r - t) / r has the limit l along the curve. *)
Lemma radial_at_origin l : length (v 0) = 0 ->
    (forall epsilon : R, 0 < epsilon -> exists2 delta : R, 0 < delta &
       forall r x, 0 < r < delta -> `|t x - t 0| < delta -> `|h (r - t x) / r - l| < epsilon) ->
  matrix_tangent (fun x => radial h (t x) (v x)) (l *: w).
Proof.
move=> r0 limit i j; pose factor x := if length (v x) == 0 then l else h (length (v x) - t x) / length (v x).
have vanishes x : length (v x) = 0 -> v x i j = 0 by move/length_eq0->; rewrite mxE.
have factor0 : factor 0 = l by rewrite /factor r0 eqxx.
have radius : (fun x => length (v x)) @ (0 : R) --> length (v 0).
  exact: (@continuous_comp _ _ _ _ Num.sqrt (0 : R) (tangent_continuous tangent_dot) (@sqrt_continuous R _)).
have cont : factor @ (0 : R) --> factor 0.
  apply/(cvgrPdist_lt (FF := nbhs_filter (0 : R))) => epsilon e0; have [delta d0 close] := limit _ e0; near=> x.
  rewrite factor0 distrC /factor; case: ifPn => [_|nonzero]; first by rewrite subrr normr0.
  apply: close; last by rewrite distrC; near: x; apply: (cvgr_dist_lt _ _ (tangent_continuous dt)).
  rewrite lt0r nonzero sqrtr_ge0 /=; apply: le_lt_trans (ler_norm _) _.
  by rewrite -normrN -sub0r -[X in X - _]r0; near: x; apply: (cvgr_dist_lt _ _ radius).
apply: (tangent_eq (tangent_vanishing (dv i j) (vanishes _ r0) cont)) => [x|]; rewrite [RHS]mxE ?factor0 //.
by rewrite /factor; case: eqP => // /vanishes->; rewrite !mulr0.
Unshelve. all: by end_near. Qed.

End Radial.
End Calculus.
