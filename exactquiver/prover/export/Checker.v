(* A checker of matrix identities of symbolic size, proved correct here.

   expr s         a formula of the sort s: a scalar (Sc), or a matrix (Mx i j) whose sizes are numbered i and j
   holds env e    the equation e is true when its names have the values in env. It unfolds to MathComp's own terms
   zero env p     each term of the formula p has a factor that is the gap of an equation that holds
   rule           an equation holds if its gap expands to the same terms as such a formula

   The checker sees a call as a name, whose value env gives. So any lemma about a function, such as det_mulmx,
   enters as a step by proving `holds env e` for an instance e of it. *)
Module Checker.
Local Set Implicit Arguments.
Local Unset Strict Implicit.
Import GRing.Theory Num.Theory.

(* The coefficient (plus - minus) / below. Its numbers are binary, since MathComp's own are unary. *)
Record ratio := Ratio {plus : N; minus : N; below : positive}.
Definition one := Ratio 1 0 1.
Definition negated c := Ratio (minus c) (plus c) (below c).
Definition multiplied c e :=
  Ratio (plus c * plus e + minus c * minus e) (plus c * minus e + minus c * plus e) (below c * below e).
Definition widened c k := multiplied c (Ratio (Npos k) 0 k).
Definition added c e :=
  let: (_, (a, b)) := Pos.ggcd (below c) (below e) in let c := widened c b in let e := widened e a in
  Ratio (plus c + plus e) (minus c + minus e) (below c).

Section Coefficients.
Context {R : numFieldType}.
Definition whole (a : N) : R := (N.to_nat a)%:R.
Definition natural (a : N) := if N.leb a 100 then N.to_nat a else locked N.to_nat a.
Definition numeral (a : N) : R := (natural a)%:R.
Lemma numeralE a : numeral a = whole a. Proof. by rewrite /numeral /natural -lock if_same. Qed.
Definition fraction c := (whole (plus c) - whole (minus c)) / whole (Npos (below c)).
Lemma wholeD a b : whole (a + b) = whole a + whole b. Proof. by rewrite /whole N2Nat.inj_add natrD. Qed.
Lemma wholeM a b : whole (a * b) = whole a * whole b. Proof. by rewrite /whole N2Nat.inj_mul natrM. Qed.
Lemma fraction1 : fraction one = 1. Proof. by rewrite /fraction subr0 divr1. Qed.
Lemma fractionN c : fraction (negated c) = - fraction c. Proof. by rewrite /fraction -mulNr opprB. Qed.
Lemma fractionM c e : fraction (multiplied c e) = fraction c * fraction e.
Proof.
rewrite /fraction mulf_div -(wholeM (Npos _)) !wholeD !(wholeM (plus c)) !(wholeM (minus c)); congr (_ / _).
by rewrite mulrBl !mulrBr opprB opprD addrACA.
Qed.
Lemma fractionW c k : fraction (widened c k) = fraction c.
Proof.
rewrite fractionM {2}/fraction subr0 divff ?mulr1 // pnatr_eq0 /=.
by have [n ->] := Pos2Nat.is_succ k.
Qed.
Lemma fractionD c e : fraction (added c e) = fraction c + fraction e.
Proof.
rewrite /added; case: Pos.ggcd (Pos.ggcd_correct_divisors (below c) (below e)) => g [a b] [ga gb].
have same : below (widened e a) = below (widened c b) by rewrite /= ga gb -!Pos.mul_assoc (Pos.mul_comm a).
rewrite -(fractionW c b) -(fractionW e a); move: (widened c b) (widened e a) same => x y same.
by rewrite /fraction same -mulrDl /= !wholeD opprD addrACA.
Qed.
End Coefficients.
Arguments fraction : simpl never.

(* Size number 0 is the size 1. *)
Inductive sort := Sc | Mx (i j : nat).
Definition rows s := if s is Mx i _ then i else 0%N.
Definition columns s := if s is Mx _ j then j else 0%N.
Inductive expr : sort -> Type :=
| Name s (a : N) : expr s
| Nil s : expr s
| One i : expr (Mx i i)
| Whole (a : N) : expr Sc
| Fraction (a : N) (b : positive) : expr Sc
| Add s of expr s & expr s : expr s
| Opp s of expr s : expr s
| Times of expr Sc & expr Sc : expr Sc
| Scale i j of expr Sc & expr (Mx i j) : expr (Mx i j)
| Mul i j k of expr (Mx i j) & expr (Mx j k) : expr (Mx i k)
| Tr i j of expr (Mx i j) : expr (Mx j i)
| Entry of expr (Mx 0 0) : expr Sc
| Box of expr Sc : expr (Mx 0 0)
| Ones i : expr (Mx i 0)
| Trace i of expr (Mx i i) : expr Sc.
Inductive equation s := Equal of expr s & expr s.
Definition gap s (e : equation s) := let: Equal l r := e in Add l (Opp r).

(* A letter is a name, whether it is transposed, and its columns. A term is a coefficient, traces of words,
   each with its rows, and a word. A 1 x 1 word is its own trace. *)
Definition word := seq (N * bool * nat).
Definition term := (ratio * seq (nat * word) * word)%type.
Definition unit : term := (one, [::], [::]).
Definition ends i (w : word) := last i (map snd w).
Fixpoint flip i (w done : word) := if w is (a, t, j) :: w then flip j w ((a, ~~ t, i) :: done) else done.
Fixpoint before (u v : word) :=
  if (u, v) is ((a, s, _) :: u, (b, t, _) :: v) then if a != b then N.ltb a b else if s != t then t else before u v
  else true.
Definition least u := if before u (flip 0 u [::]) then u else flip 0 u [::].
Definition extract i (m : term) : term :=
  if i != 0%N then m else let p := (find (fun l => l.2 == 0%N) m.2).+1 in
  if ends 0 (take p m.2) == 0%N then (m.1.1, (0%N, least (take p m.2)) :: m.1.2, drop p m.2) else m.
Definition times c (m : term) : term := (multiplied c m.1.1, m.1.2, m.2).
Definition scaled (m c : term) : term :=
  (multiplied c.1.1 m.1.1, (if c.2 is [::] then c.1.2 else (0%N, c.2) :: c.1.2) ++ m.1.2, m.2).

(* Calls whose arguments differ only until they are expanded have one value, and so must become one letter. And a size
   may be a number times other sizes. *)
Record aliases := Aliases {letters : seq (nat * nat * N * N); products : seq (nat * (N * seq nat))}.
Definition renamed same i j a := foldr (fun x b => if x.1 == (i, j, a) then x.2 else b) a (letters same).
Definition factors same i :=
  foldr (fun x f => if x.1 == i then x.2 else f) (1%num, if i is 0%N then [::] else [:: i]) (products same).

(* The trace of a term. Of a word's rotations and their transposes it takes the first in order. *)
Definition earlier (u v : nat * word) := if (if u.1 == v.1 then before u.2 v.2 else (u.1 < v.1)%N) then u else v.
Definition turned i (w : word) k :=
  let j := ends i (take k w) in let u := drop k w ++ take k w in earlier (j, u) (j, flip j u [::]).
Definition cycled i w := if ends i w == i then foldr (earlier \o turned i w) (i, w) (iota 0 (size w)) else (i, w).
Definition traced same i (m : term) : term :=
  if m.2 is _ :: _ then (m.1.1, cycled i m.2 :: m.1.2, [::]) else let f := factors same i in
  (multiplied (Ratio f.1 0 1) m.1.1, [seq (j, [::]) | j <- f.2] ++ m.1.2, [::]).

(* Like terms are collected after each product, or a power of a sum would have exponentially many. *)
Definition weight (w : word) := foldl (fun k l => 3 * k + l.1.1)%num 0%num w.
Definition key (m : term) := foldl (fun k u => k + weight u.2)%num (weight m.2) m.1.2.
Definition alike (m x : term) := if m.2 == x.2 then perm_eq m.1.2 x.1.2 else false.
Fixpoint insert (m : term) p : seq term :=
  if p is x :: p then if alike m x then (added m.1.1 x.1.1, x.1.2, x.2) :: p else x :: insert m p else [:: m].
Fixpoint gather (k : N) (run : seq term) (p : seq (N * term)) :=
  if p is (l, m) :: p then if k == l then gather k (insert m run) p else run ++ gather l [:: m] p else run.
Definition collect (p : seq term) :=
  [seq m <- gather 0 [::] (path.sort (fun x y => N.leb x.1 y.1) [seq (key m, m) | m <- p]) | plus m.1.1 != minus m.1.1].
Definition bind (p : seq term) (f : term -> seq term) := flatten (map f (collect p)).

(* The terms of e * m, or of e^T * m if t. *)
Fixpoint act same s (e : expr s) (t : bool) (m : term) : seq term :=
  match e with
  | Name s a => let: (i, j) := (rows s, columns s) in let a := renamed same i j a in
      [:: if t then extract j (m.1, (a, t, i) :: m.2) else extract i (m.1, (a, t, j) :: m.2)]
  | Nil _ => [::]
  | One _ => [:: m]
  | Whole a => [:: times (Ratio a 0 1) m]
  | Fraction a b => [:: times (Ratio a 0 b) m]
  | Add _ a b => act same a t m ++ act same b t m
  | Opp _ a => act same a t (negated m.1.1, m.1.2, m.2)
  | Times c a => bind (act same c false unit) (fun c => act same a t (scaled m c))
  | Scale _ _ c a => bind (act same c false unit) (fun c => act same a t (scaled m c))
  | Mul _ _ _ a b => if t then bind (act same a t m) (act same b t) else bind (act same b t m) (act same a t)
  | Tr _ _ a => act same a (~~ t) m
  | Entry a => act same a t m
  | Box a => act same a t m
  | Ones i => [:: if i is 0%N then m else if t then extract 0%N (m.1, (N0, t, i) :: m.2) else (m.1, (N0, t, 0%N) :: m.2)]
  | Trace i a => bind (act same a false unit) (fun c => [:: scaled m (traced same i c)])
  end.

Inductive tree T := Leaf | Fork of T & tree T & tree T.
Arguments Leaf {T}.
Fixpoint lookup T (default : T) (t : tree T) (p : positive) {struct p} :=
  if t is Fork x even odd then
    match p with xH => x | xO p => lookup default even p | xI p => lookup default odd p end
  else default.
(* The first argument if i = j, and otherwise the second. *)
Fixpoint cast (P : nat -> Type) i j : P i -> P j -> P j :=
  match i, j with
  | O, O => fun x _ => x
  | S i, S j => @cast (fun k => P k.+1) i j
  | _, _ => fun _ y => y
  end.
Definition dim (sizes : seq nat) i := if i is k.+1 then nth 0%N sizes k else 1%N.

Section Meaning.
Variables (R : numFieldType) (sizes : seq nat).
Notation d := (dim sizes).
Inductive value := Scalar of R | Matrix i j of 'M[R]_(d i, d j).
Variable env : tree value.

Definition number (c : 'M[R]_1) := c 0 0.
Definition named a := if a is Npos p then lookup (Scalar 0) env p else Scalar 1.
Definition letter i j a : 'M[R]_(d i, d j) :=
  match named a with
  | Scalar c => const_mx c
  | Matrix k l M => @cast (fun i => 'M[R]_(d i, d j)) k i (@cast (fun j => 'M[R]_(d k, d j)) l j M 0) 0
  end.
Definition carrier s := if s is Mx i j then [zmodType of 'M[R]_(d i, d j)] else [zmodType of R].
Definition atom s a : carrier s :=
  if s is Mx i j then letter i j a else if named a is Scalar c then c else number (letter 0 0 a).
Fixpoint eval s (e : expr s) : carrier s :=
  match e in expr s return carrier s with
  | Name s a => atom s a
  | Nil _ => 0
  | One _ => 1%:M
  | Whole a => numeral a
  | Fraction a b => numeral a / numeral (Npos b)
  | Add _ a b => eval a + eval b
  | Opp _ a => - eval a
  | Times a b => (eval a : R) * eval b
  | Scale i j c a => (eval c : R) *: (eval a : 'M_(d i, d j))
  | Mul _ _ _ a b => eval a *m eval b
  | Tr _ _ a => (eval a)^T
  | Entry a => number (eval a)
  | Box a => (eval a : R)%:M
  | Ones _ => const_mx 1
  | Trace i a => \tr (eval a : 'M_(d i))
  end.
Definition holds s (e : equation s) := let: Equal l r := e in eval l = eval r.

Inductive zero : forall s, expr s -> Prop :=
| Known s (e : equation s) of holds e : zero (gap e)
| NilZero s : zero (Nil s)
| AddZero s (a b : expr s) of zero a & zero b : zero (Add a b)
| OppZero s (a : expr s) of zero a : zero (Opp a)
| TimesLeft a of zero a : forall b, zero (Times a b)
| TimesRight a b of zero b : zero (Times a b)
| ScaleLeft i j a of zero a : forall b : expr (Mx i j), zero (Scale a b)
| ScaleRight i j a (b : expr (Mx i j)) of zero b : zero (Scale a b)
| MulLeft i j k (a : expr (Mx i j)) of zero a : forall b : expr (Mx j k), zero (Mul a b)
| MulRight i j k (a : expr (Mx i j)) (b : expr (Mx j k)) of zero b : zero (Mul a b)
| TrZero i j (a : expr (Mx i j)) of zero a : zero (Tr a)
| EntryZero a of zero a : zero (Entry a)
| BoxZero a of zero a : zero (Box a)
| TraceZero i (a : expr (Mx i i)) of zero a : zero (Trace a).
Lemma zeroP s (e : expr s) : zero e -> eval e = 0.
Proof.
elim=> {s e} /= [s [l r] /= ->|s|s a b _ -> _ ->|s a _ ->|a _ -> b|a b _ ->|i j a _ -> b|i j a b _ ->
  |i j k a _ -> b|i j k a b _ ->|i j a _ ->|a _ ->|a _ ->|i a _ ->];
by rewrite ?subrr ?addr0 ?oppr0 ?mul0r ?mulr0 ?scale0r ?scaler0 ?mul0mx ?mulmx0 ?trmx0 /number ?mxE ?raddf0.
Qed.

Definition boxed s : carrier s -> 'M[R]_(d (rows s), d (columns s)) := if s is Mx _ _ then id else scalar_mx.
Lemma boxedD s x y : @boxed s (x + y) = boxed x + boxed y. Proof. by case: s x y => //= x y; rewrite raddfD. Qed.
Lemma boxedN s x : @boxed s (- x) = - boxed x. Proof. by case: s x => //= x; rewrite raddfN. Qed.
Lemma boxed0 s : @boxed s 0 = 0. Proof. by case: s => //=; rewrite raddf0. Qed.
Lemma boxed_eq0 s x : @boxed s x = 0 -> x = 0.
Proof. by case: s x => //= x /matrixP /(_ 0 0); rewrite !mxE. Qed.
Lemma boxed_atom s a : boxed (atom s a) = letter (rows s) (columns s) a.
Proof. by case: s => //=; rewrite [RHS]mx11_scalar /letter; case: (named a) => // c; rewrite mxE. Qed.

Definition multiple (f : N * seq nat) := foldl (fun n j => n * d j)%N (natural f.1) f.2.
Definition valid same :=
  (forall i j a, letter i j (renamed same i j a) = letter i j a) /\ forall i, d i = multiple (factors same i).
Lemma unaliased : valid (Aliases [::] [::]). Proof. by split=> // [[|i]] //; apply/esym/mul1n. Qed.
Lemma aliased same s a b : valid same -> holds (Equal (Name s a) (Name s b)) ->
  valid (Aliases ((rows s, columns s, a, b) :: letters same) (products same)).
Proof.
move=> [V F] E; split=> // i j c; rewrite /renamed /=; case: eqP => [[<- <- <-]|_]; last exact: V.
by rewrite -!boxed_atom; congr boxed.
Qed.
Lemma factored same i f : valid same -> d i = multiple f -> valid (Aliases (letters same) ((i, f) :: products same)).
Proof. by move=> [V F] E; split=> // j; rewrite /factors /=; case: eqP => [<-|_]; last exact: F. Qed.

Fixpoint product i k (w : word) : 'M[R]_(d i, d k) :=
  if w is (a, t, j) :: w then (if t then (letter j i a)^T else letter i j a) *m product j k w else pid_mx (d i).
Definition loop (u : nat * word) := \tr (product u.1 u.1 u.2).
Lemma loop0 u : loop (0%N, u) = number (product 0 0 u). Proof. exact: big_ord1. Qed.
Definition coefficient c s : R := fraction c * \prod_(u <- s) loop u.
Definition tval i k (m : term) := coefficient m.1.1 m.1.2 *: product i k m.2.
Definition pval i k (p : seq term) := \sum_(m <- p) tval i k m.

Lemma product_cat u v i j k : ends i u = j -> product i k (u ++ v) = product i j u *m product j k v.
Proof. by elim: u i => [i <-|[[a t] l] u IH i /IH /= ->]; rewrite /= ?pid_mx_1 ?mul1mx ?mulmxA. Qed.
Lemma product_flip u v i j k : ends i u = j -> product j k (flip i u v) = (product i j u)^T *m product i k v.
Proof.
elim: u i v => [i v <-|[[a t] l] u IH i v /IH /= ->] /=; first by rewrite pid_mx_1 trmx1 mul1mx.
by rewrite trmx_mul mulmxA; case: t; rewrite /= ?trmxK.
Qed.
Lemma extractP i k m : tval i k (extract i m) = tval i k m.
Proof.
rewrite /extract; set p := _.+1; case: eqP => //= ->; case: eqP => // e.
rewrite /tval /= -[in RHS](cat_take_drop p m.2) (product_cat _ _ e) [product 0 0 (take _ _)]mx11_scalar.
rewrite mul_scalar_mx scalerA /coefficient big_cons loop0 mulrCA mulrC /least; case: ifP => // _.
by rewrite (product_flip _ _ e) /= pid_mx_1 mulmx1 /number mxE.
Qed.
Lemma pval1 i k m : pval i k [:: m] = tval i k m. Proof. exact: big_seq1. Qed.
Lemma pvalD i k p r : pval i k (p ++ r) = pval i k p + pval i k r. Proof. exact: big_cat. Qed.
Lemma timesP i k c m : tval i k (times c m) = fraction c *: tval i k m.
Proof. by rewrite /tval /coefficient /= fractionM scalerA mulrA. Qed.
Lemma negatedP i k (m : term) : tval i k (negated m.1.1, m.1.2, m.2) = - tval i k m.
Proof. by rewrite /tval /coefficient /= fractionN mulNr scaleNr. Qed.
Lemma unitP i : tval i i unit = 1%:M.
Proof. by rewrite /tval /coefficient /= fraction1 big_nil mulr1 scale1r pid_mx_1. Qed.
Lemma scaledP i k m c : tval i k (scaled m c) = number (tval 0 0 c) *: tval i k m.
Proof.
rewrite /tval /= scalerA /coefficient /number mxE fractionM big_cat /= mulrACA; congr (_ * _ *: _).
rewrite -[RHS]mulrA; congr (_ * _); case: c => [[c s] [|l w]]; last by rewrite big_cons loop0 [LHS]mulrC.
by rewrite /= mxE mulr1.
Qed.

Lemma earlierP u v x : loop u = x -> loop v = x -> loop (earlier u v) = x. Proof. by rewrite /earlier; case: ifP. Qed.
Lemma cycledP i w : loop (cycled i w) = loop (i, w).
Proof.
rewrite /cycled; case: eqP => // e; elim: iota => //= k s; apply: earlierP; rewrite /turned.
move: (take k w) (drop k w) (cat_take_drop k w) e => u v <-.
have cat x y j : ends j (x ++ y) = ends (ends j x) y by rewrite /ends map_cat last_cat.
rewrite cat; move E: (ends i u) => j e.
have turn : loop (j, v ++ u) = loop (i, u ++ v) by rewrite /loop /= (product_cat _ _ e) (product_cat _ _ E) mxtrace_mulC.
by apply: earlierP; rewrite // -turn /loop /= (@product_flip _ _ j j) ?cat ?e //= pid_mx_1 mulmx1 mxtrace_tr.
Qed.
Lemma tracedP same i m : valid same -> number (tval 0 0 (traced same i m)) = \tr (tval i i m).
Proof.
case=> _ /(_ i) F; rewrite /traced /tval mxtraceZ /number mxE /coefficient.
case: m.2 => [|l w]; rewrite [product 0 0 _]/= mxE mulr1; last by rewrite big_cons cycledP mulrCA mulrC.
rewrite /= pid_mx_1 mxtrace1 F /multiple; case: factors => k js /=.
rewrite fractionM big_cat /= mulrACA mulrC {2}/fraction subr0 divr1 -numeralE /numeral; congr (_ * _).
elim: js (natural k) => [|j js IH] n /=; first by rewrite big_nil mulr1.
by rewrite -IH big_cons natrM mulrA {1}/loop /= pid_mx_1 mxtrace1.
Qed.

Lemma insertP i k m p : pval i k (insert m p) = pval i k p + tval i k m.
Proof.
rewrite /pval addrC; elim: p => [|x p IH] /=; first by rewrite big_cons.
rewrite /alike; case: eqP => e; first case: ifP => s; rewrite !big_cons ?IH; try exact: addrCA.
by rewrite addrA /tval /coefficient /= e (perm_big _ s) fractionD mulrDl scalerDl.
Qed.
Lemma gatherP i k p l run : pval i k (gather l run p) = pval i k run + \sum_(x <- p) tval i k x.2.
Proof.
elim: p l run => [|[n m] p IH] l run /=; first by rewrite big_nil addr0.
by case: ifP => _; rewrite ?pvalD IH ?insertP ?pval1 big_cons addrA.
Qed.
Lemma collectP i k p : pval i k (collect p) = pval i k p.
Proof.
rewrite /pval big_filter big_rmcond => [|m /negPn /eqP e]; last first.
  by rewrite /tval /coefficient /fraction e subrr !mul0r scale0r.
rewrite [LHS]gatherP /pval big_nil add0r; set q := map _ p; set le := fun _ => _.
have [order mixed ->] := perm_iota_sort le (0%num, unit) q.
by rewrite big_map (perm_big _ mixed) -(big_map _ xpredT (fun x => tval i k x.2)) -/(mkseq _ _) mkseq_nth big_map.
Qed.
Lemma bindP i k p f : pval i k (bind p f) = \sum_(m <- collect p) pval i k (f m).
Proof. by rewrite /pval big_flatten big_map. Qed.

Definition acts same s (e : expr s) (M : 'M_(d (rows s), d (columns s))) :=
  (forall k m, pval (rows s) k (act same e false m) = M *m tval (columns s) k m) /\
  (forall k m, pval (columns s) k (act same e true m) = M^T *m tval (rows s) k m).
Arguments acts same {s} e M.
Lemma scaleP same (c : expr Sc) x i j k m f (M : 'M_(d i, d j)) :
  acts same c x%:M -> (forall m, pval i k (f m) = M *m tval j k m) ->
  pval i k (bind (act same c false unit) (fun c => f (scaled m c))) = (x *: M) *m tval j k m.
Proof.
move=> [C _] F; have -> : x = \sum_(m <- collect (act same c false unit)) number (tval 0 0 m).
  by rewrite -summxE -/(pval 0 0 _) collectP C unitP mulmx1 mxE.
by rewrite bindP -scalemxAl scaler_suml; apply: eq_bigr => y _; rewrite F scaledP [RHS]scalemxAr.
Qed.
Lemma actP same s (e : expr s) : valid same -> acts same e (boxed (eval e)).
Proof.
move=> V; elim: s / e => [s a|s|i|a|a b|s a [A A'] b [B B']|s a [A A']|c C a [A A']|i j c C a [A A']
  |i j l a [A A'] b [B B']|i j a [A A']|a A|a A|i|i a [A _]]; rewrite /acts /=.
- by split=> k m; rewrite pval1 extractP /tval /= V.1 boxed_atom scalemxAr.
- by split=> k m; rewrite /pval big_nil boxed0 ?trmx0 mul0mx.
- by split=> k m; rewrite pval1 ?trmx1 mul1mx.
- by split=> k m; rewrite pval1 timesP !numeralE ?tr_scalar_mx mul_scalar_mx /fraction subr0 divr1.
- by split=> k m; rewrite pval1 timesP !numeralE ?tr_scalar_mx mul_scalar_mx /fraction subr0.
- by split=> k m; rewrite pvalD boxedD ?A ?B ?A' ?B' ?[(_ + _)^T]linearD mulmxDl.
- by split=> k m; rewrite boxedN ?A ?A' negatedP mulmxN ?[(- _)^T]linearN mulNmx.
- split=> k m; rewrite -scale_scalar_mx ?[(_ *: _)^T]linearZ; first exact: (scaleP _ C (A k)).
  exact: (scaleP _ C (A' k)).
- split=> k m; rewrite ?[(_ *: _)^T]linearZ; first exact: (scaleP _ C (A k)).
  exact: (scaleP _ C (A' k)).
- rewrite /= in A A' B B'; split=> k m; rewrite bindP ?trmx_mul -mulmxA.
    by rewrite -B -[in RHS]collectP mulmx_sumr; apply: eq_bigr => x _; rewrite A.
  by rewrite -A' -[in RHS]collectP mulmx_sumr; apply: eq_bigr => x _; rewrite B'.
- by rewrite trmxK.
- by rewrite -mx11_scalar.
- by [].
- case: i => [|i]; split=> k m; rewrite pval1 ?extractP; try by rewrite /tval /= scalemxAr.
    by rewrite [const_mx 1]mx11_scalar mxE mul1mx.
  by rewrite [_^T]mx11_scalar !mxE mul1mx.
rewrite tr_scalar_mx -[eval a]mulmx1 -unitP -A -collectP; split=> k m; rewrite bindP mul_scalar_mx raddf_sum scaler_suml;
by apply: eq_bigr => x _; rewrite pval1 scaledP tracedP.
Qed.

Theorem rule same s (e : equation s) (p : expr s) :
  valid same -> zero p -> nilp (collect (act same (Add (gap e) (Opp p)) false unit)) = true -> holds e.
Proof.
move=> /(actP (Add (gap e) (Opp p))) [/(_ (columns s) unit) + _] /zeroP p0.
rewrite -collectP unitP mulmx1; case: collect => //; rewrite /pval big_nil => /esym /boxed_eq0.
by case: e => l r /=; rewrite p0 subr0 => /subr0_eq.
Qed.
End Meaning.

Lemma applied A B (f g : A -> B) x y : f = g -> x = y -> f x = g y. Proof. by move=> -> ->. Qed.

Arguments Scalar {R sizes}. Arguments Matrix {R sizes} i j. Arguments NilZero {R sizes env} s.
Arguments TimesRight {R sizes env} a {b}. Arguments ScaleRight {R sizes env i j} a {b}.
Arguments MulRight {R sizes env i j k} a {b}.
(* Coq is to unfold these first when it compares `holds env e` with the statement. *)
Strategy expand [holds eval atom letter named lookup cast number numeral natural carrier dim].
End Checker.
Import Checker.
