(* Neural networks on an acyclic quiver, and the maps between them.

   quiver                  a finite acyclic quiver with an output vertex                 Definition G.1
   is_source i, hidden i   no edge enters i; i is neither a source nor the output
   along_quiver            a definition by recursion along the edges
   weights R n             a representation of dimension vector n                        Section 3.1
   activations R n         a map from R^(n i) to itself at each vertex                   Definition 3.2
   radial h t, radials     the radial function of h with shift t; one at each vertex     Section 4.1
   presum, feed            what enters a vertex, and what leaves it                      Lemma G.9
   feedforward rho W x     the neural function, for any activations                      Definition 3.2
   value, neural           feed and feedforward for radial activations
   reduces n m             m is the reduced dimension vector of n                        Definition G.15
   maps R n m, incs        a matrix at each vertex; the inclusions
   frame al                isometries, the identity at the sources and the output
   commutes al V W         al is a morphism of representations from V to W
   isometric_morphism      both of these                                                 Definition I.1
   orthogonal Q            an element of O(n)                                    Section 4.1
   push al, pull al        al W al^T and al^T W al: the actions of Q and of its inverse  (3.1)
   pad                     weights padded with zeros                             Section 4.2
   merged W i              the matrices of the edges into i, side by side                Definition G.8
   decomposition W Q V U   W = Q.R + U                                                   Theorem 4.3

   R is the field of scalars, so the paper's reduced representation R is called V. *)
From ExactQuiver Require Export Definitions.Matrices.
Set Implicit Arguments. Unset Strict Implicit. Unset Printing Implicit Defensive.
Local Open Scope ring_scope.

(* The edges into the vertex i are numbered 0, ..., deg i - 1, and edge e starts at src e. Parallel edges are allowed.
   The level rises along each edge, which says that there is no cycle. *)
Record quiver := Quiver {
  vertex :> finType;
  out : vertex;
  deg : vertex -> nat;
  src : forall i, 'I_(deg i) -> vertex;
  level : vertex -> nat;
  acyclic : forall i (e : 'I_(deg i)), (level (src e) < level i)%N
}.

Section Networks.
Variables (R : rcfType) (q : quiver).
Implicit Types (i : q) (n m : q -> nat).

(* The inputs and the bias vertex. *)
Definition is_source i : bool := deg i == 0%N.

(* The vertices at which a basis may be changed and a width reduced. *)
Definition hidden i : bool := ~~ is_source i && (i != out q).

(* If F x i reads x only at the starts of the edges into i, this is the one solution of x = F x, whatever x0 is. *)
Definition along_quiver (T : q -> Type) (x0 : forall i, T i) (F : (forall i, T i) -> forall i, T i) i : T i :=
  iter (level i).+1 F x0 i.

(* Rep(Q, n): W i e is the matrix of edge e into i. *)
Definition weights n := forall i (e : 'I_(deg i)), 'M[R]_(n i, n (src e)).

(* An activation function at each vertex. Those at the sources are not used. *)
Definition activations n := forall i, 'cV[R]_(n i) -> 'cV[R]_(n i).

(* v |-> h(|v| - t) v / |v|, and 0 |-> 0. Nothing is asked of h. With h the identity and t = 0 it is the identity. *)
Definition radial (h : R -> R) (t : R) k (v : 'cV[R]_k) : 'cV[R]_k := (h (length v - t) / length v) *: v.

(* Radial activations, with a function h i and a shift t i for each vertex. *)
Definition radials (h : q -> R -> R) (t : q -> R) n : activations n := fun i v => radial (h i) (t i) v.

(* The sum that enters i, if each vertex j has the value a j. *)
Definition presum n (W : weights n) (a : forall i, 'cV[R]_(n i)) i : 'cV[R]_(n i) := \sum_e W i e *m a (src e).

(* The value of each vertex at the input x, where x i c is coordinate c of the source i.
   The bias vertex is a source of width 1 whose input is 1. *)
Definition feed n (rho : activations n) (W : weights n) (x : q -> nat -> R) : forall i, 'cV[R]_(n i) :=
  along_quiver (fun i => 0) (fun a i => if is_source i then \col_(c < n i) x i c else rho i (presum W a i)).

(* A column as a list, so that the outputs of networks of different dimension vectors can be compared. *)
Definition entries k (v : 'cV[R]_k) : seq R := [seq v c 0 | c <- enum 'I_k].

(* The neural function (Definition 3.2): the value of the output vertex. *)
Definition feedforward n (rho : activations n) (W : weights n) x : seq R := entries (feed rho W x (out q)).

(* The values and the neural function of a radial network. *)
Definition value h n (W : weights n) t x : forall i, 'cV[R]_(n i) := feed (@radials h t n) W x.
Definition neural h n (W : weights n) t x : seq R := entries (value h W t x (out q)).

(* m is n^red (Definition G.15): a hidden vertex is cut down to the sum of the reduced widths that enter it. *)
Definition reduces n m : Prop :=
  forall i, m i = if hidden i then minn (n i) (\sum_(e < deg i) m (src e)) else n i.

(* A linear map from R^(m i) to R^(n i) at each vertex. *)
Definition maps n m := forall i, 'M[R]_(n i, m i).

(* The paper's inc_i at each vertex. *)
Definition incs n m : maps n m := fun i => inc R (n i) (m i).

(* An isometry at each vertex, which is the identity unless the vertex is hidden. *)
Definition frame n m (al : maps n m) : Prop :=
  (forall i, isometry (al i)) /\ forall i, ~~ hidden i -> m i = n i /\ al i = incs n m i.

(* The square of each edge commutes. *)
Definition commutes n m (al : maps n m) (V : weights m) (W : weights n) : Prop :=
  forall i e, W i e *m al (src e) = al i *m V i e.

(* An isometric morphism from V to W (Definition I.1). *)
Definition isometric_morphism n m (al : maps n m) (V : weights m) (W : weights n) : Prop :=
  frame al /\ commutes al V W.

(* O(n): an orthogonal matrix at each hidden vertex, and the identity at the others. *)
Definition orthogonal n (Q : maps n n) : Prop := (forall i, isometry (Q i)) /\ forall i, ~~ hidden i -> Q i = 1%:M.

(* For orthogonal Q, push Q W is the paper's Q.W, and pull Q W is Q^-1.W. *)
Definition push n m (al : maps n m) (V : weights m) : weights n := fun i e => al i *m V i e *m (al (src e))^T.
Definition pull n m (al : maps n m) (W : weights n) : weights m := fun i e => (al i)^T *m W i e *m al (src e).
Arguments push {n m} al V i e.
Arguments pull {n m} al W i e.

(* The paper's iota: narrow weights as the top left blocks of wide ones, with zeros elsewhere. *)
Definition pad n m (V : weights m) : weights n := push (incs n m) V.
Arguments pad n {m} V i e.

(* The matrices of the edges into i, side by side (Definition G.8). On the neural quiver, this is [b | A]. *)
Definition merged n (W : weights n) i : 'M[R]_(n i, \sum_(e < deg i) n (src e)) := \mxrow_e W i e.

(* W = Q.V + U, with Q orthogonal and V triangular at the hidden vertices. The last line says that U vanishes on
   the part of each space that the narrow network uses, as the U of Algorithm 1 does. *)
Definition decomposition n m (W : weights n) (Q : maps n n) (V : weights m) (U : weights n) : Prop :=
  [/\ orthogonal Q,
      forall i, hidden i -> upper (merged V i),
      forall i e, W i e = push Q (pad n V) i e + U i e
    & forall i e, U i e *m (Q (src e) *m incs n m (src e)) = 0].

End Networks.

Arguments radials {R q} h t n i v.
Arguments push {R q n m} al V i e.
Arguments pull {R q n m} al W i e.
Arguments pad {R q} n {m} V i e.
