(* Muon commutes with isometries on both sides, and a rescaling activation with any linear map. *)
From ExactQuiver Require Import Definitions.Extensions Statements.Extensions.
From ExactQuiver Require Import Proofs.Basics Proofs.Compression Proofs.Training Proofs.Descent.
Set Implicit Arguments. Unset Strict Implicit. Unset Printing Implicit Defensive.
Import GRing.Theory Num.Theory.
Local Open Scope ring_scope.

Section Muon.
Variables (R : rcfType) (a a' b b' : nat) (A : 'M[R]_(a, a')) (B : 'M[R]_(b, b')).
Hypotheses (isoA : isometry A) (isoB : isometry B).

Lemma gram_carried G : (A *m G *m B^T)^T *m (A *m G *m B^T) = B *m (G^T *m G) *m B^T.
Proof. by rewrite !trmx_mul trmxK !mulmxA (isometryKr _ isoA). Qed.

Lemma norm_carried G : \tr ((A *m G *m B^T)^T *m (A *m G *m B^T)) = \tr (G^T *m G).
Proof. by rewrite gram_carried mxtrace_mulC (isometryKl _ isoB). Qed.

Lemma odd_carried p G : odd_polynomial p (A *m G *m B^T) = A *m odd_polynomial p G *m B^T.
Proof.
elim: p => [|c p /= ->] /=; first by rewrite mulmx0 mul0mx.
by rewrite gram_carried mulmxDr mulmxDl -scalemxAr -scalemxAl !mulmxA (isometryKr _ isoB).
Qed.

End Muon.

Lemma muon_equivariant (R : rcfType) (beta xi omega : R) scale polynomials shifts :
  equivariant (muon beta xi omega scale polynomials shifts).
Proof.
move=> a a' b b' A B gradients isoA isoB; have /= -> := momentum_equivariant beta gradients isoA isoB.
have /= -> := plain_equivariant gradients isoA isoB.
have carried c X : c *: (A *m X *m B^T) = A *m (c *: X) *m B^T by rewrite scalemxAl scalemxAr.
rewrite !carried -mulmxDl -mulmxDr norm_carried // carried; move: (scale _ *: _).
by elim: polynomials => //= p rest IH X; rewrite odd_carried.
Qed.

Theorem sec_6_muon : sec_6_muon_statement.
Proof.
move=> R q n m W Q V U red dec P beta xi omega scale polynomials shifts eta t k.
by apply: equivariant_descent => //; apply: muon_equivariant.
Qed.

Theorem sec_6_rescaling : sec_6_rescaling_statement.
Proof.
move=> R q n m W red; have [Q [V [U dec]]] := decomposition_exists red W.
have [[_ visible] com] := decomposition_morphism red dec; exists Q, V, U; split=> // factor x.
by apply: (same_feedforward visible com) => i v; rewrite /rescalings scalemxAr.
Qed.
