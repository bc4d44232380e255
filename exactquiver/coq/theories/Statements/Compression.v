(* The QR decomposition of a matrix and of a network.

   thm_B_2_statement      QR of any matrix                           Theorem B.2, Corollary B.3
   conj_G_17_statement    W = Q.R + U on any acyclic quiver          Conjecture G.17
   thm_4_3_statement      the same, with (E.2) and the widths        Theorem 4.3, Section 4.2
   prop_F_2_statement     Q^-1.W is in the interpolating space       Proposition F.2

   R is any real closed field, such as the real numbers. The paper's reduced representation R is called V. *)
From ExactQuiver Require Import Definitions.Networks Definitions.Layers.
Set Implicit Arguments. Unset Strict Implicit. Unset Printing Implicit Defensive.
Local Open Scope ring_scope.

Definition thm_B_2_statement : Prop :=
  forall (R : rcfType) (n m : nat) (A : 'M[R]_(n, m)),
    (* Theorem B.2, for any shape and rank. The diagonal can be taken non-negative. *)
    (exists (Q : 'M[R]_n) (T : 'M[R]_(n, m)),
       [/\ isometry Q, upper T, forall (i : 'I_n) (j : 'I_m), i = j :> nat -> 0 <= T i j & A = Q *m T]) /\
    (* Corollary B.3: for a tall matrix, the triangular factor is inc times a square one. *)
    ((m <= n)%N -> exists (Q : 'M[R]_n) (T : 'M[R]_m),
       [/\ isometry Q, upper T, forall i, 0 <= T i i & A = Q *m inc R n m *m T]).

(* Every neural-adapted quiver is a quiver in our sense. *)
Definition conj_G_17_statement : Prop :=
  forall (R : rcfType) (q : quiver) (n : q -> nat),
    (* The recursion of Definition G.15 has a solution, *)
    (exists m, reduces n m) /\
    (* and any weights decompose, with one V for all radial activations and all shifts. *)
    forall m (W : weights R n), reduces n m ->
      exists (Q : maps R n n) (V : weights R m) (U : weights R n),
        decomposition W Q V U /\ forall h t x, neural h W t x = neural h V t x.

Definition thm_4_3_statement : Prop :=
  forall (R : rcfType) (q : quiver) (n : q -> nat),
    (* There is exactly one reduced dimension vector. *)
    (exists2 m, reduces n m & forall m', reduces n m' -> forall i, m' i = m i) /\
    forall m, reduces n m ->
      (* On the neural quiver, it is that of Section 4.2. *)
      (forall L layer bias, neural_quiver L layer bias -> n bias = 1%N ->
         [/\ m bias = 1%N,
             m (layer 0%N) = n (layer 0%N),
             forall k, (k.+1 < L)%N -> m (layer k.+1) = minn (n (layer k.+1)) (m (layer k) + 1)
           & m (layer L) = n (layer L)]) /\
      forall W : weights R n, exists (Q : maps R n n) (V : weights R m) (U : weights R n),
        [/\ (* Parts 1 and 2: Q is in O(n), V is triangular at the hidden vertices, and W = Q.V + U. *)
            decomposition W Q V U,
            (* Part 3, for all radial activations and all shifts. *)
            forall h t x, neural h W t x = neural h V t x
          & (* Equation (E.2), at any values a of the narrow network. *)
            forall h t (a : forall j, 'cV[R]_(m j)) i,
              radial h t (presum W (fun j => Q j *m incs R n m j *m a j) i)
              = Q i *m incs R n m i *m radial h t (presum V a i)].

Definition prop_F_2_statement : Prop :=
  forall (R : rcfType) (q : quiver) (n m : q -> nat) (W : weights R n) Q (V : weights R m) U,
    reduces n m -> decomposition W Q V U ->
    forall i e,
      [/\ (* Q^-1.W = V + Q^-1.U. *)
          pull Q W i e = pad n V i e + pull Q U i e,
          (* Its bottom left blocks are zero, which is Definition F.1. *)
          forall (r : 'I_(n i)) (c : 'I_(n (src e))), (m i <= r)%N -> (c < m (src e))%N -> pull Q W i e r c = 0
        & (* Its top left blocks are V. *)
          (incs R n m i)^T *m pull Q W i e *m incs R n m (src e) = V i e].
