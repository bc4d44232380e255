(* Other ways to train, and a cheaper way to the gradient.

   equivariant_descent_statement   both identities of Theorem 4.7 for any equivariant optimiser
   sec_6_momentum_statement        for momentum                                                    Section 6
   sec_6_l2_statement              with the penalty kappa |W|^2                                    Section 6
   wide_gradient_statement         the gradient of a wide network, from small widths

   The paper proves none of these. As in Statements/Descent.v, each holds for every problem P. *)
From ExactQuiver Require Import Definitions.Descent.
Local Open Scope ring_scope.

(* In projected descent, the optimiser sees the gradient after its projection. *)
Definition equivariant_descent_statement : Prop :=
  forall (R : rcfType) (q : quiver) (n m : q -> nat) (W : weights R n) Q (V : weights R m) U,
    reduces n m -> decomposition W Q V U ->
    forall (o : optimiser R) (P : problem R q) eta t k, equivariant o ->
      first_identity (train o eta (backprop P) k) W Q t /\
      second_identity (train o eta (projected m (backprop P)) k) (train o eta (backprop P) k) W Q V U t.

(* The velocities of the weights and the shifts start at 0. *)
Definition sec_6_momentum_statement : Prop :=
  forall (R : rcfType) (q : quiver) (n m : q -> nat) (W : weights R n) Q (V : weights R m) U,
    reduces n m -> decomposition W Q V U ->
    forall (P : problem R q) beta eta t k, let o := momentum beta in
      first_identity (train o eta (backprop P) k) W Q t /\
      second_identity (train o eta (projected m (backprop P)) k) (train o eta (backprop P) k) W Q V U t.

(* The second identity has (1 - 2 eta kappa)^k U in place of U. *)
Definition sec_6_l2_statement : Prop :=
  forall (R : rcfType) (q : quiver) (n m : q -> nat) (W : weights R n) Q (V : weights R m) U,
    reduces n m -> decomposition W Q V U ->
    forall (P : problem R q) kappa eta t k,
      first_identity (iter k (step eta (penalised P kappa))) W Q t /\
      second_identity (iter k (step eta (projected m (penalised P kappa)))) (iter k (step eta (penalised P kappa)))
                      W Q V (fun i e => (1 - 2%:R * eta * kappa) ^+ k *: U i e) t.

(* al is any isometric morphism into W, such as that of a decomposition, and k are the small widths. *)
Definition wide_gradient_statement : Prop :=
  forall (R : rcfType) (q : quiver) (n m k : q -> nat) (W : weights R n) (V : weights R m) al (B : maps R n k),
    isometric_morphism al V W ->
    (* B has orthonormal columns, and is the identity at the sources and the output. *)
    frame B ->
    (* It spans the image of al, and that of W^T B along each edge that leaves. *)
    (forall j, spans (B j) (al j)) -> (forall i e, spans (B (src e)) ((W i e)^T *m B i)) ->
    forall (P : problem R q) t,
      (* Then the weights B^T W B have the same loss, and their gradient G gives the gradient B G B^T at W. *)
      loss P (Parameters W t) = loss P (Parameters (pull B W) t) /\
      backprop P (Parameters W t) =p on_weights (push B) (backprop P (Parameters (pull B W) t)).
