(* The complete QR factorisation of any matrix, of any rank, by Householder reflections. The lemmas return their
   matrices, so that the sweep along a quiver needs no axiom of choice. *)
From mathcomp Require Import mxalgebra.
From ExactQuiver Require Import Definitions.Matrices Proofs.Basics.
Set Implicit Arguments. Unset Strict Implicit. Unset Printing Implicit Defensive.
Import GRing.Theory Num.Theory.
Local Open Scope ring_scope.

Section QR.
Variable R : rcfType.

(* No entry of the diagonal is negative. *)
Definition nonnegative_diagonal n m (T : 'M[R]_(n, m)) :=
  forall (i : 'I_n) (j : 'I_m), i = j :> nat -> 0 <= T i j.

(* The reflection along u - v takes u to any v of the same length. *)
Lemma reflection n (u v : 'cV[R]_n) : dot u u = dot v v -> {H : 'M_n | isometry H & H *m u = v}.
Proof.
move=> uv; pose w := u - v; have [/dot_eq0/subr0_eq->|w0] := eqVneq (dot w w) 0.
  by exists 1%:M; [apply: isometry1 | rewrite mul1mx].
have ww : dot w w = 2%:R * dot w u.
  by rewrite {2}/w dotBr !(dotC w) !dotBr -uv (dotC v u) opprB mulr_natl.
pose k := 2%:R / dot w w; pose H := 1%:M - k *: (w *m w^T).
have Hx x : H *m x = x - (k * dot w x) *: w.
  by rewrite mulmxBl mul1mx -scalemxAl -mulmxA [w^T *m x]mx11_scalar mul_mx_scalar scalerA.
have symmetric : H^T = H by rewrite linearB linearZ /= trmx1 trmx_mul trmxK.
exists H; last by rewrite Hx mulrAC -ww divff // scale1r opprB addrC subrK.
rewrite /isometry symmetric {2}/H mulmxBr mulmx1 -scalemxAr mulmxA Hx divfK // scaler_nat mulr2n opprD addNKr.
by rewrite mulNmx scalerN opprK subrK.
Qed.

(* A block diagonal matrix of orthogonal matrices is orthogonal. *)
Lemma isometry_block n m (A : 'M[R]_n) (B : 'M_m) : isometry A -> isometry B -> isometry (block_mx A 0 0 B).
Proof.
move=> isoA isoB; rewrite /isometry tr_block_mx mulmx_block !trmx0 !mulmx0 !mul0mx.
by rewrite isoA isoB !addr0 add0r -scalar_mx_block.
Qed.

(* Reflect the first column onto the first axis, and go on with the rest of the matrix. *)
Lemma triangularise n c (A : 'M[R]_(n, c)) :
  {H : 'M_n | isometry H & upper (H *m A) /\ nonnegative_diagonal (H *m A)}.
Proof.
elim: n c A => [|n IH] c A; first by exists 1%:M; [apply: isometry1 | split; case].
case: c A => [|c] A; first by exists 1%:M; [apply: isometry1 | split=> i []].
change 'M[R]_(1 + n, 1 + c) in A; pose r := length (lsubmx A).
have [|H isoH first_column] := @reflection (1 + n) (lsubmx A) (col_mx r%:M 0).
  rewrite {2}/dot tr_col_mx mul_row_col mulmx0 addr0 tr_scalar_mx -scalar_mxM mxE mulr1n.
  by rewrite -expr2 sqr_sqrtr // dot_ge0.
pose B := H *m rsubmx A; have [K isoK [up diagonal]] := IH _ (dsubmx B).
suff: {G : 'M_(1 + n) | isometry G & upper (G *m A) /\ nonnegative_diagonal (G *m A)} by [].
exists (block_mx 1%:M 0 0 K *m H); first exact/isometryM/isoH/isometry_block/isoK/isometry1.
rewrite -mulmxA -[A]hsubmxK mul_mx_row first_column -/B -[B]vsubmxK -block_mxEh mulmx_block.
rewrite !mulmx0 !mul0mx !add0r !addr0 !mul1mx; split=> i j; rewrite -[i]splitK -[j]splitK.
  case: (split i) => i'; first by rewrite [i']ord1.
  by case: (split j) => j' /= lt; rewrite ?block_mxEdl ?block_mxEdr ?up // mxE.
case: (split i) => i'; case: (split j) => j'; rewrite /= ?ord1 //.
  by rewrite block_mxEul mxE mulr1n sqrtr_ge0.
by rewrite block_mxEdr => -[]; apply: diagonal.
Qed.

(* inc^T keeps the first rows. *)
Lemma incT_entry n m c (A : 'M[R]_(n, c)) (le : (m <= n)%N) i j : ((inc R n m)^T *m A) i j = A (widen_ord le i) j.
Proof.
rewrite mxE (bigD1 (widen_ord le i)) //= !mxE /= eqxx ltn_ord mul1r big1 ?addr0 // => k.
by rewrite !mxE -val_eqE /= => /negbTE->; rewrite mul0r.
Qed.

(* inc inc^T fixes a matrix whose other rows are zero. *)
Lemma inc_onto n m c (A : 'M[R]_(n, c)) : (m <= n)%N ->
  (forall (i : 'I_n) j, (m <= i)%N -> A i j = 0) -> inc R n m *m ((inc R n m)^T *m A) = A.
Proof.
move=> le zero; rewrite mulmxA tr_pid_mx pid_mx_id //; apply/matrixP => i j.
rewrite mxE (bigD1 i) //= big1 ?addr0 => [|k]; last first.
  by rewrite mxE eq_sym -val_eqE /= => /negbTE->; rewrite mul0r.
by rewrite mxE eqxx; case: ltnP => [_|/zero->]; rewrite ?mul1r ?mulr0.
Qed.

(* A triangular n x c matrix has at most min(n, c) rows that are not zero, and T keeps just those. *)
Lemma qr n c m (A : 'M[R]_(n, c)) : m = minn n c ->
  {Q : 'M_n & {T : 'M_(m, c) | [/\ isometry Q, upper T, nonnegative_diagonal T & A = Q *m inc R n m *m T]}}.
Proof.
move=> m_min; have le : (m <= n)%N by rewrite m_min geq_minl.
have [H iso [up diagonal]] := triangularise A; exists H^T, ((inc R n m)^T *m (H *m A)); split.
- exact: isometryT.
- by move=> i j lt; rewrite incT_entry up.
- by move=> i j ij; rewrite incT_entry diagonal.
rewrite -mulmxA inc_onto ?isometryKl // => i j; rewrite m_min geq_min leqNgt ltn_ord /= => le_ci.
exact/up/(leq_trans _ le_ci).
Qed.

(* An isometry does not lower the dimension. *)
Lemma isometry_le n m (A : 'M[R]_(n, m)) : isometry A -> (m <= n)%N.
Proof. exact: mulmx1_min. Qed.

(* Remark I.5. In A = Q inc T, the square T is orthogonal, so it can be moved into Q. *)
Lemma isometry_completion n m (A : 'M[R]_(n, m)) : isometry A -> exists2 Q : 'M_n, isometry Q & A = Q *m inc R n m.
Proof.
move=> isoA; have le := isometry_le isoA; have [Q [T [isoQ _ _ eA]]] := qr A (esym (minn_idPr le)).
have isoT : isometry T.
  by move: isoA; rewrite /isometry eA trmx_mul mulmxA isometryKr //; apply/isometryM/isometry_inc.
rewrite {A isoA}eA; move: Q isoQ; rewrite -(subnKC le) => Q isoQ.
exists (Q *m block_mx T 0 0 1%:M); first exact/(isometryM isoQ)/isometry_block/isometry1.
by rewrite -!mulmxA /inc pid_mx_col mul_block_col mul_col_mx !mulmx0 !mul0mx mul1mx mulmx1 !addr0.
Qed.

End QR.
