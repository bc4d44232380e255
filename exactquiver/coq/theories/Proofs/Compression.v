(* Algorithm 1 on any acyclic quiver: one QR factorisation at each hidden vertex, in the order of the edges. *)
From ExactQuiver Require Import Definitions.Networks Definitions.Layers Statements.Compression.
From ExactQuiver Require Import Proofs.Basics Proofs.QR Proofs.Layers.
Set Implicit Arguments. Unset Strict Implicit. Unset Printing Implicit Defensive.
Import GRing.Theory Num.Theory.
Local Open Scope ring_scope.

Section Sweep.
Variables (R : rcfType) (q : quiver) (n m : q -> nat).
Hypothesis red : reduces n m.
Local Notation inc_ := (incs R n m).

(* One step of the sweep: a QR factorisation at a hidden vertex, and nothing at the others. *)
Lemma vertex_qr i (A : 'M[R]_(n i, \sum_(e < deg i) m (src e))) :
  {Q : 'M_(n i) & {T | [/\ isometry Q, A = Q *m inc_ i *m T & if hidden i then upper T else Q = 1%:M]}}.
Proof.
have := red i; rewrite /incs; case: ifP => _ width.
  by have [Q [T [iso up _ eA]]] := qr A width; exists Q, T.
by rewrite width; exists 1%:M, A; rewrite inc_id !mul1mx; split=> //; apply: isometry1.
Qed.

(* The whole sweep. A Q i is the V_i of Algorithm 1, which reads Q only at the vertices before i. *)
Lemma sweep (W : weights R n) : exists Q (V : weights R m),
  [/\ orthogonal Q, forall i, hidden i -> upper (merged V i) & commutes (fun i => Q i *m inc_ i) V W].
Proof.
pose A (Q : maps R n n) i := \mxrow_e (W i e *m (Q (src e) *m inc_ (src e))).
have [Q QE] : exists Q : maps R n n, forall i, Q i = tag (vertex_qr (A Q i)).
  exists (along_quiver (fun i => 0) (fun Q i => tag (vertex_qr (A Q i)))); apply: along_quiverE => Q Q' i same.
  by have -> : A Q i = A Q' i by apply: eq_mxrow => e; rewrite same.
have /fin_all_exists[T step] i : exists T,
    [/\ isometry (Q i), A Q i = Q i *m inc_ i *m T & if hidden i then upper T else Q i = 1%:M].
  by rewrite QE; case: vertex_qr => Qi [T ?]; exists T.
exists Q, (fun i e => submxrow (T i) e); split=> [|i|i e].
- by split=> i; case: (step i) => // _ _; case: hidden.
- by rewrite /merged submxrowK; case: (step i) => _ _; case: hidden.
by have [_ eA _] := step i; rewrite mul_submxrow -eA mxrowK.
Qed.

(* U is what remains of W. *)
Lemma decomposition_exists (W : weights R n) : exists Q (V : weights R m) U, decomposition W Q V U.
Proof.
have [Q [V [orth up com]]] := sweep W; have [iso_inc _] := reduces_frame R red.
exists Q, V, (fun i e => W i e - push Q (pad n V) i e); split=> // i e; first by rewrite addrC subrK.
by rewrite mulmxBl com /pad /push !mulmxA (isometryKr _ (orth.1 _)) (isometryKr _ (iso_inc _)) subrr.
Qed.

(* Two solutions of the recursion agree, vertex after vertex. *)
Lemma reduced_unique m' : reduces n m' -> forall i, m' i = m i.
Proof. by move=> red'; elim/quiver_induction => i IH; rewrite red red'; under eq_bigr do rewrite IH. Qed.

End Sweep.

(* If T inc = inc X, the bottom left block of T is zero. *)
Lemma bottom_left (R : rcfType) a b a' b' (T : 'M[R]_(a, b)) (X : 'M_(a', b')) :
  (b' <= b)%N -> T *m inc R b b' = inc R a a' *m X ->
  forall (r : 'I_a) (c : 'I_b), (a' <= r)%N -> (c < b')%N -> T r c = 0.
Proof.
move=> le /(congr1 trmx); rewrite trmx_mul => /matrixP same r c low left.
have := same (Ordinal left) r; rewrite incT_entry mxE (_ : widen_ord _ _ = c) => [->|]; last exact: val_inj.
by rewrite !mxE big1 // => k _; rewrite mxE ltnNge low andbF mul0r.
Qed.

(* Theorem B.2 and Corollary B.3. *)
Theorem thm_B_2 : thm_B_2_statement.
Proof.
move=> R n m A; split=> [|/minn_idPr/esym tall].
  have [H iso [up diagonal]] := triangularise A.
  by exists H^T, (H *m A); split; rewrite ?isometryKl //; apply: isometryT.
by have [Q [T [iso up diagonal eA]]] := qr A tall; exists Q, T; split=> // i; apply: diagonal.
Qed.

(* The decomposition is an isometric morphism, and those keep the function. *)
Theorem conj_G_17 : conj_G_17_statement.
Proof.
move=> R q n; split=> [|m W red]; first exact: reduced_exists.
have [Q [V [U dec]]] := decomposition_exists red W; have [fr com] := decomposition_morphism red dec.
by exists Q, V, U; split=> // h t x; apply: same_function fr com.
Qed.

(* The same, with the widths of the neural quiver and (E.2). *)
Theorem thm_4_3 : thm_4_3_statement.
Proof.
move=> R q n; split=> [|m red].
  by have [m red] := reduced_exists n; exists m => //; apply: reduced_unique.
split=> [L layer bias is_neural bias1|W].
  have [kept first middle last] := chain_widths is_neural red.
  by split=> // [|k /middle]; rewrite ?big_seq1 ?bias1 // kept ?mem_head.
have [Q [V [U [dec same]]]] := (conj_G_17 R n).2 m W red; have [fr com] := decomposition_morphism red dec.
by exists Q, V, U; split=> // h t a i; rewrite (same_presum (b := a) com) // radial_isometry //; apply: fr.1.
Qed.

(* Q^-1.U vanishes on the first columns, so there Q^-1.W is V padded with zeros. *)
Theorem prop_F_2 : prop_F_2_statement.
Proof.
move=> R q n m W Q V U red [orth _ sum U0] i e; have fr := reduces_frame R red.
have turned : pull Q W i e = pad n V i e + pull Q U i e.
  by rewrite -(pull_push (pad n V) e (orthogonal_frame orth)) /pull sum mulmxDr mulmxDl.
have first_columns : pull Q W i e *m incs R n m (src e) = incs R n m i *m V i e.
  by rewrite turned mulmxDl commutes_push // /pull -!mulmxA U0 mulmx0 addr0.
split=> //; first exact: bottom_left (reduced_le _ red) first_columns.
by rewrite -mulmxA first_columns isometryKl //; apply: fr.1.
Qed.
