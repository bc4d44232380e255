(* Representations, and what a change of basis does to them.

   lem_3_1_statement    weights are one matrix for each layer         Lemmas 3.1, D.1 and G.5
   eq_3_1_statement     change of basis is a linear group action      (3.1), Remark G.11
   lem_D_3_statement    it keeps the function                         Lemmas D.3 and G.12
   lem_E_1_statement    radial functions commute with isometries      Lemma E.1, Remark E.2 *)
From ExactQuiver Require Import Definitions.Networks Definitions.Layers Definitions.Symmetries.
Set Implicit Arguments. Unset Strict Implicit. Unset Printing Implicit Defensive.
Local Open Scope ring_scope.

Definition lem_3_1_statement : Prop :=
  forall (R : rcfType) (q : quiver) (n : q -> nat),
    (* On any quiver, weights are one matrix for each vertex that is not a source. *)
    linear_isomorphism (fun i => ~~ is_source i) (fun W : weights R n => merged W) /\
    forall L layer bias, neural_quiver L layer bias ->
      (* On the neural quiver, they are one matrix [b | A] for each layer, *)
      linear_isomorphism (fun k => (k < L)%N) (fun W : weights R n => affine W layer bias) /\
      (* and the layer applies this matrix to the value of the bias, which is 1, stacked on that of the layer before. *)
      forall (W : weights R n) a k, (k < L)%N ->
        presum W a (layer k.+1) = affine W layer bias k *m col_mx (a bias) (a (layer k)).

Definition eq_3_1_statement : Prop :=
  forall (R : rcfType) (q : quiver) (n : q -> nat),
    let one : maps R n n := fun i => 1%:M in
    [/\ (* The identity is a change of basis, and moves nothing. *)
        basis_change one /\ forall W i e, act one W i e = W i e,
        forall g g' : maps R n n, basis_change g -> basis_change g' ->
          [/\ (* Changes of basis are a group, *)
              basis_change (fun i => g i *m g' i) /\ basis_change (fun i => invmx (g i)),
              (* which acts, *)
              forall W i e, act (fun i => g i *m g' i) W i e = act g (act g' W) i e,
              (* linearly. *)
              forall c (W Z : weights R n) i e,
                act g (fun i e => c *: W i e + Z i e) i e = c *: act g W i e + act g Z i e
            & (* On the merged matrices, the action is as (3.1) and Remark G.11 print it. *)
              forall W i, merged (act g W) i = g i *m merged W i *m \mxdiag_(e < deg i) invmx (g (src e))]
      & (* O(n) is a subgroup, in which Q acts by push and its inverse by pull. *)
        forall Q : maps R n n, orthogonal Q ->
          basis_change Q /\
          forall W i e, act Q W i e = push Q W i e /\ act (fun i => invmx (Q i)) W i e = pull Q W i e].

(* The activations are any maps at all. *)
Definition lem_D_3_statement : Prop :=
  forall (R : rcfType) (q : quiver) (n : q -> nat) (g : maps R n n) (rho : activations R n) (W : weights R n) x,
    basis_change g -> feedforward (conjugate g rho) (act g W) x = feedforward rho W x.

Definition lem_E_1_statement : Prop :=
  forall (R : rcfType) (h : R -> R) (t : R) (n m : nat),
    [/\ (* Any isometry, *)
        forall (A : 'M[R]_(n, m)) v, isometry A -> radial h t (A *m v) = A *m radial h t v,
        (* so any orthogonal matrix (part 1), *)
        forall (Q : 'M[R]_n) v, isometry Q -> radial h t (Q *m v) = Q *m radial h t v
      & (* and any inclusion (part 2). *)
        (m <= n)%N -> forall v, radial h t (inc R n m *m v) = inc R n m *m radial h t v].
