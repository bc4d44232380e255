(* The paper's quivers, built from tables of edges, and the other examples. *)
From ExactQuiver Require Import Definitions.Networks Definitions.Layers Definitions.Symmetries Statements.Examples.
From ExactQuiver Require Import Proofs.Basics Proofs.Layers Proofs.Morphisms.
From ExactQuiver Require Proofs.Invariance.
Set Implicit Arguments. Unset Strict Implicit. Unset Printing Implicit Defensive.
Import GRing.Theory Num.Theory.
Local Open Scope ring_scope.

Section Table.
Variables (N : nat) (table : nat -> seq nat).
Hypothesis earlier : forall k j, j \in table k -> (j < k)%N.

(* Each edge of the table starts at an earlier vertex. *)
Lemma table_acyclic (i : 'I_N.+1) (e : 'I_(size (table i))) : (@inord N (nth 0%N (table i) e) < i)%N.
Proof. by have lt := earlier (mem_nth 0%N (ltn_ord e)); rewrite inordK // (ltn_trans lt). Qed.

(* The vertices are 0, ..., N, the last is the output, and table k lists the vertices with an edge into k. *)
Definition table_quiver : quiver :=
  @Quiver [finType of 'I_N.+1] (inord N) (fun i => size (table i)) (fun i e => inord (nth 0%N (table i) e))
    (@nat_of_ord _) table_acyclic.

(* The vertex with a given number. *)
Definition numbered k : table_quiver := inord k.

(* Each vertex has one number. *)
Lemma table_vertices : enum table_quiver = mkseq numbered N.+1.
Proof. by rewrite /mkseq -val_enum_ord -map_comp map_id_in // => i _; apply: inord_val. Qed.

(* The edges are those of the table, *)
Lemma table_starts k : (k <= N)%N -> starts (numbered k) = map numbered (table k).
Proof.
move=> le; have -> : table k = table (@inord N k) by rewrite inordK.
rewrite -[table _ in RHS](mkseq_nth 0%N) /mkseq -val_enum_ord -2!map_comp.
exact: eq_map.
Qed.

(* and so are the sources. *)
Lemma table_source k : (k <= N)%N -> table k = [::] -> is_source (numbered k).
Proof. by move=> le none; rewrite /is_source /= inordK // none. Qed.

End Table.

(* A chain with B biases, which come first: layer k has the number B + k. Any widths can be given to the layers. *)
Lemma chain_exists L B (widths : nat -> nat) : exists (q : quiver) layer (biases : seq q) (n : q -> nat),
  [/\ chain L layer biases, size biases = B, forall b, b \in biases -> n b = 1%N
    & forall k, (k <= L)%N -> n (layer k) = widths k].
Proof.
pose table k := if (k <= B)%N then [::] else rcons (iota 0 B) k.-1.
have earlier k j : j \in table k -> (j < k)%N.
  rewrite /table; case: (leqP k B) => // lt; rewrite mem_rcons inE mem_iota => /predU1P[->|/= ltj].
    by rewrite ltn_predL (leq_ltn_trans _ lt).
  exact: ltn_trans lt.
pose v := numbered (B + L) earlier.
exists (table_quiver (B + L) earlier), (fun k => v (B + k)%N), (mkseq v B).
exists (fun i : 'I__ => if (i < B)%N then 1%N else widths (i - B)%N); split; last 2 first.
- by move=> b /mapP[k]; rewrite mem_iota /= => lt ->; rewrite inordK ?lt // ltnW // ltnS ltn_addr.
- by move=> k le; rewrite inordK ?ltnS ?leq_add2l // ltnNge leq_addr addKn.
- split=> // [|i|k lt].
  + rewrite table_vertices /mkseq -[in iota 0 (B + L).+1]addnS iotaD map_cat.
    by rewrite [(0 + B)%N]addnC iotaDl -map_comp.
  + have source k : (k <= B)%N -> is_source (v k).
      by move=> le; apply: table_source; rewrite /table ?le // (leq_trans le) ?leq_addr.
    case/predU1P => [->|/mapP[k]]; first by rewrite addn0 source.
    by rewrite mem_iota => /ltnW le ->; apply: source.
  have edges : table (B + k.+1)%N = rcons (iota 0 B) (B + k)%N by rewrite /table addnS ltnNge leq_addr.
  by rewrite table_starts ?leq_add2l // edges map_rcons.
exact: size_mkseq.
Qed.

(* With one bias, it is the neural quiver. *)
Lemma neural_exists L widths : exists (q : quiver) layer (bias : q) (n : q -> nat),
  [/\ neural_quiver L layer bias, n bias = 1%N & forall k, (k <= L)%N -> n (layer k) = widths k].
Proof.
have [q [layer [biases [n [is_chain one bias1 given]]]]] := chain_exists L 1 widths.
case: biases one is_chain bias1 => [|bias [|? ?]] // _ is_chain bias1.
by exists q, layer, bias, n; split; rewrite // bias1 ?mem_head.
Qed.

(* With none, it is the quiver of Appendix H.1. *)
Lemma no_bias_exists L widths : exists (q : quiver) (layer : nat -> q) (n : q -> nat),
  no_bias_quiver L layer /\ forall k, (k <= L)%N -> n (layer k) = widths k.
Proof.
have [q [layer [biases [n [is_chain /size0nil none _ given]]]]] := chain_exists L 0 widths.
by exists q, layer, n; rewrite /no_bias_quiver -none.
Qed.

(* Forget the widths. *)
Lemma paper_quivers_exist : paper_quivers.
Proof.
move=> L; split; first by have [q [layer [bias [n [? _ _]]]]] := neural_exists L id; exists q, layer, bias.
by have [q [layer [n [? _]]]] := no_bias_exists L id; exists q, layer.
Qed.

(* The vertices are numbered in the order of the statement. *)
Lemma skip_quiver_exists : skip_quiver.
Proof.
pose table := nth [::] [:: [::]; [::]; [:: 0; 1]; [:: 0; 1; 2]; [:: 0; 3]]%N.
have earlier k j : j \in table k -> (j < k)%N.
  by move: j; apply/allP; do 5!case: k => // k; rewrite /table /= nth_nil.
pose v := numbered 4 earlier; exists (table_quiver 4 earlier), (v 0%N), (v 1%N), (v 2%N), (v 3%N).
split; try exact: table_starts; first by rewrite table_vertices.
by split; apply: table_source.
Qed.

(* Run the recursion of Section 4.2. *)
Lemma paper_widths_reduce : paper_widths.
Proof.
split.
  have [q [layer [bias [n [is_neural bias1 given]]]]] := neural_exists 4 (nth 0 [:: 1; 8; 16; 8; 1])%N.
  have [m red] := reduced_exists n; have [_ first middle last] := chain_widths is_neural red.
  exists q, layer, bias, n, m; split; rewrite // /mkseq /= ?last; first by rewrite !given.
  by rewrite !middle // first big_seq1 bias1 !given.
have [q [layer [n [is_chain given]]]] := no_bias_exists 3 (nth 0 [:: 1; 4; 4; 1])%N.
have [m red] := reduced_exists n; have [_ first middle last] := chain_widths is_chain red.
exists q, layer, n, m; split; rewrite // /mkseq /= ?last; first by rewrite !given.
by rewrite !middle // first big_nil !given.
Qed.

(* Unfold the recursion once. *)
Lemma paper_function_composes : paper_function.
Proof.
move=> R; split=> [k v|q L layer bias n rho W x is_neural a].
  rewrite /radial /= subr0; have [/eqP|/divff->] := eqVneq (length v) 0; last exact: scale1r.
  rewrite sqrtr_eq0 => nonpositive; suff /dot_eq0-> : dot v v = 0 by rewrite scaler0.
  by apply/Order.POrderTheory.le_anti; rewrite nonpositive dot_ge0.
have [_ last sources edges] := is_neural; split=> [||k lt|]; last by rewrite -last.
- by rewrite /a feedE sources // !inE eqxx orbT.
- by rewrite /a feedE sources // mem_head.
rewrite -(affine_presum is_neural) // /a feedE ifN //.
by have /(congr1 size) := edges k lt; rewrite size_map size_enum_ord /is_source => ->.
Qed.

(* On the no-bias quiver (1,2,1), double the hidden vectors. The reduced widths are (1,1,1). *)
Lemma proper_maps_exist : proper_maps.
Proof.
move=> R; have [q [layer [n [is_chain given]]]] := no_bias_exists 2 (nth 0 [:: 1; 2; 1])%N.
have [m red] := reduced_exists n; have [_ first middle _] := chain_widths is_chain red.
exists q, n, m; split; last split.
- exists (fun i => (if hidden i then 2%:R else 1)%:M); split.
    split=> [i|i /negbTE->] //; rewrite -scalemx1 unitmxZ ?unitmx1 //.
    by case: ifP; rewrite ?unitr1 // unitfE pnatr_eq0.
  case=> /(_ (layer 1%N)); rewrite (chain_hidden is_chain) // given //= /isometry tr_scalar_mx -scalar_mxM.
  by move=> /matrixP/(_ 0 0)/eqP; rewrite !mxE -natrM mulr1n eqr_nat.
- by exists (layer 1%N); rewrite middle // first big_nil !given.
by move=> W; have [/(_ red)] := prop_I_12 m W.
Qed.

(* All the examples together. *)
Theorem examples : examples_statement.
Proof.
split; last exact: Proofs.Invariance.loss_example.
split; [exact: paper_quivers_exist | exact: skip_quiver_exists | exact: paper_widths_reduce | | ].
  exact: paper_function_composes.
exact: proper_maps_exist.
Qed.
