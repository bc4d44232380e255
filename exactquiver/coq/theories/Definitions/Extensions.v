(* An optimiser and a kind of activation that the paper does not treat.

   odd_polynomial p G       G p(G^T G)
   muon                     an optimiser that brings the singular values of each edge's velocity towards 1
   rescalings factor        the activations v |-> factor(v) v                      Ganev and Walters *)
From ExactQuiver Require Export Definitions.Descent.
Local Open Scope ring_scope.

Section Extensions.
Context {R : rcfType}.

(* By Horner's rule. p is the list of coefficients, the constant first. *)
Definition odd_polynomial {a b} (p : seq R) (G : 'M[R]_(a, b)) : 'M[R]_(a, b) :=
  foldr (fun c X => c *: G + X *m (G^T *m G)) 0 p.

(* On each edge, V is xi times the latest gradient plus omega times the velocity, as in Nesterov's momentum. It is
   multiplied by any function of its squared norm, such as 1 / |V|, and then put through the polynomials in turn.
   Nothing depends on the widths. The shifts follow any rule. *)
Definition muon (beta xi omega : R) (scale : R -> R) (polynomials : seq (seq R)) (shifts : seq R -> R) : optimiser R :=
  Optimiser (fun a b gradients => let V := xi *: head 0 gradients + omega *: on_edge (momentum beta) gradients in
               foldl (fun X p => odd_polynomial p X) (scale (\tr (V^T *m V)) *: V) polynomials)
            shifts.

(* Nothing is asked of the factors. *)
Definition rescalings {q : quiver} {n : q -> nat} (factor : forall i, 'cV[R]_(n i) -> R) : activations R n :=
  fun i v => factor i v *: v.

End Extensions.
