(* Gradient descent with activations of any kind, and the quantities that it keeps.

   task R n               activations of any kind, a choice of their Jacobians, the samples and the cost's gradient
   sweep_gradient T W     the result of the backward sweep
   radial_task P t        a problem of Definitions/Backward.v as a task, at the shifts t
   linear_at, relu_at     the activation at a vertex is the identity; it is ReLU
   leaving W j i e        the matrix of an edge that starts at j
   balance W j            the sum of W W^T over the edges into j, less that of W^T W over the edges out of j
   within B W             the columns that enter a vertex and the rows that leave it are in the span of B *)
From ExactQuiver Require Export Definitions.Descent.
Local Open Scope ring_scope.

(* No field is constrained by another, so every choice at a kink is covered. *)
Record task (R : rcfType) {q : quiver} (n : q -> nat) := Task {
  activation : activations R n;
  (* What is taken for the Jacobian of the activation at i, at each vector. *)
  jacobian : forall i, 'cV[R]_(n i) -> 'M[R]_(n i);
  (* The number of samples, their inputs, and the derivative of each one's cost at an output, in a coordinate. *)
  batch : nat;
  given : 'I_batch -> q -> nat -> R;
  slope : 'I_batch -> seq R -> nat -> R
}.
Arguments Task {R q n}. Arguments activation {R q n}. Arguments jacobian {R q n}. Arguments batch {R q n}.
Arguments given {R q n}. Arguments slope {R q n}.

Section Laws.
Context {R : rcfType} {q : quiver} {n : q -> nat}.
Implicit Types (i j : q) (T : task R n) (W : weights R n).

Section Sample.
Variables (T : task R n) (W : weights R n) (s : 'I_(batch T)).

(* The forward sweep of sample s: the value of each vertex, and the sum that enters it. *)
Definition sweep_value : forall i, 'cV[R]_(n i) := feed (activation T) W (given T s).
Definition sweep_sum i : 'cV[R]_(n i) := presum W sweep_value i.

(* The vertex j receives the gradient of the cost if it is the output, and W^T J^T g along each edge that leaves it. *)
Definition sweep_received (g : forall i, 'cV[R]_(n i)) j : 'cV[R]_(n j) :=
  placed (\col_(c < n (out q)) slope T s (entries (sweep_value (out q))) c) j
  + \sum_i \sum_e placed ((W i e)^T *m ((jacobian T i (sweep_sum i))^T *m g i)) j.

(* The gradient at the value of each vertex, and the gradient delta at the sum that enters it. *)
Definition sweep_back : forall j, 'cV[R]_(n j) := against_quiver sweep_received.
Definition sweep_delta i : 'cV[R]_(n i) := (jacobian T i (sweep_sum i))^T *m sweep_back i.

End Sample.

(* An edge gets delta at its end times the transposed value at its start. *)
Definition sweep_gradient T W : weights R n := fun i e => \sum_s sweep_delta T W s i *m (sweep_value T W s (src e))^T.

(* The Jacobians are lam I + mu v v^T. *)
Definition radial_task (P : problem R q) (t : q -> R) : task R n :=
  Task (radials (profile P) t n)
       (fun i v => (lam P i (length v) (t i))%:M + mu P i (length v) (t i) *: (v *m v^T))
       (samples P) (input P) (dcost P).

Definition linear_at T j : Prop := forall v, activation T j v = v /\ jacobian T j v = 1%:M.

(* The slope at 0 is any number. *)
Definition relu_at T j : Prop := exists kink : R, forall v,
  activation T j v = \col_c (if 0 < v c 0 then v c 0 else 0) /\
  jacobian T j v = diag_mx (\row_c if 0 < v c 0 then 1 else if v c 0 == 0 then kink else 0).

(* If src e is j, this is W i e, for inc is then the identity. It only tells Coq that the widths agree. *)
Definition leaving W j i (e : 'I_(deg i)) : 'M[R]_(n i, n j) := W i e *m inc R (n (src e)) (n j).

(* Between two layers without biases, this is W1 W1^T - W2^T W2. A bias b into j adds b b^T. *)
Definition balance W j : 'M[R]_(n j) :=
  \sum_e W j e *m (W j e)^T - \sum_i \sum_(e | src e == j) (leaving W j i e)^T *m leaving W j i e.

Definition within {j c} (B : 'M[R]_(n j, c)) W : Prop :=
  (forall e, spans B (W j e)) /\ forall i e, src e = j -> spans B (leaving W j i e)^T.

End Laws.
