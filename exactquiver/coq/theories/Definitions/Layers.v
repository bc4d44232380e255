(* The paper's layered quivers, and weights as one matrix for each layer.

   starts i                      the vertices with an edge into i, in order
   chain L layer biases          the quiver is a chain of L layers, with these bias vertices
   neural_quiver L layer bias    it is the neural quiver Q_L                                   Section 3.2
   no_bias_quiver L layer        it is Q_L without its bias vertex                             Appendix H.1
   between W j i                 the matrix from j to i
   affine W layer bias k         the matrix [b | A] from layer k to layer k + 1                Lemma 3.1
   linear_isomorphism P f        f identifies the weights with a product of matrix spaces      Lemma 3.1

   Statements/Examples.v says that these quivers exist, for every L. *)
From ExactQuiver Require Import Definitions.Networks.
Set Implicit Arguments. Unset Strict Implicit. Unset Printing Implicit Defensive.
Local Open Scope ring_scope.

Section Layers.
Variables (R : rcfType) (q : quiver).
Implicit Types (i j bias : q) (n : q -> nat) (layer : nat -> q).

(* The start of each edge into i. *)
Definition starts i : seq q := [seq src e | e <- enum 'I_(deg i)].

(* The vertices are the biases and layer 0, ..., layer L, each once, and the last is the output. No edge enters layer 0
   or a bias. Each later layer has an edge from each bias, and then one from the layer before. *)
Definition chain (L : nat) layer (biases : seq q) : Prop :=
  [/\ perm_eq (biases ++ mkseq layer L.+1) (enum q),
      out q = layer L,
      forall i, i \in layer 0%N :: biases -> is_source i
    & forall k, (k < L)%N -> starts (layer k.+1) = rcons biases (layer k)].

(* Figure 1a. *)
Definition neural_quiver L layer bias : Prop := chain L layer [:: bias].

(* The top row of Figure 1a. *)
Definition no_bias_quiver L layer : Prop := chain L layer [::].

(* The sum of the matrices of the edges from j to i. As src e = j, conform_mx 0 only renames a matrix's size. *)
Definition between n (W : weights R n) j i : 'M[R]_(n i, n j) := \sum_(e | src e == j) conform_mx 0 (W i e).

(* The paper's W_(k+1) = [b | A]. In the paper, n bias = 1. *)
Definition affine n (W : weights R n) layer bias k : 'M[R]_(n (layer k.+1), n bias + n (layer k)) :=
  row_mx (between W bias (layer k.+1)) (between W (layer k) (layer k.+1)).

(* f takes weights to a matrix for each index k that satisfies P, and is linear, injective and surjective. *)
Definition linear_isomorphism n (I : Type) (P : pred I) (rows columns : I -> nat)
    (f : weights R n -> forall k, 'M[R]_(rows k, columns k)) : Prop :=
  [/\ forall (c : R) (W Z : weights R n) k, f (fun i e => c *: W i e + Z i e) k = c *: f W k + f Z k,
      forall W Z : weights R n, (forall k, P k -> f W k = f Z k) -> forall i e, W i e = Z i e
    & forall M : forall k, 'M[R]_(rows k, columns k), exists W, forall k, P k -> f W k = M k].

End Layers.
