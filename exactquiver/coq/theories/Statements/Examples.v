(* The definitions mean what they should, and the hypotheses of the statements can be met.

   paper_quivers         the neural quiver exists for every L, with and without its bias
   skip_quiver           so does a quiver with an edge that skips a layer
   paper_widths          (1,8,16,8,1) reduces to (1,2,3,4,1), and without a bias (1,4,4,1) to (1,1,1,1)
   paper_function        the values are the composites of Definition 3.2
   proper_maps           there are changes of basis outside O(n), and isometric morphisms that are not square
   examples_statement    all of these, and the loss of Statements/Invariance.v *)
From ExactQuiver Require Import Definitions.Networks Definitions.Layers Definitions.Symmetries Statements.Invariance.
Set Implicit Arguments. Unset Strict Implicit. Unset Printing Implicit Defensive.
Local Open Scope ring_scope.

Definition paper_quivers : Prop :=
  forall L, (exists (q : quiver) layer (bias : q), neural_quiver L layer bias) /\
            (exists (q : quiver) (layer : nat -> q), no_bias_quiver L layer).

(* The input x feeds u, and also v directly. *)
Definition skip_quiver : Prop :=
  exists (q : quiver) (bias x u v : q),
    [/\ perm_eq [:: bias; x; u; v; out q] (enum q),
        is_source bias /\ is_source x,
        starts u = [:: bias; x],
        starts v = [:: bias; x; u]
      & starts (out q) = [:: bias; v]].

(* Example 4.5 and Figure 3. mkseq f k is the list f 0, ..., f (k - 1). *)
Definition paper_widths : Prop :=
  (exists (q : quiver) layer (bias : q) (n m : q -> nat),
     [/\ neural_quiver 4 layer bias, n bias = 1%N, reduces n m,
         mkseq (n \o layer) 5 = [:: 1; 8; 16; 8; 1]%N & mkseq (m \o layer) 5 = [:: 1; 2; 3; 4; 1]%N]) /\
  (exists (q : quiver) (layer : nat -> q) (n m : q -> nat),
     [/\ no_bias_quiver 3 layer, reduces n m,
         mkseq (n \o layer) 4 = [:: 1; 4; 4; 1]%N & mkseq (m \o layer) 4 = [:: 1; 1; 1; 1]%N]).

Definition paper_function : Prop :=
  forall R : rcfType,
    (* A linear output is radial, so the theorems cover it. *)
    (forall k (v : 'cV[R]_k), radial id 0 v = v) /\
    forall (q : quiver) L layer (bias : q) n (rho : activations R n) (W : weights R n) x,
      neural_quiver L layer bias ->
      let a := feed rho W x in
      [/\ a bias = \col_c x bias c,
          a (layer 0%N) = \col_c x (layer 0%N) c,
          forall k, (k < L)%N ->
            a (layer k.+1) = rho (layer k.+1) (affine W layer bias k *m col_mx (a bias) (a (layer k)))
        & feedforward rho W x = entries (a (layer L))].

Definition proper_maps : Prop :=
  forall R : rcfType, exists (q : quiver) (n m : q -> nat),
    (exists g : maps R n n, basis_change g /\ ~ orthogonal g) /\
    (exists i, (m i < n i)%N) /\
    forall W : weights R n, exists (V : weights R m) al, isometric_morphism al V W.

Definition examples_statement : Prop :=
  [/\ paper_quivers, skip_quiver, paper_widths, paper_function & proper_maps] /\ loss_example_statement.
