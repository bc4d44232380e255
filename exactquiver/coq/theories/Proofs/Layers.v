(* Weights as one matrix for each vertex or layer, and the reduced widths of a chain. *)
From ExactQuiver Require Import Definitions.Networks Definitions.Layers Proofs.Basics.
Set Implicit Arguments. Unset Strict Implicit. Unset Printing Implicit Defensive.
Import GRing.Theory Num.Theory.
Local Open Scope ring_scope.

Section Vertices.
Variables (R : rcfType) (q : quiver) (n : q -> nat).
Implicit Types (i j : q) (W Z : weights R n).

(* The start of an edge is among the starts. *)
Lemma src_starts i (e : 'I_(deg i)) : src e \in starts i.
Proof. by rewrite map_f ?mem_enum. Qed.

(* The target of an edge is not a source. *)
Lemma target_not_source i (e : 'I_(deg i)) : ~~ is_source i.
Proof. by rewrite -lt0n (leq_ltn_trans _ (ltn_ord e)). Qed.

(* A sum over the edges into i is a sum over their starts. *)
Lemma big_starts (T : Type) (zero : T) (plus : Monoid.law zero) (f : q -> T) i :
  \big[plus/zero]_(e < deg i) f (src e) = \big[plus/zero]_(j <- starts i) f j.
Proof. by rewrite big_map enumT. Qed.

(* Merging is linear, and submxrow undoes it. *)
Lemma merged_isomorphism : linear_isomorphism (fun i => ~~ is_source i) (fun W => merged W).
Proof.
split=> [c W Z i|W Z same i e|M].
- by apply/matrixP => r s; rewrite !mxE.
- by have /eq_mxrowP := same i (target_not_source e).
by exists (fun i e => submxrow (M i) e) => i _; apply: submxrowK.
Qed.

(* Without parallel edges, the matrix between two vertices is that of their edge. *)
Lemma between_src W i (e : 'I_(deg i)) : uniq (starts i) -> between W (src e) i = W i e.
Proof.
move=> /injectiveP distinct; rewrite /between (big_pred1 e) ?conform_mx_id // => e'.
exact: (inj_eq distinct).
Qed.

(* So any matrices between vertices come from weights. *)
Lemma between_table (B : forall i j, 'M[R]_(n i, n j)) i j : uniq (starts i) -> j \in starts i ->
  between (fun i e => B i (src e)) j i = B i j.
Proof. by move=> distinct /mapP[e _ ->]; apply: between_src. Qed.

(* It is linear in the weights. *)
Lemma between_linear c W Z j i :
  between (fun i e => c *: W i e + Z i e) j i = c *: between W j i + between Z j i.
Proof.
by rewrite /between scaler_sumr -big_split /=; apply: eq_bigr => e /eqP <-; rewrite !conform_mx_id.
Qed.

End Vertices.

Section Chain.
Variables (q : quiver) (L : nat) (layer : nat -> q) (biases : seq q).
Hypothesis is_chain : chain L layer biases.

(* No vertex is listed twice. *)
Lemma chain_uniq : uniq (biases ++ mkseq layer L.+1).
Proof. by case: is_chain => /perm_uniq-> *; apply: enum_uniq. Qed.

(* So a layer's number can be read from its vertex, *)
Lemma index_layer k : (k <= L)%N -> index (layer k) (mkseq layer L.+1) = k.
Proof.
move=> le; have := chain_uniq; rewrite cat_uniq => /and3P[_ _ distinct].
by rewrite -(@nth_mkseq _ (out q) layer L.+1) // index_uniq ?size_mkseq.
Qed.

(* and a layer is not a bias. *)
Lemma layer_not_bias k : (k <= L)%N -> layer k \notin biases.
Proof.
move=> le; have := chain_uniq; rewrite cat_uniq => /and3P[_ /hasPn apart _].
by apply/apart/map_f; rewrite mem_iota.
Qed.

(* The vertices that are not sources are the layers after the first. *)
Lemma chain_target i : ~~ is_source i -> exists2 k, (k < L)%N & i = layer k.+1.
Proof.
case: is_chain => /perm_mem/(_ i) listed _ sources _ target; move: listed; rewrite mem_enum mem_cat.
case/orP => [bias|/mapP[[|k]]]; last by rewrite mem_iota; exists k.
  by rewrite sources // inE bias orbT in target.
by move=> _ first; rewrite sources // first mem_head in target.
Qed.

(* The layers between the first and the last are hidden. *)
Lemma chain_hidden k : (k.+1 < L)%N -> hidden (layer k.+1).
Proof.
move=> lt; case: is_chain => _ last _ /(_ k (ltnW lt)) /(congr1 size).
rewrite size_map size_enum_ord size_rcons /hidden /is_source last => -> /=.
by apply/eqP => same; have := index_layer (ltnW lt); rewrite same index_layer // => Lk; rewrite Lk ltnn in lt.
Qed.

(* The reduced widths of a chain, with or without a bias. *)
Lemma chain_widths n m : reduces n m ->
  [/\ forall b, b \in biases -> m b = n b,
      m (layer 0%N) = n (layer 0%N),
      forall k, (k.+1 < L)%N -> m (layer k.+1) = minn (n (layer k.+1)) (m (layer k) + \sum_(b <- biases) n b)
    & m (layer L) = n (layer L)].
Proof.
move=> red; have [_ last sources edges] := is_chain.
have kept i : ~~ hidden i -> m i = n i by rewrite red => /negbTE->.
have kept_bias b : b \in biases -> m b = n b by move=> bias; apply/kept/source_visible/sources/mem_behead.
split=> // [|k lt|]; first exact/kept/source_visible/sources/mem_head.
  rewrite red chain_hidden // big_starts edges 1?ltnW // -cats1 big_cat big_seq1 /= addnC.
  by rewrite (eq_big_seq _ kept_bias).
by rewrite -last; apply/kept/out_visible.
Qed.

End Chain.

Section NeuralQuiver.
Variables (R : rcfType) (q : quiver) (n : q -> nat) (L : nat) (layer : nat -> q) (bias : q).
Hypothesis is_neural : neural_quiver L layer bias.

(* A layer has two edges, *)
Lemma neural_starts k : (k < L)%N -> starts (layer k.+1) = [:: bias; layer k].
Proof. by case: is_neural => _ _ _; apply. Qed.

(* which are not parallel. *)
Lemma neural_uniq k : (k < L)%N -> uniq (starts (layer k.+1)).
Proof.
by move=> lt; have := layer_not_bias is_neural (ltnW lt); rewrite neural_starts //= !inE eq_sym => ->.
Qed.

(* A layer applies its matrix [b | A]. *)
Lemma affine_presum (W : weights R n) a k : (k < L)%N ->
  presum W a (layer k.+1) = affine W layer bias k *m col_mx (a bias) (a (layer k)).
Proof.
move=> lt; rewrite /presum; under eq_bigr do rewrite -between_src ?neural_uniq //.
rewrite (big_starts _ (fun j => between W j (layer k.+1) *m a j)) neural_starts //.
by rewrite big_cons big_seq1 mul_row_col.
Qed.

(* Every edge is one of the two blocks of a layer, and the blocks can be chosen freely. *)
Lemma affine_isomorphism : linear_isomorphism (fun k => (k < L)%N) (fun W : weights R n => affine W layer bias).
Proof.
split=> [c W Z k|W Z same i e|M].
- by rewrite /affine !between_linear scale_row_mx add_row_mx.
- have [k lt ik] := chain_target is_neural (target_not_source e); move: e; rewrite ik => e.
  rewrite -!between_src ?neural_uniq //; have /eq_row_mx[same_bias same_layer] := same k lt.
  by have := src_starts e; rewrite neural_starts // !inE => /orP[] /eqP->.
pose block k i j : 'M[R]_(n i, n j) := if j == bias then conform_mx 0 (lsubmx (M k)) else conform_mx 0 (rsubmx (M k)).
pose B i j := block (index i (mkseq layer L.+1)).-1 i j.
exists (fun i e => B i (src e)) => k lt.
rewrite /affine !(between_table B) ?neural_uniq // ?neural_starts // ?inE ?eqxx ?orbT //.
have := layer_not_bias is_neural (ltnW lt); rewrite inE => /negbTE apart.
by rewrite /B (index_layer is_neural) // /block eqxx apart /= !conform_mx_id hsubmxK.
Qed.

End NeuralQuiver.
