(* The category of isometric morphisms.

   lem_I_3_statement      they compose, and are injective             Remark I.2, Lemma I.3
   rem_I_6_statement      where one is square                         Remark I.6
   prop_I_7_statement     they keep the function                      Proposition I.7
   prop_I_12_statement    the decomposition gives one                 Proposition I.12, Remarks I.5 and I.13 *)
From ExactQuiver Require Import Definitions.Networks Definitions.Symmetries.
Set Implicit Arguments. Unset Strict Implicit. Unset Printing Implicit Defensive.
Local Open Scope ring_scope.

Definition lem_I_3_statement : Prop :=
  forall (R : rcfType) (q : quiver) (n m p : q -> nat) (W : weights R n) (V : weights R m) (X : weights R p),
    [/\ (* Our isometries are the norm-preserving maps of Definition I.1. *)
        forall a b (A : 'M[R]_(a, b)), isometry A <-> forall v, length (A *m v) = length v,
        (* Part 1: the identity is an isometric morphism, and so is a composite. *)
        isometric_morphism (fun i => 1%:M) W W,
        forall al be, isometric_morphism al V W -> isometric_morphism be X V ->
          isometric_morphism (fun i => al i *m be i) X W
      & (* Part 2. *)
        forall al, isometric_morphism al V W -> forall i, injective (fun v : 'cV[R]_(m i) => al i *m v)].

Definition rem_I_6_statement : Prop :=
  forall (R : rcfType) (q : quiver) (n m : q -> nat) (W : weights R n) (V : weights R m) al (j : q),
    isometric_morphism al V W ->
    (* al is invertible at j exactly when it is square there. *)
    ((exists B, al j *m B = 1%:M /\ B *m al j = 1%:M) <-> m j = n j) /\
    (m j = n j -> forall Q, factorises Q al ->
       (* Then there is one choice of Q at j, *)
       (forall Q', factorises Q' al -> Q' j = Q j) /\
       (* and U is zero on the edges that leave j. *)
       forall i (e : 'I_(deg i)), src e = j -> correction W Q V i e = 0).

Definition prop_I_7_statement : Prop :=
  forall (R : rcfType) (q : quiver) (n m : q -> nat) (W : weights R n) (V : weights R m) al,
    isometric_morphism al V W -> forall h t x, neural h W t x = neural h V t x.

Definition prop_I_12_statement : Prop :=
  forall (R : rcfType) (q : quiver) (n m : q -> nat) (W : weights R n),
    [/\ (* Proposition I.12. *)
        reduces n m -> exists (V : weights R m) al, isometric_morphism al V W,
        (* Remark I.13: every decomposition gives one, namely Q inc. *)
        reduces n m -> forall Q (V : weights R m) U,
          decomposition W Q V U -> isometric_morphism (fun i => Q i *m incs R n m i) V W
      & (* Remark I.5: every isometric morphism has an orthogonal factorisation. *)
        forall (V : weights R m) al, isometric_morphism al V W -> exists Q, factorises Q al].
