(* Symmetry and gradient descent, for any differentiable loss.

   prop_C_2_statement          orthogonal symmetries commute with descent      Proposition C.2
   prop_C_4_statement          descent and invariant projections               Proposition C.4
   loss_example_statement      a loss that meets the hypotheses of both

   R is the real numbers, differentiable is in the sense of Frechet, and iter k f applies f k times. *)
From ExactQuiver Require Import Definitions.Matrices Definitions.Invariance.
From mathcomp Require Import reals topology normedtype derive.
Import numFieldNormedType.Exports.
Set Implicit Arguments. Unset Strict Implicit. Unset Printing Implicit Defensive.
Local Open Scope ring_scope.

Definition prop_C_2_statement : Prop :=
  forall (R : realType) (p : nat) (L : 'cV[R]_p.+1 -> R) (Q : 'M[R]_p.+1),
    (forall v, differentiable L v) -> isometry Q -> (forall v, L (Q *m v) = L v) ->
    forall v,
      Q *m nabla L v = nabla L (Q *m v) /\
      forall eta k, iter k (gamma L eta) (Q *m v) = Q *m iter k (gamma L eta) v.

Definition prop_C_4_statement : Prop :=
  forall (R : realType) (p : nat) (L : 'cV[R]_p.+1 -> R) (M : 'M[R]_p.+1),
    (forall v, differentiable L v) -> (forall v, L (M *m v) = L v) ->
    forall v,
      (* Part 1, for any linear map. *)
      nabla L v = M^T *m nabla L (M *m v) /\
      (* Part 2, for an orthogonal projection. *)
      (M *m M = M -> M^T = M ->
       forall eta k, iter k (gamma L eta) v = v - M *m v + iter k (gamma L eta) (M *m v)).

(* The loss is not constant, and neither matrix is the identity. *)
Definition loss_example_statement : Prop :=
  forall R : realType, exists (L : 'cV[R]_2 -> R) (Q M : 'M[R]_2),
    [/\ forall v, differentiable L v,
        exists u v, L u != L v,
        [/\ Q != 1%:M, isometry Q & forall v, L (Q *m v) = L v]
      & [/\ M != 1%:M, M *m M = M, M^T = M & forall v, L (M *m v) = L v]].
