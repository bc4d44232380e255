Ltac multiplying := first [ring | rewrite -!lock;
  repeat match goal with |- context [N.to_nat ?a] => let n := eval compute in (N.to_nat a) in change (N.to_nat a) with n end;
  ring].

Lemma counted p : (0 < natural (Npos p))%N.
Proof. by rewrite /natural -lock if_same /=; have [n ->] := Pos2Nat.is_succ p. Qed.

Lemma positives {m n} : (0 < m -> 0 < n -> 0 < m * n)%N. Proof. by rewrite muln_gt0 => ->. Qed.

Lemma trace11 (A : 'M[RR]_1) : \tr A = A 0 0. Proof. exact: big_ord1. Qed.

Lemma norm_sum {m n} (X : 'M[RR]_(m, n)) : \tr (X^T *m X) = \sum_j \sum_i X i j ^+ 2.
Proof. by apply: eq_bigr => j _; rewrite mxE; apply: eq_bigr => i _; rewrite mxE. Qed.
Lemma norm_ge0 {m n} (X : 'M[RR]_(m, n)) : 0 <= \tr (X^T *m X).
Proof. by rewrite norm_sum; do 2!apply: sumr_ge0 => ? _; apply: sqr_ge0. Qed.
Lemma norm_gt0 {m n} (X : 'M[RR]_(m, n)) : X != 0 -> 0 < \tr (X^T *m X).
Proof.
rewrite lt_def norm_ge0 andbT norm_sum pair_bigA; apply: contra_neq => /psumr_eq0P E; apply/matrixP => i j.
by apply/eqP; rewrite mxE -sqrf_eq0 (E _ (j, i)) // => p _; apply: sqr_ge0.
Qed.
Lemma norm_le0 {m n} (X : 'M[RR]_(m, n)) : \tr (X^T *m X) <= 0 -> X = 0.
Proof. by apply: contraTeq => /norm_gt0; rewrite ltNge. Qed.

Lemma weakened {n} {A : 'M[RR]_n} : definite A -> semidefinite A.
Proof. by case=> S P; split=> // v; have [->|/P /ltW //] := eqVneq v 0; rewrite mulmx0 mxE. Qed.

Lemma congruent {m n} (S : 'M[RR]_(m, n)) {H} : semidefinite H -> semidefinite (S^T *m H *m S).
Proof.
case=> E P; split=> [|v]; first by rewrite !trmx_mul trmxK E mulmxA.
by have := P (S *m v); rewrite trmx_mul !mulmxA.
Qed.

Lemma definite1 n : definite (1%:M : 'M[RR]_n).
Proof. by split=> [|v /norm_gt0]; rewrite ?trmx1 // mulmx1 trace11. Qed.

Lemma gram_semidefinite {m n} (S : 'M[RR]_(m, n)) : semidefinite (S^T *m S).
Proof. by rewrite -[S^T]mulmx1; apply/congruent/weakened/definite1. Qed.

Definition ordered (strict : bool) {n} (A : 'M[RR]_n) := if strict then definite A else semidefinite A.
Definition above (strict : bool) (x y : RR) := if strict then y < x else y <= x.
Lemma ordered_weak {b n} {A : 'M[RR]_n} : ordered b A -> semidefinite A. Proof. by case: b => // /weakened. Qed.
Lemma ordered_add {b c n} {A B : 'M[RR]_n} : ordered b A -> ordered c B -> ordered (b || c) (A + B).
Proof.
move=> a e; have [S P] := ordered_weak a; have [T Q] := ordered_weak e.
have U : (A + B)^T = A + B by rewrite linearD /= S T.
case: b a => [[_ a]|_]; last case: c e => [[_ e]|_]; split=> // v *; rewrite mulmxDr mulmxDl mxE.
- by rewrite ltr_paddr ?a.
- by rewrite ltr_paddl ?e.
exact: addr_ge0.
Qed.
Lemma ordered_scale {b c n x} {A : 'M[RR]_n} : above b x 0 -> ordered c A -> ordered (b && c) (x *: A).
Proof.
move=> p a; have [S P] := ordered_weak a; have U : (x *: A)^T = x *: A by rewrite linearZ /= S.
case: b p => /= p; first case: c a => [[_ a]|_]; split=> // v *; rewrite -scalemxAr -scalemxAl mxE.
- by rewrite mulr_gt0 ?a.
- by rewrite mulr_ge0 // ltW.
exact: mulr_ge0.
Qed.
Lemma ordered_diagonal {b n} {A : 'M[RR]_n} i : ordered b A -> above b (A i i) 0.
Proof.
have -> : A i i = ((delta_mx i 0)^T *m A *m (delta_mx i 0 : 'cV_n)) (0 : 'I_1) 0 by rewrite trmx_delta -rowE -colE !mxE.
case: b => [] [_]; apply=> //; apply/eqP => /matrixP /(_ i 0) /eqP.
by rewrite !mxE !eqxx oner_eq0.
Qed.
Lemma ordered_scalar {b x} : above b x 0 -> ordered b (x%:M : 'M_1).
Proof. by move=> p; rewrite -scalemx1 -[b]andbT; apply: (ordered_scale p); apply: definite1. Qed.
Lemma ordered_trace {b : bool} {n} {A : 'M[RR]_n} : (b -> 0 < n)%N -> ordered b A -> above b (\tr A) 0.
Proof.
move=> p a; have P i := ordered_diagonal (b := false) i (ordered_weak a).
case: b p a => [/(_ isT) p /(ordered_diagonal (Ordinal p)) a|_ _]; last by apply: sumr_ge0 => i _; apply: P.
by rewrite /= /mxtrace (bigD1 (Ordinal p)) //= ltr_paddr //; apply: sumr_ge0 => i _; apply: P.
Qed.

(* The rules by which the form of a formula shows its sign. Here a scalar is a 1 x 1 matrix. *)
Definition signed {sizes} (env : tree (value RR sizes)) b {i} (e : expr (Mx i i)) := ordered b (eval env e).
Definition exceeds {sizes} (env : tree (value RR sizes)) b (e : equation Sc) :=
  let: Equal l r := e in above b (eval env l) (eval env r).
Section Signs.
Context {sizes : seq nat} {env : tree (value RR sizes)}.
Lemma aboveB b x y : above b (x - y) 0 = above b x y. Proof. by case: b; rewrite /= ?subr_gt0 ?subr_ge0. Qed.
Lemma SignGiven {b e} : exceeds env b e -> signed env b (Box (gap e)).
Proof. by case: e => l r p; apply: ordered_scalar; rewrite aboveB. Qed.
Lemma SignShown {b e} : signed env b (Box (gap e)) -> exceeds env b e.
Proof. by case: e => l r /(ordered_diagonal 0); rewrite mxE aboveB. Qed.
Lemma SignOne i : signed env true (One i). Proof. exact: definite1. Qed.
Lemma SignZero {i} {e : expr (Mx i i)} : zero env e -> signed env false e.
Proof. by rewrite /signed => /zeroP ->; split=> [|v]; rewrite ?trmx0 // mulmx0 mul0mx mxE. Qed.
Lemma SignNumber p q : signed env true (Box (Fraction (Npos p) q)).
Proof. by apply: (@ordered_scalar true); apply: divr_gt0; rewrite ltr0n counted. Qed.
Lemma SignAdd {b c i} {x y : expr (Mx i i)} : signed env b x -> signed env c y -> signed env (b || c) (Add x y).
Proof. exact: ordered_add. Qed.
Lemma SignScale {b c i x} {y : expr (Mx i i)} : signed env b x -> signed env c y -> signed env (b && c) (Scale (Entry x) y).
Proof. by move=> /(ordered_diagonal 0); apply: ordered_scale. Qed.
Lemma SignSquare {b i j} (x : expr (Mx i j)) {h} : signed env b h -> signed env false (Mul (Mul (Tr x) h) x).
Proof. by move=> /ordered_weak; apply: congruent. Qed.
Lemma SignTr {b i} {x : expr (Mx i i)} : signed env b x -> signed env b (Tr x).
Proof. by move=> p; rewrite /signed /= (ordered_weak p).1. Qed.
Lemma SignTrace {b i} {x : expr (Mx i i)} : signed env b x -> (0 < dim sizes i)%N -> signed env b (Box (Trace x)).
Proof. by move=> p n; apply/ordered_scalar/ordered_trace. Qed.
Lemma SignRule {same b c i} {e x : expr (Mx i i)} : valid env same -> signed env b x ->
  (c ==> b) && nilp (collect (act same (Add (gap (Equal e x)) (Opp (Nil _))) false Checker.unit)) = true -> signed env c e.
Proof.
rewrite /signed => V p /andP [cb /(rule V (NilZero _)) ->].
by case: c cb p => [/= -> //|_ /ordered_weak].
Qed.
End Signs.

(* A semidefinite matrix is S^T S, by Cholesky's elimination of one row at a time. *)
Lemma schur {n a} {b : 'rV[RR]_n} {D} : semidefinite (block_mx a%:M b b^T D) -> semidefinite (D - a^-1 *: (b^T *m b)).
Proof.
move=> /(congruent (col_mx (- a^-1 *: b) 1%:M)); congr semidefinite.
rewrite tr_col_mx mul_row_block mul_row_col trmx1 !mul1mx mulmx1 mul_mx_scalar [(_ *: b)^T]linearZ /= -scalemxAr.
have [->|a0] := eqVneq a 0; first by rewrite invr0 oppr0 !scale0r mul0mx !add0r subr0.
by rewrite scalerA mulrN divff // scaleN1r addNr mul0mx scaler0 add0r -scalemxAl scaleNr addrC.
Qed.
Lemma pivot0 {n} {b : 'rV[RR]_n} {D} : semidefinite (block_mx 0%:M b b^T D) -> b = 0.
Proof.
case=> _ P; apply/eqP; rewrite -trmx_eq0; apply/negPn/negP => /norm_gt0; rewrite trmxK trace11.
set s := _ 0 0 => s0; pose q := (b *m D *m b^T) 0 0; pose t := - (1 + q) / (s + s).
have := P (col_mx t%:M b^T); rewrite tr_col_mx trmxK tr_scalar_mx mul_row_block mul_row_col raddf0 mulmx0 add0r.
rewrite mul_mx_scalar mul_scalar_mx mulmxDl -scalemxAl addrA -scalerDr mxE -/q mxE mxE -/s divfK ?gt_eqF ?addr_gt0 //.
by rewrite opprD addrNK ler0N1.
Qed.
Lemma partitioned {n} {A : 'M[RR]_(1 + n)} : semidefinite A -> exists a b D, 0 <= a /\ A = block_mx a%:M b b^T D.
Proof.
move=> P; exists (ulsubmx A 0 0), (ursubmx A), (drsubmx A); rewrite -mx11_scalar trmx_ursub P.1 submxK !mxE.
by split=> //; apply: (@ordered_diagonal false).
Qed.
Lemma gram {n} {A : 'M[RR]_n} : semidefinite A -> exists S : 'M_n, A = S^T *m S.
Proof.
elim: n A => [|n IH] A P; first by exists 0; rewrite [LHS]flatmx0 mulmx0.
have [a [b [D [a0 E]]]] := partitioned P; rewrite {A}E in P *; have [S E] := IH _ (schur P).
pose s := Num.sqrt a; have ss : s * s = a by rewrite -expr2 sqr_sqrtr.
have sb : s *: (s^-1 *: b) = b.
  have [s0|s0] := eqVneq s 0; last exact: scalerKV.
  by move: P; rewrite -ss s0 mul0r scale0r => /pivot0.
exists (block_mx s%:M (s^-1 *: b) 0 S); rewrite (@tr_block_mx _ 1 n 1 n) (@mulmx_block _ 1 n 1 n 1 n) -E trmx0.
rewrite !mul0mx mulmx0 !addr0 tr_scalar_mx -scalar_mxM ss mul_scalar_mx mul_mx_scalar -[s *: _^T]linearZ /= sb.
by rewrite [(_ *: b)^T]linearZ /= -scalemxAl -scalemxAr scalerA -invfM ss addrC subrK.
Qed.

Lemma null_form {m n} {H : 'M[RR]_m} (X : 'M_(m, n)) : semidefinite H -> \tr (X^T *m H *m X) <= 0 -> H *m X = 0.
Proof. by case/gram=> S ->; rewrite mulmxA -trmx_mul -!mulmxA => /norm_le0 ->; rewrite mulmx0. Qed.

Lemma definite_cancel {m n} {H : 'M[RR]_m} (X : 'M_(m, n)) : definite H -> H *m X = 0 -> X = 0.
Proof.
case=> _ P E; apply/matrixP => i j; have [/matrixP /(_ i 0)|/P] := eqVneq (col j X) 0; first by rewrite !mxE.
by rewrite -mulmxA colE (mulmxA H) E mul0mx mulmx0 mxE ltxx.
Qed.

Lemma definite_unit {n} {A : 'M[RR]_n} : definite A -> \det A != 0.
Proof.
move=> P; apply/det0P => [[v]]; rewrite -trmx_eq0 => /eqP v0 E; apply/v0/(definite_cancel _ P).
by rewrite -P.1 -trmx_mul E trmx0.
Qed.

Lemma unit_definite {n} {A : 'M[RR]_n} B : semidefinite A -> B *m A = 1%:M -> definite A.
Proof.
move=> P E; split=> [|v]; first exact: P.1.
rewrite ltNge -trace11; apply: contra_neqN => /(null_form _ P) Z.
by rewrite -[v]mul1mx -E -mulmxA Z mulmx0.
Qed.

Lemma det_ge0 {n} {A : 'M[RR]_n} : semidefinite A -> 0 <= \det A.
Proof. by case/gram=> S ->; rewrite det_mulmx det_tr -expr2 sqr_ge0. Qed.

Lemma product_ge0 {n} {A B : 'M[RR]_n} : semidefinite A -> semidefinite B -> 0 <= \tr (A *m B).
Proof.
move=> P /gram [S ->]; rewrite mulmxA mxtrace_mulC mulmxA -{1}[S]trmxK.
by apply: (@ordered_trace false) => //; apply: congruent.
Qed.

Lemma cauchy {m n} (A B : 'M[RR]_(m, n)) : \tr (A^T *m B) * \tr (A^T *m B) <= \tr (A^T *m A) * \tr (B^T *m B).
Proof.
have [->|/norm_gt0] := eqVneq A 0; first by rewrite trmx0 !mul0mx mxtrace0 !mul0r.
set a := \tr _; set c := \tr (A^T *m B) => a0; have := norm_ge0 (B - (c / a) *: A).
have e : \tr (B^T *m A) = c by rewrite -mxtrace_tr trmx_mul trmxK.
rewrite [(_ - _)^T]linearB /= [(_ *: _)^T]linearZ /= mulmxBl !mulmxBr -!scalemxAl -!scalemxAr !raddfB /= !mxtraceZ e -/a -/c.
by rewrite divfK ?gt_eqF // subrr addr0 subr_ge0 mulrAC ler_pdivr_mulr // [_ * a]mulrC.
Qed.

Lemma eliminated {m n} (A : 'M[RR]_m) X C (D : 'M_n) : \det (block_mx A (A *m X) C D) = \det A * \det (D - C *m X).
Proof.
have -> : block_mx A (A *m X) C D = block_mx A 0 C (D - C *m X) *m block_mx 1%:M X 0 1%:M.
  by rewrite mulmx_block !mulmx1 !mulmx0 !addr0 addrC subrK.
by rewrite det_mulmx det_lblock det_ublock !det1 !mulr1.
Qed.
Lemma eliminated_lower {m n} (A : 'M[RR]_m) B X (D : 'M_n) : \det (block_mx A B (D *m X) D) = \det D * \det (A - B *m X).
Proof.
have -> : block_mx A B (D *m X) D = block_mx (A - B *m X) B 0 D *m block_mx 1%:M 0 X 1%:M.
  by rewrite mulmx_block !mulmx1 !mulmx0 !add0r subrK.
by rewrite det_mulmx det_lblock det_ublock !det1 !mulr1 mulrC.
Qed.

Lemma det_shifted {n} {C : 'M[RR]_n.+1} : semidefinite C -> 1 + \det C <= \det (1%:M + C).
Proof.
elim: n C => [|n IH] C P; first by rewrite !det_mx11 !mxE.
have [a [b [D [a0 E]]]] := partitioned P; rewrite {C}E in P *.
have a1 : 0 < 1 + a by rewrite ltr_paddr.
have pivot c F : c != 0 -> \det (block_mx c%:M b b^T F) = c * \det (F - c^-1 *: (b^T *m b)).
  by move=> c0; rewrite -{1}(scalerKV c0 b) -(mul_scalar_mx c) eliminated det_scalar1 scalemxAr.
have Q : semidefinite (block_mx (1 + a)%:M b b^T D).
  have := @ordered_add false false _ _ _ (gram_semidefinite (row_mx 1%:M 0 : 'rV_(1 + n.+1))) P.
  by rewrite tr_row_mx mul_col_row trmx1 trmx0 !mulmx0 !mulmx1 add_block_mx !add0r raddfD.
rewrite (scalar_mx_block 1 n.+1) (@add_block_mx _ 1 n.+1 1 n.+1) !add0r -raddfD /= (pivot (1 + a)) ?gt_eqF // -addrA.
apply: le_trans (ler_wpmul2l (ltW a1) (IH _ (schur Q))); rewrite mulrDr mulr1 -pivot ?gt_eqF // ler_add ?ler_addl //.
have -> : \det (block_mx (1 + a)%:M b b^T D) = 1 * \det (block_mx (1%:M : 'M_1) 0 b^T D) + 1 * \det (block_mx a%:M b b^T D).
  apply: (determinant_multilinear (i0 := lshift _ 0)); rewrite /block_mx ?row'Ku ?rowKu ?row_id; try by rewrite ![row' _ _]flatmx0.
  by rewrite !scale1r add_row_mx add0r raddfD.
rewrite !mul1r ler_addr det_lblock det1 mul1r; apply: det_ge0; have := @congruent (1 + n.+1) _ (col_mx 0 1%:M) _ P.
by rewrite tr_col_mx mul_row_block mul_row_col trmx0 trmx1 !mul0mx mulmx0 !add0r mul1mx mulmx1.
Qed.

Lemma hadamard_gram {k n} (S : 'M[RR]_(k, n)) B v :
  (v^T *m hadamard (S^T *m S) B *m v) (0 : 'I_1) 0 = \sum_l ((\col_i (S l i * v i 0))^T *m B *m \col_i (S l i * v i 0)) 0 0.
Proof.
have form (A : 'M[RR]_n) w : (w^T *m A *m w) (0 : 'I_1) 0 = \sum_(p : 'I_n * 'I_n) w p.2 0 * A p.2 p.1 * w p.1 0.
  rewrite mxE -(pair_bigA _ (fun j i => w i 0 * A i j * w j 0)); apply: eq_bigr => j _.
  by rewrite mxE mulr_suml; apply: eq_bigr => i _; rewrite mxE.
rewrite form (eq_bigr _ (fun l _ => form _ _)) exchange_big; apply: eq_bigr => p _.
rewrite !mxE mulr_suml mulr_sumr mulr_suml; apply: eq_bigr => l _; rewrite !mxE.
by rewrite -!mulrA mulrCA; congr (_ * (_ * _)); rewrite mulrCA.
Qed.
Lemma hadamard_symmetric {n} (A B : 'M[RR]_n) : A^T = A -> B^T = B -> (hadamard A B)^T = hadamard A B.
Proof. by move=> {2}<- {2}<-; apply/matrixP => i j; rewrite !mxE. Qed.

Lemma diag_left {m n} u (A : 'M[RR]_(m, n)) : diag u *m A = \matrix_(i, j) (u i 0 * A i j).
Proof. by rewrite mul_diag_mx; apply/matrixP => i j; rewrite !mxE. Qed.

Lemma diag_right {m n} v (A : 'M[RR]_(m, n)) : A *m diag v = \matrix_(i, j) (A i j * v j 0).
Proof. by rewrite mul_mx_diag; apply/matrixP => i j; rewrite !mxE. Qed.

Lemma hadamard1 {n} (A : 'M[RR]_n) : hadamard 1%:M A = diag (\col_i A i i).
Proof. by apply/matrixP => i j; rewrite !mxE mulr_natl; case: eqP => [->|]. Qed.

(* An index i of a Kronecker product is high i * p + low i. *)
Lemma high_bound {r m p} (e : r = (m * p)%N) (i : 'I_r) : (i %/ p < m)%N.
Proof. by case: i => i /=; rewrite {}e; case: p => [|p]; rewrite ?muln0 // ltn_divLR. Qed.
Lemma low_bound {r m p} (e : r = (m * p)%N) (i : 'I_r) : (i %% p < p)%N.
Proof. by case: i => i /=; rewrite {}e; case: p => [|p]; rewrite ?muln0 ?ltn_mod. Qed.
Definition high {r m p} e i := Ordinal (@high_bound r m p e i).
Definition low {r m p} e i := Ordinal (@low_bound r m p e i).
Lemma cellE {m n} (A : 'M[RR]_(m, n)) (i : 'I_m) (j : 'I_n) : cell A i j = A i j. Proof. by rewrite /cell !valK. Qed.
Lemma kronE {r s m n p q} e f (A : 'M[RR]_(m, n)) (B : 'M_(p, q)) :
  kron r s A B = \matrix_(i, j) (A (high e i) (high f j) * B (low e i) (low f j)).
Proof. by apply/matrixP => i j; rewrite !mxE -!cellE. Qed.
Lemma indices_equal {r m p} (e : r = (m * p)%N) i j : (i == j) = (high e i == high e j) && (low e i == low e j).
Proof.
apply/eqP/andP => [-> //|[/eqP [h] /eqP [l]]]; apply: ord_inj.
by rewrite (divn_eq i p) h l -divn_eq.
Qed.
Lemma sum_pairs {r m p} (e : r = (m * p)%N) (F : 'I_m -> 'I_p -> RR) : \sum_k F (high e k) (low e k) = \sum_i \sum_j F i j.
Proof.
rewrite pair_bigA (reindex (fun k => (high e k, low e k))) //; apply/onW_bij/inj_card_bij.
  by move=> i j /eqP E; apply/eqP; rewrite (indices_equal e).
by rewrite card_prod !card_ord e.
Qed.

Lemma kron_mul {r s t m n p q k l} (A : 'M[RR]_(m, n)) (B : 'M_(p, q)) (C : 'M_(n, k)) (D : 'M_(q, l)) :
  (r = m * p -> s = n * q -> t = k * l -> (kron r s A B *m kron s t C D = kron r t (A *m C) (B *m D))%R)%N.
Proof.
move=> e f g; rewrite (kronE e f) (kronE f g) (kronE e g); apply/matrixP => i j; rewrite !mxE big_distrlr -(sum_pairs f).
by apply: eq_bigr => x _; rewrite !mxE mulrACA.
Qed.

Lemma kron_tr {r s m n p q} (A : 'M[RR]_(m, n)) (B : 'M_(p, q)) :
  r = (m * p)%N -> s = (n * q)%N -> (kron r s A B)^T = kron s r A^T B^T.
Proof. by move=> e f; rewrite (kronE e f) (kronE f e); apply/matrixP => i j; rewrite !mxE. Qed.

Lemma kron1 {r m n} : r = (m * n)%N -> kron r r (1%:M : 'M[RR]_m) (1%:M : 'M_n) = 1%:M.
Proof. by move=> e; rewrite (kronE e e); apply/matrixP => i j; rewrite !mxE -natrM mulnb -indices_equal. Qed.

Lemma kron_semidefinite {r m n} {A : 'M[RR]_m} {B : 'M_n} :
  r = (m * n)%N -> semidefinite A -> semidefinite B -> semidefinite (kron r r A B).
Proof. by move=> e /gram [S ->] /gram [T ->]; rewrite -(kron_mul _ _ _ _ e e e) -kron_tr //; apply: gram_semidefinite. Qed.

Lemma det_swapped {r m n} (A : 'M[RR]_m) (B : 'M_n) : r = (m * n)%N -> \det (kron r r A B) = \det (kron r r B A).
Proof.
move=> e; have f := etrans e (mulnC m n).
pose P : 'M[RR]_r := \matrix_(i, j) ((high e i == low f j)%:R * (low e i == high f j)%:R).
have pick k (x : 'I_k) (F : 'I_k -> RR) : \sum_y (x == y)%:R * F y = F x.
  by rewrite (bigD1 x) //= eqxx mul1r big1 ?addr0 // => y; rewrite eq_sym => /negPf ->; rewrite mul0r.
have swap (X : 'M_m) (Y : 'M_n) : P *m kron r r Y X = \matrix_(i, j) (X (high e i) (low f j) * Y (low e i) (high f j)).
  rewrite (kronE f f); apply/matrixP => i j; rewrite !mxE.
  rewrite -(pick _ _ (X^~ _)) -(pick _ _ (Y^~ _)) big_distrlr exchange_big -(sum_pairs f).
  by apply: eq_bigr => x _; rewrite !mxE /= [RHS]mulrACA [Y _ _ * _]mulrC.
have back (X : 'M_m) (Y : 'M_n) : kron r r X Y *m P = \matrix_(i, j) (X (high e i) (low f j) * Y (low e i) (high f j)).
  rewrite (kronE e e); apply/matrixP => i j; rewrite !mxE.
  rewrite -(pick _ (low f j) (X _)) -(pick _ (high f j) (Y _)) big_distrlr -(sum_pairs e).
  by apply: eq_bigr => x _; rewrite !mxE /= [RHS]mulrACA mulrC (eq_sym (low f j)) (eq_sym (high f j)).
have /mulmx1_unit [+ _] : P *m P^T = 1%:M.
  apply/matrixP => i j; rewrite !mxE (indices_equal e) -mulnb natrM (eq_sym (high e i)) (eq_sym (low e i)).
  rewrite -(pick _ (high e i) (fun y => (high e j == y)%:R)) -(pick _ (low e i) (fun y => (low e j == y)%:R)).
  by rewrite big_distrlr exchange_big -(sum_pairs f); apply: eq_bigr => x _; rewrite !mxE mulrACA.
by rewrite unitmxE unitfE => /mulIf; apply; rewrite [RHS]mulrC -!det_mulmx swap back.
Qed.
Lemma det_copies {r m n} (B : 'M[RR]_n) : r = (m * n)%N -> (0 < n)%N -> \det (kron r r (1%:M : 'M_m) B) = \det B ^+ m.
Proof.
move=> -> n0; elim: m => [|m IH]; first exact: det_mx00.
rewrite exprS -IH -(det_ublock B 0); congr (\det _); apply/matrixP => i j.
rewrite (kronE (erefl (m.+1 * n)%N) (erefl (m.+1 * n)%N)) (kronE (erefl (m * n)%N) (erefl (m * n)%N)) !mxE -cellE -val_eqE /=.
have next k : ((n + k) %/ n = (k %/ n).+1)%N by rewrite -{1}[n]mul1n divnMDl.
case: splitP => x ->; rewrite mxE; case: splitP => y ->;
by rewrite ?mxE ?next ?modnDl ?(divn_small (ltn_ord _)) ?(modn_small (ltn_ord _)) ?mul0r ?mul1r // -cellE.
Qed.

Fact two_sided. exact: mulmx1C. Qed.

Fact size. by rewrite mxtrace1 ler1n. Qed.

Fact symmetric. by case. Qed.

Fact antisymmetric.
move=> P /(@ordered_trace false) N; rewrite -[A]mulmx1; apply: (null_form _ P).
by rewrite trmx1 mul1mx mulmx1 -oppr_ge0 -raddfN; apply: N.
Qed.

Fact zero_square. by rewrite oppr_ge0; apply: norm_le0. Qed.

Fact zero_form. by rewrite oppr_ge0; apply: null_form. Qed.

Fact cancel. exact: definite_cancel. Qed.

Fact definite. by move=> P /mulmx1C; apply: unit_definite. Qed.

Fact injective.
move=> P E; split=> [|v v0]; first exact: (congruent S (weakened P)).1.
rewrite !mulmxA -trmx_mul -mulmxA; apply: P.2; apply: contra_neq v0 => Z.
by rewrite -[v]mul1mx -E -mulmxA Z mulmx0.
Qed.

Fact divide. by move=> p P; rewrite -(scalerK (lt0r_neq0 p) A); apply: (@ordered_scale true false); rewrite //= invr_gt0. Qed.

Fact divide_strict.
move=> p P; have : 0 < \tr (c *: A) by apply: (@ordered_trace true).
rewrite mxtraceZ => /lt0r_neq0; rewrite mulf_eq0 negb_or => /andP [c0 _].
by rewrite -(scalerK c0 A); apply: (@ordered_scale true true); rewrite //= invr_gt0 lt_def c0.
Qed.

Fact root_equal. by move=> p q /eqP; rewrite -!expr2 eqr_expn2 // => /eqP. Qed.

Fact root_order. by move=> p; apply: contraTT; rewrite -!ltNge => q; apply: ltr_pmul. Qed.

Fact root_strict. by move=> p; apply: contraTT; rewrite -!leNgt => q; apply: ler_pmul. Qed.

Fact trace_product. exact: product_ge0. Qed.

Fact trace_strict.
move=> P Q; have : 0 < \tr B by apply: (@ordered_trace true).
have [S ->] := gram (weakened Q); apply: contraTT; rewrite -!leNgt mulmxA mxtrace_mulC mulmxA -{1}[S]trmxK.
by move=> /(null_form _ (weakened P)) /(definite_cancel _ P) ->; rewrite mul0mx mxtrace0.
Qed.

Fact trace_bound.
move=> P; split=> [|v]; first by rewrite linearB /= scalemx1 tr_scalar_mx P.1.
have [S ->] := gram P; rewrite -trace11 mulmxBr mulmxBl raddfB /= subr_ge0 -scalemxAr mulmx1 -scalemxAl mxtraceZ.
rewrite (mulmxA v^T) -trmx_mul -(mulmxA _ S) (mxtrace_mulC S^T) (norm_sum (S *m v)) big_ord1.
move E: (\tr (v^T *m v)) => x; rewrite /mxtrace mulr_suml -{x}E; apply: ler_sum => i _.
have rows (X : 'M_(n, _)) j : (row i S *m X) 0 j = (S *m X) i j by rewrite -row_mul mxE.
have := cauchy (row i S)^T v; rewrite trmxK !trace11 rows; congr (_ <= _ * _).
by rewrite !mxE; apply: eq_bigr => j _; rewrite !mxE.
Qed.

Fact cauchy_schwarz. exact: cauchy. Qed.

Fact det_product. exact: det_mulmx. Qed.

Fact det_transpose. exact: det_tr. Qed.

Fact det_identity. exact: det1. Qed.

Fact det_zero. by rewrite -(scale0r 0) detZ expr0n gtn_eqF // mul0r. Qed.

Fact det_number. exact: det_scalar1. Qed.

Fact det_scale_2. by rewrite scalemx1 det_scalar. Qed.

Fact det_scale_3. by rewrite scalemx1 det_scalar -!mulrA. Qed.

Fact det_scale_4. by rewrite scalemx1 det_scalar -!mulrA. Qed.

Fact det_sylvester.
have := eliminated 1%:M (- A) B 1%:M; rewrite -{1}[B]mul1mx eliminated_lower !det1 !mul1r mul1mx.
by rewrite mulNmx mulmxN !opprK.
Qed.

Fact det_nonnegative. exact: det_ge0. Qed.

Fact det_positive. by move=> P; rewrite lt_def definite_unit //; apply/det_ge0/weakened. Qed.

Fact det_sum.
move=> P Q; wlog A0 : A B P Q / \det A != 0.
  move=> W; have [A0|] := eqVneq (\det A) 0; last exact: W.
  have [B0|] := eqVneq (\det B) 0; last by rewrite addrC (addrC A); apply: W.
  by rewrite A0 B0 addr0; apply/det_ge0/(@ordered_add false false).
have [S E] := gram P; have U : S \in unitmx by move: A0; rewrite E det_mulmx mulf_eq0 det_tr orbb unitmxE unitfE.
have := congruent (invmx S) Q; set C := _ *m _ => PC.
have -> : B = S^T *m C *m S by rewrite /C !mulmxA mulmxKV // -trmx_mul mulVmx // trmx1 mul1mx.
have : 1 + \det C <= \det (1%:M + C) by have := PC; move: (C); rewrite -(@prednK n) // => X; apply: det_shifted.
have scale X : \det (S^T *m X *m S) = \det A * \det X by rewrite E !det_mulmx mulrAC.
move: C {PC} => C /(ler_wpmul2l (det_ge0 P)); rewrite mulrDr mulr1 -!scale.
by rewrite mulmxDr mulmxDl mulmx1 -E.
Qed.

Fact block_upper. exact: eliminated. Qed.

Fact block_lower. exact: eliminated_lower. Qed.

Fact det_kron.
have e := etrans size_m_n (mulnC m n); rewrite -{1}[A]mulmx1 -{1}[B]mul1mx -(kron_mul _ _ _ _ size_m_n size_m_n size_m_n).
by rewrite det_mulmx det_swapped // !det_copies // !scalemx1 !det_scalar.
Qed.

Fact kron_left. by rewrite !(kronE size_m_p size_n_q); apply/matrixP => i j; rewrite !mxE mulrDl mulrA. Qed.

Fact kron_right.
rewrite !(kronE (etrans size_m_p (mulnC _ _)) (etrans size_n_q (mulnC _ _))).
by apply/matrixP => i j; rewrite !mxE mulrDr mulrCA.
Qed.

Fact kron_product. exact: kron_mul. Qed.

Fact kron_transpose. exact: kron_tr. Qed.

Fact kron_associative.
have e : k_m_p = (m_p * k)%N by rewrite size_m_p mulnC mulnA.
have f : l_n_q = (n_q * l)%N by rewrite size_n_q mulnC mulnA.
have g : k_m_p = (m * k_p)%N by rewrite size_k_p mulnCA mulnA.
have h : l_n_q = (n * l_q)%N by rewrite size_l_q mulnCA mulnA.
rewrite (kronE e f) (kronE g h); apply/matrixP => i j; rewrite !mxE -!cellE /= mulrA size_k_p size_l_q !divnMA.
by rewrite !modn_divl !modn_dvdm ?dvdn_mulr // (mulnC p) (mulnC q).
Qed.

Fact kron_identity. exact: kron1. Qed.

Fact kron_ones. by rewrite (kronE size_m_n (erefl (1 * 1)%N)); apply/matrixP => i j; rewrite !mxE mulr1. Qed.

Fact kron_number_left.
apply/matrixP => i j; rewrite !mxE !divn_small ?modn_small // cellE.
by rewrite (cellE _ (0 : 'I_1) (0 : 'I_1)) mxE.
Qed.

Fact kron_number_right.
by apply/matrixP => i j; rewrite !mxE !divn1 !modn1 cellE (cellE _ (0 : 'I_1) (0 : 'I_1)) mxE mulrC.
Qed.

Fact kron_outer.
apply/matrixP => i j; rewrite !mxE big_ord1 divn1 modn1 divn_small ?modn_small //.
by rewrite -!cellE.
Qed.

Fact kron_trace.
by rewrite (kronE size_m_n size_m_n) big_distrlr -(sum_pairs size_m_n); apply: eq_bigr => i _; rewrite mxE.
Qed.

Fact kron_diag.
rewrite (kronE size_m_n (erefl (1 * 1)%N)) (kronE size_m_n size_m_n); apply/matrixP => i j.
by rewrite !mxE !ord1 mulrnAl mulrnAr -mulrnA mulnb andbC -indices_equal.
Qed.

Fact kron_nonnegative. exact: kron_semidefinite. Qed.

Fact kron_positive.
move=> P Q; apply: (unit_definite (kron m_n m_n (invmx A) (invmx B))); first exact: kron_semidefinite (weakened P) (weakened Q).
by rewrite kron_mul // !mulVmx ?kron1 // unitmxE unitfE definite_unit.
Qed.

Fact hadamard_kron. by rewrite !(kronE size_m_p size_n_q); apply/matrixP => i j; rewrite !mxE mulrACA. Qed.

Fact hadamard_left. by apply/matrixP => i j; rewrite !mxE mulrDl mulrA. Qed.

Fact hadamard_commutes. by apply/matrixP => i j; rewrite !mxE mulrC. Qed.

Fact hadamard_associative. by apply/matrixP => i j; rewrite !mxE mulrA. Qed.

Fact hadamard_transpose. by apply/matrixP => i j; rewrite !mxE. Qed.

Fact hadamard_outer. by rewrite diag_left diag_right; apply/matrixP => i j; rewrite !mxE big_ord1 mxE mulrAC. Qed.

Fact hadamard_diag. by rewrite !diag_left !diag_right; apply/matrixP => i j; rewrite !mxE mulrAC mulrA. Qed.

Fact hadamard_identity. by rewrite hadamard1 diag_left; congr diag; apply/matrixP => i j; rewrite !mxE mulr1. Qed.

Fact hadamard_unit. by apply/matrixP => i j; rewrite !mxE -natrM mulnb andbb. Qed.

Fact hadamard_rows. by rewrite hadamard1 diag_left; apply/matrixP => i j; rewrite !mxE mulr1; apply: eq_bigr => k _; rewrite !mxE mulr1. Qed.

Fact hadamard_form.
rewrite diag_left diag_right -mulmxA mxE; apply: eq_bigr => i _; rewrite !mxE mulr_sumr; apply: eq_bigr => j _.
by rewrite !mxE mulrAC !mulrA.
Qed.

Fact hadamard_trace. by apply: eq_bigr => i _; rewrite !mxE; apply: eq_bigr => j _; rewrite !mxE mulrAC. Qed.

Fact hadamard_nonnegative.
move=> P [T Q]; split=> [|v]; first exact: hadamard_symmetric P.1 T.
by have [S ->] := gram P; rewrite hadamard_gram; apply: sumr_ge0.
Qed.

Fact hadamard_positive.
move=> P Q; split=> [|v]; first exact: hadamard_symmetric P.1 Q.1.
have [S E] := gram (weakened P); have W := (weakened Q).2.
rewrite E hadamard_gram lt_def sumr_ge0 // andbT; apply: contra_neq => /psumr_eq0P Z; apply: (definite_cancel _ P).
rewrite E -mulmxA (_ : S *m v = 0) ?mulmx0 //; apply/matrixP => i j; rewrite !mxE ord1 big1 // => k _.
have [/matrixP /(_ k 0)|/Q.2] := eqVneq (\col_k (S i k * v k 0)) 0; first by rewrite !mxE.
by rewrite Z // ltxx.
Qed.

Fact diag_linear. by apply/matrixP => i j; rewrite !mxE mulrnDl mulrnAr. Qed.

Fact diag_transpose. exact: tr_diag_mx. Qed.

Fact diag_swap. by rewrite !diag_left; apply/matrixP => i j; rewrite !mxE ord1 mulrC. Qed.

Fact diag_product. by rewrite !diag_left; apply/matrixP => i j; rewrite !mxE mulrnAr. Qed.

Fact diag_ones. by apply/matrixP => i j; rewrite !mxE. Qed.

Fact diag_number. by rewrite !mxE. Qed.

Fact diag_trace. by rewrite mxtrace_diag mxE; apply: eq_bigr => i _; rewrite !mxE mul1r. Qed.

Fact ones_length. by rewrite mxE; apply: eq_bigr => i _; rewrite !mxE eqxx mulr1. Qed.
