(* The backward sweep is the derivative of the loss. These statements are over the real numbers.

   gradient_statement           backprop is the gradient, wherever the activations and the cost have derivatives
   descent_examples_statement   the squared error meets those hypotheses *)
From mathcomp Require Import all_ssreflect all_algebra reals.
From ExactQuiver Require Import Definitions.Derivatives Definitions.Layers.
Local Open Scope ring_scope.

(* On any quiver, at any widths, for any number of samples, and with each shift trainable or fixed. A sum that enters a
   vertex may be the zero vector, if the activation has a derivative there. *)
Definition gradient_statement : Prop :=
  forall (R : realType) (q : quiver) (P : problem R q) (n : q -> nat) (p : parameters R n),
  true_derivatives P p ->
  let G := backprop P p in
  is_gradient P p G /\
  (* In particular along each line p + x d. If d has a single 1, this is the partial derivative in a weight or shift. *)
  forall d : parameters R n, (forall i, ~~ trainable P i -> shift d i = 0) ->
    tangent (fun x => loss P (Parameters (fun i e => weight p i e + x *: weight d i e)
                                         (fun i => shift p i + x * shift d i)))
            (inner (weight G) (weight d) + \sum_i shift G i * shift d i).

(* The hypotheses can be met. Take the squared error on any quiver, such as the paper's chain, and any samples. *)
Definition descent_examples_statement : Prop :=
  forall (R : realType) (q : quiver) (n : q -> nat) (N : nat) (x : 'I_N -> q -> nat -> R) (y : 'I_N -> nat -> R),
  (* With differentiable profiles and any shifts, they hold wherever no sample gives a vertex the zero vector. *)
  (forall h h' trained (p : parameters R n), let P := squared_error h h' trained x y in
     (forall i r, has_derivative (h i) r (h' i r)) -> (forall s i, ~~ is_source i -> sum_at P p s i != 0) ->
     true_derivatives P p)
  (* On the paper's chain there are such weights, whatever the shifts. So all of them can be trained. *)
  /\ (forall L layer bias, neural_quiver L layer bias ->
        n bias = 1%N -> (forall s, x s bias 0%N = 1) -> (forall i, 0 < n i)%N ->
        exists W : weights R n, forall h h' t, (forall i r, has_derivative (h i) r (h' i r)) ->
          true_derivatives (squared_error h h' (fun i => true) x y) (Parameters W t))
  (* With h(0) = 0 and the shifts fixed at 0, they hold at all weights. *)
  /\ (forall h h' (W : weights R n), let P := squared_error h h' (fun i => false) x y in
        (forall i r, has_derivative (h i) r (h' i r)) -> (forall i, h i 0 = 0) ->
        true_derivatives P (Parameters W (fun i => 0)))
  (* The squashing function r^2 / (1 + r^2) is such an h. So there backprop is the gradient at all weights. *)
  /\ (forall W : weights R n,
        let P := squared_error (fun i r => r ^+ 2 / (1 + r ^+ 2)) (fun i r => 2%:R * r / (1 + r ^+ 2) ^+ 2)
                               (fun i => false) x y in
        let p := Parameters W (fun i => 0) in is_gradient P p (backprop P p)).
