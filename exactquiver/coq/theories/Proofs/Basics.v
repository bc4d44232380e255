(* Inner products, isometries, recursion along a quiver, and the values of two networks that a morphism relates. *)
From ExactQuiver Require Import Definitions.Networks.
Set Implicit Arguments. Unset Strict Implicit. Unset Printing Implicit Defensive.
Import GRing.Theory Num.Theory.
Local Open Scope ring_scope.

Section Isometries.
Variable R : rcfType.

(* The inner product in coordinates. *)
Lemma dotE n (u v : 'cV[R]_n) : dot u v = \sum_i u i 0 * v i 0.
Proof. by rewrite /dot mxE; apply: eq_bigr => i _; rewrite mxE. Qed.

(* It is symmetric, *)
Lemma dotC n (u v : 'cV[R]_n) : dot u v = dot v u.
Proof. by rewrite !dotE; apply: eq_bigr => i _; rewrite mulrC. Qed.

(* additive, *)
Lemma dotBr n (u v w : 'cV[R]_n) : dot u (v - w) = dot u v - dot u w.
Proof. by rewrite /dot mulmxBr !mxE. Qed.

(* positive, *)
Lemma dot_ge0 n (u : 'cV[R]_n) : 0 <= dot u u.
Proof. by rewrite dotE sumr_ge0 // => i _; rewrite -expr2 sqr_ge0. Qed.

(* and definite. *)
Lemma dot_eq0 n (u : 'cV[R]_n) : dot u u = 0 -> u = 0.
Proof.
rewrite dotE => /psumr_eq0P squares0; apply/colP => i; apply/eqP.
by rewrite mxE -sqrf_eq0 expr2 squares0 // => j _; rewrite -expr2 sqr_ge0.
Qed.

(* A matrix crosses the inner product as its transpose. *)
Lemma dot_mull n m (A : 'M[R]_(n, m)) u v : dot (A *m u) v = dot u (A^T *m v).
Proof. by rewrite /dot trmx_mul mulmxA. Qed.

(* The identity is an isometry. *)
Lemma isometry1 n : isometry (1%:M : 'M[R]_n).
Proof. by rewrite /isometry trmx1 mul1mx. Qed.

(* An isometry is cancelled by its transpose, inside a product that is bracketed to the left, *)
Lemma isometryKr n m p (A : 'M[R]_(n, m)) (B : 'M_(p, m)) : isometry A -> B *m A^T *m A = B.
Proof. by move=> iso; rewrite -mulmxA iso mulmx1. Qed.

(* or to the right. *)
Lemma isometryKl n m p (A : 'M[R]_(n, m)) (B : 'M_(m, p)) : isometry A -> A^T *m (A *m B) = B.
Proof. by move=> iso; rewrite mulmxA iso mul1mx. Qed.

(* Isometries compose. *)
Lemma isometryM n m p (A : 'M[R]_(n, m)) (B : 'M_(m, p)) : isometry A -> isometry B -> isometry (A *m B).
Proof. by move=> isoA isoB; rewrite /isometry trmx_mul mulmxA isometryKr. Qed.

(* The transpose of a square isometry is its inverse on both sides, *)
Lemma isometry_onto n (A : 'M[R]_n) : isometry A -> A *m A^T = 1%:M.
Proof. exact: mulmx1C. Qed.

(* and so is an isometry too. *)
Lemma isometryT n (A : 'M[R]_n) : isometry A -> isometry A^T.
Proof. by move=> iso; rewrite /isometry trmxK isometry_onto. Qed.

(* The inclusion of a space in itself is the identity. *)
Lemma inc_id n : inc R n n = 1%:M.
Proof. exact: pid_mx_1. Qed.

(* Inclusions are isometries. *)
Lemma isometry_inc n m : (m <= n)%N -> isometry (inc R n m).
Proof. by move=> le_mn; rewrite /isometry tr_pid_mx pid_mx_id // pid_mx_1. Qed.

(* Isometries keep inner products, *)
Lemma dot_isometry n m (A : 'M[R]_(n, m)) u v : isometry A -> dot (A *m u) (A *m v) = dot u v.
Proof. by move=> iso; rewrite dot_mull isometryKl. Qed.

(* and lengths, *)
Lemma length_isometry n m (A : 'M[R]_(n, m)) v : isometry A -> length (A *m v) = length v.
Proof. by move=> iso; rewrite /length dot_isometry. Qed.

(* so they commute with radial functions. *)
Lemma radial_isometry h t n m (A : 'M[R]_(n, m)) v : isometry A -> radial h t (A *m v) = A *m radial h t v.
Proof. by move=> iso; rewrite /radial length_isometry // scalemxAr. Qed.

End Isometries.

Section Recursion.
Variable q : quiver.
Implicit Types (i : q) (n m : q -> nat).

(* Induction along the edges. A source has no edges, so it needs no case of its own. *)
Lemma quiver_induction (P : q -> Prop) : (forall i, (forall e : 'I_(deg i), P (src e)) -> P i) -> forall i, P i.
Proof.
move=> step i; have [k] := ubnP (level i); elim: k i => // k IH i lt_ik.
by apply: step => e; apply/IH/(leq_trans (acyclic e)).
Qed.

(* The recursion equation. *)
Lemma along_quiverE (T : q -> Type) x0 (F : (forall i, T i) -> forall i, T i) :
    (forall x y i, (forall e : 'I_(deg i), x (src e) = y (src e)) -> F x i = F y i) ->
  forall i, along_quiver x0 F i = F (along_quiver x0 F) i.
Proof.
move=> local.
have settled k l i : (level i < k)%N -> (level i < l)%N -> iter k F x0 i = iter l F x0 i.
  elim: k l i => // k IH [|l] // i lt_ik lt_il /=; apply: local => e.
  by apply: IH; apply: leq_trans (acyclic e) _.
by move=> i; apply: local => e; apply: settled => //; apply: acyclic.
Qed.

(* Sources are not hidden, *)
Lemma source_visible i : is_source i -> ~~ hidden i.
Proof. by rewrite /hidden => ->. Qed.

(* and nor is the output. *)
Lemma out_visible : ~~ hidden (out q).
Proof. by rewrite /hidden eqxx andbF. Qed.

(* Every dimension vector has a reduced one, *)
Lemma reduced_exists n : exists m, reduces n m.
Proof.
exists (along_quiver n (fun m i => if hidden i then minn (n i) (\sum_(e < deg i) m (src e)) else n i)).
by apply: along_quiverE => a b i same; under eq_bigr do rewrite same.
Qed.

(* which is no wider. *)
Lemma reduced_le n m i : reduces n m -> (m i <= n i)%N.
Proof. by move=> ->; case: ifP; rewrite ?geq_minl. Qed.

End Recursion.

Section Morphisms.
Variables (R : rcfType) (q : quiver).
Implicit Types (i : q) (n m : q -> nat).

(* The value of a vertex, from the values before it. *)
Lemma feedE n rho (W : weights R n) x i :
  feed rho W x i = if is_source i then \col_(c < n i) x i c else rho i (presum W (feed rho W x) i).
Proof. by apply: along_quiverE => a b j same; rewrite /presum; under eq_bigr do rewrite same. Qed.

(* The same for a radial network. *)
Lemma valueE h n (W : weights R n) t x i :
  value h W t x i = if is_source i then \col_(c < n i) x i c else radial (h i) (t i) (presum W (value h W t x) i).
Proof. exact: feedE. Qed.

(* A morphism that carries the values before a vertex carries the sum that enters it. *)
Lemma same_presum n m (al : maps R n m) V W a b i : commutes al V W ->
  (forall e : 'I_(deg i), a (src e) = al (src e) *m b (src e)) -> presum W a i = al i *m presum V b i.
Proof. by move=> com ab; rewrite mulmx_sumr; apply: eq_bigr => e _; rewrite ab !mulmxA com. Qed.

Section Intertwined.
Variables (n m : q -> nat) (al : maps R n m) (V : weights R m) (W : weights R n).
Variables (rho : activations R n) (sigma : activations R m).
Hypothesis visible : forall i, ~~ hidden i -> m i = n i /\ al i = incs R n m i.
Hypothesis com : commutes al V W.
Hypothesis intertwined : forall i v, rho (al i *m v) = al i *m sigma v.

(* A morphism that commutes with the activations carries the value of each vertex, *)
Lemma same_feed x i : feed rho W x i = al i *m feed sigma V x i.
Proof.
elim/quiver_induction: i => i IH; rewrite !feedE; case: ifP => [/source_visible/visible[same ->]|_].
  by rewrite /incs same inc_id mul1mx.
by rewrite (same_presum com IH) intertwined.
Qed.

(* and so keeps the function. *)
Lemma same_feedforward x : feedforward rho W x = feedforward sigma V x.
Proof.
rewrite /feedforward same_feed; have [same ->] := visible (out_visible q).
by move: (feed _ _ _ _); rewrite /incs same => v; rewrite inc_id mul1mx.
Qed.

End Intertwined.

(* An isometric morphism carries the values of a radial network, *)
Lemma same_values h n m (al : maps R n m) V W t x : frame al -> commutes al V W ->
  forall i, value h W t x i = al i *m value h V t x i.
Proof. by case=> iso visible com; apply: same_feed => // i v; apply: radial_isometry. Qed.

(* and keeps its function. *)
Lemma same_function h n m (al : maps R n m) V W t x : frame al -> commutes al V W ->
  neural h W t x = neural h V t x.
Proof. by case=> iso visible com; apply: (same_feedforward visible) => // i v; apply: radial_isometry. Qed.

(* The inclusions of the reduced widths are a frame. *)
Lemma reduces_frame n m : reduces n m -> frame (incs R n m).
Proof.
move=> red; split=> [i|i /negbTE visible]; first exact/isometry_inc/reduced_le.
by rewrite {1}red visible.
Qed.

(* So is an element of O(n), *)
Lemma orthogonal_frame n (Q : maps R n n) : orthogonal Q -> frame Q.
Proof. by case=> iso visible; split=> // i /visible->; rewrite /incs inc_id. Qed.

(* and so is a composite of frames. *)
Lemma frameM n m p (al : maps R n m) (be : maps R m p) : frame al -> frame be -> frame (fun i => al i *m be i).
Proof.
case=> iso_al vis_al [iso_be vis_be]; split=> [i|i visible]; first exact: isometryM.
have [mn ->] := vis_al i visible; have [pm ->] := vis_be i visible.
by rewrite /incs pm mn inc_id mul1mx.
Qed.

(* A frame is a morphism from any weights to their image. *)
Lemma commutes_push n m (al : maps R n m) V : frame al -> commutes al V (push al V).
Proof. by case=> iso _ i e; rewrite isometryKr. Qed.

(* An orthogonal Q is a morphism from Q^-1.W to W. *)
Lemma commutes_pull n (Q : maps R n n) W : orthogonal Q -> commutes Q (pull Q W) W.
Proof. by case=> iso _ i e; rewrite !mulmxA isometry_onto // mul1mx. Qed.

(* Pulling undoes pushing. *)
Lemma pull_push n m (al : maps R n m) V i e : frame al -> pull al (push al V) i e = V i e.
Proof. by case=> iso _; rewrite /pull /push !mulmxA iso mul1mx isometryKr. Qed.

(* For orthogonal Q, pushing undoes pulling too. *)
Lemma push_pull n (Q : maps R n n) W i e : orthogonal Q -> push Q (pull Q W) i e = W i e.
Proof. by move=> orth; rewrite /push -commutes_pull // -mulmxA (isometry_onto (orth.1 _)) mulmx1. Qed.

(* A decomposition gives the isometric morphism Q inc. *)
Lemma decomposition_morphism n m (W : weights R n) Q (V : weights R m) U : reduces n m -> decomposition W Q V U ->
  isometric_morphism (fun i => Q i *m incs R n m i) V W.
Proof.
move=> /reduces_frame fr [orth _ sum U0]; split; first exact: frameM (orthogonal_frame orth) fr.
by move=> i e; rewrite sum mulmxDl U0 addr0 /pad /push !mulmxA (isometryKr _ (orth.1 _)) (isometryKr _ (fr.1 _)).
Qed.

End Morphisms.
