(* Derivatives over the real numbers, and what it means for the choices of a problem to be the true derivatives.

   tangent f d                    the real function f has the derivative d at 0
   matrix_tangent F D             so has each entry of a curve of matrices
   parameters_tangent c d         so has each weight and shift of a curve of parameters
   is_gradient P p G              G is the gradient of the loss at p, in the weights and the trainable shifts
   true_cost_gradient P p s       dcost is the gradient of the cost, at the output of sample s
   true_off_origin P i r t        lam, mu and nu are the derivatives of the activation, at a radius r > 0
   true_at_origin P i t           the activation has the derivative lam I at the zero vector
   true_derivatives P p           all of these hold, wherever a sample meets them
   squared_error                  the problem with the cost |f - y|^2 and the usual Jacobians

   Derivatives are taken along every curve that is differentiable at 0, and not only along lines. In finite dimension
   that is the same as total differentiability. is_derive x 1 f d is MathComp-Analysis's f'(x) = d. *)
From mathcomp Require Import all_ssreflect all_algebra reals topology normedtype derive.
From ExactQuiver Require Export Definitions.Backward.
Import numFieldNormedType.Exports.
Local Open Scope ring_scope.

Section Derivatives.
Context {R : realType} {q : quiver}.
Implicit Types (i : q) (n : q -> nat) (P : problem R q).

(* f'(x) = d. *)
Definition has_derivative (f : R -> R) (x d : R) : Prop := is_derive x 1 f d.

(* f'(0) = d. *)
Definition tangent (f : R -> R) (d : R) : Prop := has_derivative f 0 d.

(* F'(0) = D, entry by entry. *)
Definition matrix_tangent {a b} (F : R -> 'M[R]_(a, b)) (D : 'M[R]_(a, b)) : Prop :=
  forall k l, tangent (fun x => F x k l) (D k l).

(* c'(0) = d, in every weight and shift. *)
Definition parameters_tangent {n} (c : R -> parameters R n) (d : parameters R n) : Prop :=
  (forall i e, matrix_tangent (fun x => weight (c x) i e) (weight d i e))
  /\ forall i, tangent (fun x => shift (c x) i) (shift d i).

(* Along every curve through p that keeps the fixed shifts, the loss has a derivative, which is the inner product of
   G with the curve's tangent. *)
Definition is_gradient {n} P (p G : parameters R n) : Prop :=
  forall c d, c 0 = p -> parameters_tangent c d -> (forall i x, ~~ trainable P i -> shift (c x) i = shift p i) ->
  tangent (fun x => loss P (c x)) (inner (weight G) (weight d) + \sum_i shift G i * shift d i).

(* The cost of sample s is differentiable at its output, and dcost is its gradient there. *)
Definition true_cost_gradient {n} P (p : parameters R n) s : Prop :=
  forall f w, f 0 = value_at P p s (out q) -> matrix_tangent f w ->
  tangent (fun x => cost P s (entries (f x))) (dot (at_output P p s) w).

(* h has a derivative h' at r - t, and lam, mu and nu are given by the usual formulas. *)
Definition true_off_origin P i (r t : R) : Prop :=
  let h := profile P i in
  exists h', [/\ has_derivative h (r - t) h',
                 lam P i r t = h (r - t) / r,
                 mu P i r t = (h' * r - h (r - t)) / r ^+ 3
               & nu P i r t = - h' / r].

(* h(r - t') / r tends to lam as r falls to 0 and t' tends to t. If the shift is fixed, then t' is t. *)
Definition true_at_origin P i (t : R) : Prop :=
  forall epsilon : R, 0 < epsilon -> exists2 delta : R, 0 < delta &
    forall r t', 0 < r < delta -> `|t' - t| < delta -> (~~ trainable P i -> t' = t) ->
    `|profile P i (r - t') / r - lam P i 0 t| < epsilon.

(* Only the points that the samples meet at p matter. *)
Definition true_derivatives {n} P (p : parameters R n) : Prop :=
  forall s, true_cost_gradient P p s /\
    forall i, ~~ is_source i -> let r := length (sum_at P p s i) in
      if r == 0 then true_at_origin P i (shift p i) else true_off_origin P i r (shift p i).

(* The cost |f - y|^2 for the samples (x s, y s), with the profiles h and their derivatives h'.
   At the zero vector the Jacobian is h'(-t) I. *)
Definition squared_error (h h' : q -> R -> R) (trained : q -> bool)
    {N} (x : 'I_N -> q -> nat -> R) (y : 'I_N -> nat -> R) : problem R q := {|
  profile := h;
  lam i r t := if r == 0 then h' i (- t) else h i (r - t) / r;
  mu i r t := (h' i (r - t) * r - h i (r - t)) / r ^+ 3;
  nu i r t := - h' i (r - t) / r;
  trainable := trained;
  input := x;
  cost s f := \sum_(0 <= c < size f) (f`_c - y s c) ^+ 2;
  dcost s f c := 2%:R * (f`_c - y s c)
|}.

End Derivatives.
