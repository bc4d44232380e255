(* Changes of basis, and the orthogonal factorisations of a morphism.

   basis_change g          g is in the parameter symmetry group GL^hidden       Section 3.3, Definition G.10
   act g W                 g.W                                                  (3.1)
   conjugate g rho         the activations g a g^-1                             (D.1)
   factorises Q al         Q is an orthogonal factorisation of al               Definition I.4
   correction W Q V        the correction term U = W - Q.V                      Definition I.4 *)
From ExactQuiver Require Import Definitions.Networks.
Set Implicit Arguments. Unset Strict Implicit. Unset Printing Implicit Defensive.
Local Open Scope ring_scope.

Section Symmetries.
Variables (R : rcfType) (q : quiver).
Implicit Types (n m : q -> nat).

(* An invertible matrix at each hidden vertex, and the identity at the others. *)
Definition basis_change n (g : maps R n n) : Prop :=
  (forall i, g i \in unitmx) /\ forall i, ~~ hidden i -> g i = 1%:M.

(* Equation (3.1), edge by edge. invmx is the inverse matrix. *)
Definition act n (g : maps R n n) (W : weights R n) : weights R n := fun i e => g i *m W i e *m invmx (g (src e)).

(* The second half of (D.1). *)
Definition conjugate n (g : maps R n n) (rho : activations R n) : activations R n :=
  fun i v => g i *m rho i (invmx (g i) *m v).

(* Q is in O(n), and al = Q inc at each vertex. *)
Definition factorises n m (Q : maps R n n) (al : maps R n m) : Prop :=
  orthogonal Q /\ forall i, al i = Q i *m incs R n m i.

(* What W has beyond the narrow weights V. *)
Definition correction n m (W : weights R n) (Q : maps R n n) (V : weights R m) : weights R n :=
  fun i e => W i e - push Q (pad n V) i e.

End Symmetries.

Arguments act {R q n} g W i e.
Arguments conjugate {R q n} g rho i v.
Arguments correction {R q n m} W Q V i e.
