(* Gradient descent on any function of p + 1 real parameters, as in Appendix C.

   nabla L v           the gradient of L at v
   gamma L eta v       one step of gradient descent

   'D_z L v is MathComp-Analysis's derivative of L at v in the direction z: the limit of (L (v + s z) - L v) / s. *)
From ExactQuiver Require Import Definitions.Matrices.
From mathcomp Require Import reals topology normedtype derive.
Import numFieldNormedType.Exports.
Set Implicit Arguments. Unset Strict Implicit. Unset Printing Implicit Defensive.
Local Open Scope ring_scope.

Section Loss.
Variables (R : realType) (p : nat) (L : 'cV[R]_p.+1 -> R).

(* The column of partial derivatives. delta_mx c 0 is basis vector c. *)
Definition nabla (v : 'cV[R]_p.+1) : 'cV[R]_p.+1 := \col_c 'D_(delta_mx c 0) L v.

(* A step at the learning rate eta. *)
Definition gamma (eta : R) (v : 'cV[R]_p.+1) : 'cV[R]_p.+1 := v - eta *: nabla v.

End Loss.
