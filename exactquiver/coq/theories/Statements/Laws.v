(* What gradient descent conserves, on any quiver, for any samples and cost. The paper has none of these.

   law_linear_statement        the balance at a linear vertex                Arora, Cohen and Hazan
   law_relu_statement          its diagonal at a ReLU vertex                 Du, Hu and Lee
   law_radial_span_statement   the span of the weights at a radial vertex
   radial_sweep_statement      for radial activations, the sweep of the first two is backprop

   The first two say that a step of rate eta changes the law by eta^2 times a matrix that does not depend on eta. So
   the law's derivative along the gradient is 0, at all weights: gradient flow conserves it. The activations at the
   other vertices are of any kind. *)
From ExactQuiver Require Import Definitions.Laws.
Local Open Scope ring_scope.

Definition law_linear_statement : Prop :=
  forall (R : rcfType) (q : quiver) (n : q -> nat) (T : task R n) (j : q), hidden j -> linear_at T j ->
    forall (W : weights R n) (eta : R), let G := sweep_gradient T W in
      balance (fun i e => W i e - eta *: G i e) j = balance W j + eta ^+ 2 *: balance G j.

Definition law_relu_statement : Prop :=
  forall (R : rcfType) (q : quiver) (n : q -> nat) (T : task R n) (j : q), hidden j -> relu_at T j ->
    forall (W : weights R n) (eta : R) (c : 'I_(n j)), let G := sweep_gradient T W in
      balance (fun i e => W i e - eta *: G i e) j c c = balance W j c c + eta ^+ 2 * balance G j c c.

(* This one holds for steps of any size, and with trainable shifts. B may be the first weights at j, side by side. *)
Definition law_radial_span_statement : Prop :=
  forall (R : rcfType) (q : quiver) (n : q -> nat) (j : q) c (B : 'M[R]_(n j, c)) (p : parameters R n),
    hidden j -> within B (weight p) ->
    forall (P : problem R q) eta k, within B (weight (iter k (gamma P eta) p)).

(* Statements/Gradient.v says when backprop is the derivative of the loss. *)
Definition radial_sweep_statement : Prop :=
  forall (R : rcfType) (q : quiver) (n : q -> nat) (P : problem R q) (p : parameters R n) i e,
    sweep_gradient (radial_task P (shift p)) (weight p) i e = weight (backprop P p) i e.
