(* The backward sweep is the derivative of the loss. These statements are over the real numbers.

   gradient_statement           backprop is the gradient, wherever the activations and the cost have derivatives
   descent_examples_statement   the squared error meets those hypotheses *)
From mathcomp Require Import all_ssreflect all_algebra reals.
From ExactQuiver Require Import Definitions.Derivatives.
Local Open Scope ring_scope.

(* On any quiver, at any widths, for any number of samples, and with each shift trainable or fixed. A sum that enters a
   vertex may be the zero vector, if the activation has a derivative there. *)
Definition gradient_statement : Prop :=
  forall (R : realType) (q : quiver) (P : problem R q) (n : q -> nat) (p : parameters R n),
  true_derivatives P p -> is_gradient P p (backprop P p).

(* The hypotheses can be met. Take the squared error on any quiver, such as the paper's chain, and any samples. *)
Definition descent_examples_statement : Prop :=
  forall (R : realType) (q : quiver) (n : q -> nat) (N : nat) (x : 'I_N -> q -> nat -> R) (y : 'I_N -> nat -> R),
  (* With differentiable profiles and any shifts, they hold wherever no sample gives a vertex the zero vector. *)
  (forall h h' trained (p : parameters R n), let P := squared_error h h' trained x y in
     (forall i r, has_derivative (h i) r (h' i r)) -> (forall s i, ~~ is_source i -> sum_at P p s i != 0) ->
     true_derivatives P p)
  (* With h(0) = 0 and the shifts fixed at 0, they hold at all weights. *)
  /\ (forall h h' (W : weights R n), let P := squared_error h h' (fun i => false) x y in
        (forall i r, has_derivative (h i) r (h' i r)) -> (forall i, h i 0 = 0) ->
        true_derivatives P (Parameters W (fun i => 0)))
  (* The squashing function r^2 / (1 + r^2) is such an h. So there backprop is the gradient at all weights. *)
  /\ (forall W : weights R n,
        let P := squared_error (fun i r => r ^+ 2 / (1 + r ^+ 2)) (fun i r => 2%:R * r / (1 + r ^+ 2) ^+ 2)
                               (fun i => false) x y in
        let p := Parameters W (fun i => 0) in is_gradient P p (backprop P p)).
