(* The loss of a radial network, and the backward sweep that the library runs for its gradient.

   problem              the activations, a choice of their Jacobians, the samples and the cost     Section 3.4
   parameters R n       weights and shifts, or a gradient with respect to them                     Appendix H
   p =p p'              equal weights and equal shifts
   on_weights f p       f applied to the weights of p, with the shifts unchanged
   inner G Z            the inner product of two representations
   loss P p             the total cost of the samples                                              Section 3.4
   placed u j           a column at one vertex, and zero at the others
   against_quiver       a definition by recursion against the edges
   pullback             the transposed Jacobian of an activation
   at_value, at_sum     one sample's gradient at the value of a vertex, and at the sum that enters it
   backprop P p         the result of the backward sweep

   Nothing here asks that anything be differentiable. Statements/Gradient.v says when backprop is the derivative of
   the loss. The descent theorems hold whether it is or not, so they cover every choice at a kink and at 0. *)
From ExactQuiver Require Export Definitions.Networks.
Local Open Scope ring_scope.

(* Everything about training that does not depend on the hidden widths. No field is constrained by another.
   An output activation that is not radial can be counted as part of the cost. *)
Record problem (R : rcfType) (q : quiver) := Problem {
  (* The activation at i is v |-> h(|v| - t) v / |v|, where h is profile i and t is the shift at i. *)
  profile : q -> R -> R;
  (* Its Jacobian is taken to be lam I + mu v v^T, and its derivative in t to be nu v. Each is a function of
     the vertex, |v| and t. *)
  lam : q -> R -> R -> R;
  mu : q -> R -> R -> R;
  nu : q -> R -> R -> R;
  (* Whether the shift at i is trained. If not, it stays as it starts. *)
  trainable : q -> bool;
  (* The number of samples. Sample s has the input (input s), and its output f costs (cost s f). *)
  samples : nat;
  input : 'I_samples -> q -> nat -> R;
  cost : 'I_samples -> seq R -> R;
  (* What is taken for the derivative of (cost s) at f, in coordinate c. *)
  dcost : 'I_samples -> seq R -> nat -> R
}.
Arguments profile {R q}. Arguments lam {R q}. Arguments mu {R q}. Arguments nu {R q}. Arguments trainable {R q}.
Arguments samples {R q}. Arguments input {R q}. Arguments cost {R q}. Arguments dcost {R q}.

(* The paper's pair (W, t). *)
Record parameters (R : rcfType) {q : quiver} (n : q -> nat) := Parameters { weight : weights R n; shift : q -> R }.
Arguments Parameters {R q n}. Arguments weight {R q n}. Arguments shift {R q n}.

Section Backward.
Context {R : rcfType} {q : quiver}.
Implicit Types (i j : q) (n m : q -> nat).

(* Equality, edge by edge and vertex by vertex. *)
Definition same_parameters {n} (p p' : parameters R n) : Prop :=
  (forall i e, weight p i e = weight p' i e) /\ forall i, shift p i = shift p' i.

(* Changes of basis, padding and projection all act on the weights alone. *)
Definition on_weights {n m} (f : weights R m -> weights R n) (p : parameters R m) : parameters R n :=
  Parameters (f (weight p)) (shift p).

(* The sum of the products of corresponding entries. *)
Definition inner {n} (G Z : weights R n) : R := \sum_i \sum_e \tr (G i e *m (Z i e)^T).

(* The column u of the vertex i, seen from the vertex j: itself if j = i, and otherwise 0. *)
Definition placed {n i} (u : 'cV[R]_(n i)) j : 'cV[R]_(n j) := if j == i then inc R (n j) (n i) *m u else 0.

(* If F g j reads g only at the ends of the edges out of j, this is the one solution of g = F g. *)
Definition against_quiver {n} (F : (forall i, 'cV[R]_(n i)) -> forall i, 'cV[R]_(n i)) : forall i, 'cV[R]_(n i) :=
  iter (\max_(i : q) level i).+1 F (fun i => 0).

Variable P : problem R q.

Section Sample.
Context {n : q -> nat} (p : parameters R n) (s : 'I_(samples P)).

(* The forward sweep of sample s: the value of each vertex, the sum that enters it, and the output. *)
Definition value_at : forall i, 'cV[R]_(n i) := value (profile P) (weight p) (shift p) (input P s).
Definition sum_at i : 'cV[R]_(n i) := presum (weight p) value_at i.
Definition output : seq R := neural (profile P) (weight p) (shift p) (input P s).

(* (lam I + mu v v^T) g, where v is the sum that enters i. *)
Definition pullback i (g : 'cV[R]_(n i)) : 'cV[R]_(n i) :=
  let v := sum_at i in
  lam P i (length v) (shift p i) *: g + (mu P i (length v) (shift p i) * dot v g) *: v.

(* The gradient of the cost at the output. *)
Definition at_output : 'cV[R]_(n (out q)) := \col_c dcost P s output c.

(* The vertex j receives the gradient of the cost if it is the output, and W^T delta along each edge that leaves it. *)
Definition received (g : forall i, 'cV[R]_(n i)) j : 'cV[R]_(n j) :=
  placed at_output j + \sum_i \sum_e placed ((weight p i e)^T *m pullback i (g i)) j.

(* The gradient at the value of each vertex, and the gradient delta at the sum that enters it. *)
Definition at_value : forall j, 'cV[R]_(n j) := against_quiver received.
Definition at_sum i : 'cV[R]_(n i) := pullback i (at_value i).

(* The gradient in the shift at i. *)
Definition at_shift i : R := nu P i (length (sum_at i)) (shift p i) * dot (sum_at i) (at_value i).

End Sample.

(* The paper's loss function. A mean is a sum with a smaller cost. *)
Definition loss {n} (p : parameters R n) : R := \sum_s cost P s (output p s).

(* An edge gets delta at its end times the transposed value at its start, and a fixed shift gets 0. *)
Definition backprop {n} (p : parameters R n) : parameters R n :=
  Parameters (fun i e => \sum_s at_sum p s i *m (value_at p s (src e))^T)
             (fun i => if trainable P i then \sum_s at_shift p s i else 0).

End Backward.

Notation "p =p p'" := (same_parameters p p') (at level 70, no associativity).
