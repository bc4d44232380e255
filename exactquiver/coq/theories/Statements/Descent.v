(* Projected gradient descent.

   thm_4_7_statement     both identities, for every number of steps          Theorem 4.7
   thm_I_11_statement    the same for any isometric morphism                 Theorem I.11
   thm_H_4_statement     Theorems 4.3 and 4.7 with trainable shifts          Theorem H.4
   prop_H_1_statement    Theorems 4.3 and 4.7 without biases                 Proposition H.1
   lem_F_7_statement     losses and gradients on the interpolating space     Lemmas F.7 and I.8
   rem_F_6_statement     a projected step in the original basis              Remark F.6

   Each holds for every problem P: any radial activations, any choice of their Jacobians, any samples and cost, and each
   shift trainable or fixed. R is any real closed field. The paper's reduced representation R is called V. *)
From ExactQuiver Require Import Definitions.Descent Definitions.Layers Definitions.Symmetries.
Local Open Scope ring_scope.

(* For every decomposition W = Q.V + U; thm_4_3_statement says that there is one. This is both_identities, written out.
   The shifts t are the same at the start of all four descents. *)
Definition thm_4_7_statement : Prop :=
  forall (R : rcfType) (q : quiver) (n m : q -> nat) (W : weights R n) Q (V : weights R m) U,
    reduces n m -> decomposition W Q V U ->
    forall (P : problem R q) (eta : R) (t : q -> R) (k : nat),
      (* Part 1: gamma^k(W) = Q.gamma^k(Q^-1.W). *)
      iter k (gamma P eta) (Parameters W t)
      =p on_weights (push Q) (iter k (gamma P eta) (Parameters (pull Q W) t)) /\
      (* Part 2: gamma_proj^k(Q^-1.W) = gamma_red^k(V) + Q^-1.U. *)
      iter k (gamma_proj m P eta) (Parameters (pull Q W) t)
      =p on_weights (fun V' i e => pad n V' i e + pull Q U i e) (iter k (gamma P eta) (Parameters V t)).

(* The widths m need not be the reduced ones, nor V triangular. Q^-1.W = V + Q^-1.U is the second identity at k = 0. *)
Definition thm_I_11_statement : Prop :=
  forall (R : rcfType) (q : quiver) (n m : q -> nat) (W : weights R n) (V : weights R m) al Q,
    isometric_morphism al V W -> factorises Q al ->
    interpolating m (pull Q W) /\ both_identities W Q V (correction W Q V).

(* One decomposition serves all shifts t. In both_identities any of them are trained, and they stay equal. *)
Definition thm_H_4_statement : Prop :=
  forall (R : rcfType) (q : quiver) (n m : q -> nat) (W : weights R n), reduces n m ->
    exists (Q : maps R n n) (V : weights R m) (U : weights R n),
      [/\ decomposition W Q V U, forall h t x, neural h W t x = neural h V t x & both_identities W Q V U].

Definition prop_H_1_statement : Prop :=
  forall (R : rcfType) (q : quiver) (L : nat) (layer : nat -> q) (n : q -> nat), no_bias_quiver L layer ->
    exists m : q -> nat,
      (* The no-bias reduced widths. *)
      [/\ m (layer 0%N) = n (layer 0%N),
          forall k, (k.+1 < L)%N -> m (layer k.+1) = minn (n (layer k.+1)) (m (layer k)),
          m (layer L) = n (layer L)
        & forall W : weights R n, exists (Q : maps R n n) (V : weights R m) (U : weights R n),
            [/\ decomposition W Q V U, forall h t x, neural h W t x = neural h V t x & both_identities W Q V U]].

Definition lem_F_7_statement : Prop :=
  forall (R : rcfType) (q : quiver) (P : problem R q) (n m : q -> nat) (t : q -> R),
    (* The lemma holds for the reduced widths, and for any other narrower ones. *)
    reduces n m \/ narrower m n ->
    (* Padding with zeros keeps the loss. *)
    (forall V : weights R m, loss P (Parameters (pad n V) t) = loss P (Parameters V t)) /\
    forall T : weights R n, interpolating m T ->
      (* So does cutting interpolating weights down to their top left blocks, *)
      loss P (Parameters T t) = loss P (Parameters (top_left m T) t) /\
      (* and their projected gradient is the padded gradient of those blocks. *)
      on_weights (Pr m) (backprop P (Parameters T t))
      =p on_weights (fun G => pad n G) (backprop P (Parameters (top_left m T) t)).

(* For any orthogonal Q, such as that of a decomposition of W. *)
Definition rem_F_6_statement : Prop :=
  forall (R : rcfType) (q : quiver) (P : problem R q) (n m : q -> nat) (W : weights R n) Q (t : q -> R),
    orthogonal Q ->
    let G := backprop P (Parameters W t) in
    exists T : weights R n,
      [/\ (* Q.T lies in Q times the interpolating space, *)
          interpolating m T,
          (* and is the orthogonal projection of the gradient on that space. *)
          forall Z, interpolating m Z -> inner (fun i e => weight G i e - push Q T i e) (push Q Z) = 0
        & (* A projected step from Q^-1.W, carried back by Q, is the step from W against Q.T. *)
          forall eta, on_weights (push Q) (gamma_proj m P eta (Parameters (pull Q W) t))
                      =p step eta (fun _ => Parameters (push Q T) (shift G)) (Parameters W t)].
