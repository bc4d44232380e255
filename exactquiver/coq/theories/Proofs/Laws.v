(* At a hidden vertex, the gradient pairs with the weights through four vectors of each sample. The laws follow. *)
From ExactQuiver Require Import Definitions.Laws Statements.Laws Proofs.Basics Proofs.Backward.
Set Implicit Arguments. Unset Strict Implicit. Unset Printing Implicit Defensive.
Import GRing.Theory Num.Theory.
Local Open Scope ring_scope.

(* Transposition is linear. *)
Section Transposes.
Variables (R : rcfType) (a b : nat).
Implicit Types X Y : 'M[R]_(a, b).

Lemma trD X Y : (X + Y)^T = X^T + Y^T. Proof. exact: linearD. Qed.
Lemma trB X Y : (X - Y)^T = X^T - Y^T. Proof. exact: linearB. Qed.
Lemma trZ k X : (k *: X)^T = k *: X^T. Proof. exact: linearZ. Qed.
Lemma tr_sum I (r : seq I) (F : pred I) (X : I -> 'M[R]_(a, b)) :
  (\sum_(i <- r | F i) X i)^T = \sum_(i <- r | F i) (X i)^T.
Proof. exact: linear_sum. Qed.

End Transposes.

Section Balance.
Variables (R : rcfType) (q : quiver) (n : q -> nat) (j : q).
Implicit Types (i : q) (A B W : weights R n).
Hypothesis hid : hidden j.

(* What a hidden vertex receives comes from the edges that leave it. *)
Lemma receivedE W (u : 'cV_(n (out q))) (d : forall i, 'cV[R]_(n i)) :
  placed u j + \sum_i \sum_e placed ((W i e)^T *m d i) j = \sum_i \sum_(e | src e == j) (leaving W j i e)^T *m d i.
Proof.
rewrite {1}/placed (negbTE (andP hid).2) add0r; apply: eq_bigr => i _; rewrite [RHS]big_mkcond.
apply: eq_bigr => e _; rewrite /placed eq_sym /leaving; case: eqP => // <-.
by rewrite inc_id mul1mx mulmx1.
Qed.

(* The gradient of an edge that leaves j holds the value of j. *)
Lemma leaving_outer N (d a : 'I_N -> forall i, 'cV[R]_(n i)) i e : src e = j ->
  leaving (fun i e => \sum_s d s i *m (a s (src e))^T) j i e = \sum_s d s i *m (a s j)^T.
Proof. by rewrite /leaving => ->; rewrite inc_id mulmx1. Qed.

Lemma leaving_step A B eta i e :
  leaving (fun i e => A i e - eta *: B i e) j i e = leaving A j i e - eta *: leaving B j i e.
Proof. by rewrite /leaving mulmxBl scalemxAl. Qed.

(* The bilinear form of which the balance is the square. *)
Definition pairing A B : 'M[R]_(n j) :=
  \sum_e A j e *m (B j e)^T - \sum_i \sum_(e | src e == j) (leaving A j i e)^T *m leaving B j i e.

Lemma pairingC A B : pairing B A = (pairing A B)^T.
Proof.
rewrite /pairing trB !tr_sum; congr (_ - _); apply: eq_bigr => i _ /=.
  by rewrite trmx_mul trmxK.
by rewrite tr_sum; apply: eq_bigr => e _ /=; rewrite [RHS]trmx_mul trmxK.
Qed.

Lemma pairing_step A B C eta : pairing (fun i e => A i e - eta *: B i e) C = pairing A C - eta *: pairing B C.
Proof.
have swap (a b c d : 'M[R]_(n j)) : a - b - (c - d) = a - c - (b - d) by rewrite !opprD addrACA.
rewrite /pairing scalerBr swap !scaler_sumr -!sumrB; congr (_ - _); apply: eq_bigr => i _.
  by rewrite mulmxBl scalemxAl.
rewrite scaler_sumr -sumrB; apply: eq_bigr => e _.
by rewrite leaving_step trB trZ mulmxBl scalemxAl.
Qed.

(* The balance along a line. *)
Lemma balance_step A B eta : balance (fun i e => A i e - eta *: B i e) j
  = balance A j + eta ^+ 2 *: balance B j - eta *: (pairing A B + (pairing A B)^T).
Proof.
have balanceE C : balance C j = pairing C C by [].
rewrite !balanceE pairing_step !(pairingC (fun i e => _ - _)) !pairing_step (pairingC A B).
move: (pairingC A A) (pairingC B B); move: (pairing A A) (pairing A B) (pairing B B) => X Y Z sX sZ.
rewrite !trB !trZ trmxK -sX -sZ.
by rewrite scalerBr scalerA -expr2 opprB scalerDr opprD addrACA.
Qed.

Variables (T : task R n) (W : weights R n).

(* The recursion equation of the backward sweep: after k rounds, the top k levels have settled. *)
Lemma sweep_backE s i : sweep_back T W s i = sweep_received T W s (sweep_back T W s) i.
Proof.
rewrite /sweep_back /against_quiver; set top := (\max_i _).+1; pose round k := iter k (sweep_received T W s) (fun=> 0).
suff settled k l : (top <= k + level l)%N -> round k l = round k.+1 l by exact: (settled top i (leq_addr _ _)).
elim: k l => [|k IH] l high; first by move: high; rewrite ltnNge leq_bigmax.
rewrite -[LHS]/(sweep_received T W s (round k) l) -[RHS]/(sweep_received T W s (round k.+1) l).
move: (round k) (round k.+1) IH => g g' IH; rewrite /sweep_received; congr (_ + _).
apply: eq_bigr => l' _; apply: eq_bigr => e _; rewrite /placed; case: eqP => // starts.
by rewrite IH //; apply: leq_trans high _; rewrite addSnnS leq_add2l starts acyclic.
Qed.

Lemma sweep_valueE s : sweep_value T W s j = activation T j (sweep_sum T W s j).
Proof. by rewrite /sweep_value feedE (negbTE (andP hid).1). Qed.

(* v delta^T - g a^T, summed over the samples. *)
Lemma pairing_gradient : pairing W (sweep_gradient T W)
  = \sum_s (sweep_sum T W s j *m (sweep_delta T W s j)^T - sweep_back T W s j *m (sweep_value T W s j)^T).
Proof.
rewrite sumrB; congr (_ - _).
  under [RHS]eq_bigr do rewrite mulmx_suml.
  rewrite exchange_big; apply: eq_bigr => e _; rewrite tr_sum mulmx_sumr; apply: eq_bigr => s _.
  by rewrite /= [in LHS]trmx_mul trmxK mulmxA.
under [RHS]eq_bigr => s _ do rewrite sweep_backE /sweep_received (receivedE _ _ (sweep_delta T W s)) mulmx_suml.
rewrite [RHS]exchange_big; apply: eq_bigr => i _; under [RHS]eq_bigr do rewrite mulmx_suml.
rewrite [RHS]exchange_big; apply: eq_bigr => e /eqP starts.
by rewrite (leaving_outer (sweep_delta T W) (sweep_value T W) starts) mulmx_sumr; apply: eq_bigr => s _; rewrite mulmxA.
Qed.

End Balance.

(* With a = v and delta = g, the pairing is antisymmetric. *)
Theorem law_linear : law_linear_statement.
Proof.
move=> R q n T j hid lin W eta G; rewrite balance_step pairing_gradient // tr_sum -big_split.
rewrite [X in _ - _ *: X]big1 ?scaler0 ?subr0 // => s _; rewrite sweep_valueE // /sweep_delta.
move: (sweep_sum _ _ _ _) (sweep_back _ _ _ _) => v g; have [-> ->] := lin v.
by rewrite /= trmx1 mul1mx trB !trmx_mul !trmxK addrA subrK subrr.
Qed.

(* Each coordinate of a and of delta is that of v and of g, times one slope. *)
Theorem law_relu : law_relu_statement.
Proof.
move=> R q n T j hid [kink relu] W eta c G; rewrite balance_step.
have : pairing j W G c c = 0.
  rewrite pairing_gradient // summxE big1 // => s _; rewrite sweep_valueE // /sweep_delta.
  move: (sweep_sum _ _ _ _) (sweep_back _ _ _ _) => v g; have [-> ->] := relu v.
  rewrite tr_diag_mx mul_diag_mx !mxE !big_ord1 !mxE.
  case: ifP => _; first by rewrite mul1r mulrC subrr.
  by case: eqP => [->|_]; rewrite !(mul0r, mulr0) subrr.
move: (pairing j W G) (balance W j) (balance G j) => X Y Z diagonal.
by rewrite !mxE diagonal addr0 mulr0 subr0.
Qed.

Section Spans.
Variables (R : rcfType) (a b : nat) (B : 'M[R]_(a, b)).

(* A span is closed under sums, multiples, and products on the right. *)
Lemma spansD c (X Y : 'M_(a, c)) : spans B X -> spans B Y -> spans B (X + Y).
Proof. by move=> [C ->] [D ->]; exists (C + D); rewrite mulmxDr. Qed.

Lemma spansZ c k (X : 'M_(a, c)) : spans B X -> spans B (k *: X).
Proof. by move=> [C ->]; exists (k *: C); rewrite scalemxAr. Qed.

Lemma spansM c d (X : 'M_(a, c)) (Y : 'M_(c, d)) : spans B X -> spans B (X *m Y).
Proof. by move=> [C ->]; exists (C *m Y); rewrite mulmxA. Qed.

Lemma spans_sum c I (r : seq I) (F : pred I) (X : I -> 'M_(a, c)) :
  (forall i, F i -> spans B (X i)) -> spans B (\sum_(i <- r | F i) X i).
Proof. by move=> each; apply: big_ind => //; [exists 0; rewrite mulmx0 | apply: spansD]. Qed.

End Spans.

(* The four vectors of each sample lie in the span, and so do the gradients that are made of them. *)
Theorem law_radial_span : law_radial_span_statement.
Proof.
move=> R q n j c B p0 hid start P eta; elim=> [//|k]; rewrite iterS; move: (iter _ _ _) => p [enters leaves].
have sums s : spans B (sum_at P p s j) by apply: spans_sum => e _; apply/spansM/enters.
have values s : spans B (value_at P p s j) by rewrite /value_at valueE (negbTE (andP hid).1); apply/spansZ/sums.
have deltas s : spans B (at_sum P p s j).
  apply: spansD; apply: spansZ; last exact: sums.
  rewrite at_valueE /received (receivedE hid _ _ (at_sum P p s)).
  by apply: spans_sum => i _; apply: spans_sum => e /eqP starts; apply/spansM/leaves.
split=> [e|i e starts] /=.
  by rewrite -scaleNr; apply: spansD (enters e) _; apply/spansZ/spans_sum => s _; apply/spansM/deltas.
rewrite (leaving_step j (weight p) (weight (backprop P p))) (leaving_outer (at_sum P p) (value_at P p) starts).
rewrite -scaleNr trD trZ tr_sum.
apply: spansD (leaves i e starts) _; apply/spansZ/spans_sum => s _.
by rewrite /= trmx_mul trmxK; apply/spansM/values.
Qed.

(* The two sweeps agree round by round. *)
Theorem radial_sweep : radial_sweep_statement.
Proof.
move=> R q n P p i e; apply: eq_bigr => s _; congr (_ *m _); set T := radial_task _ _.
have pull l g : (jacobian T l (sweep_sum T (weight p) s l))^T *m g = pullback P p s l g.
  rewrite /pullback -[sweep_sum _ _ _ _]/(sum_at P p s l); move: (sum_at P p s l) => v /=.
  rewrite trD trZ tr_scalar_mx trmx_mul trmxK mulmxDl mul_scalar_mx.
  by rewrite -scalemxAl -mulmxA [v^T *m g]mx11_scalar mul_mx_scalar scalerA.
rewrite /sweep_delta pull; congr pullback; rewrite /sweep_back /at_value /against_quiver.
elim: (\max_i _).+1 i {e} => [//|k IH] j; rewrite !iterS; congr (_ + _).
by apply: eq_bigr => i _; apply: eq_bigr => e _; rewrite pull IH.
Qed.
