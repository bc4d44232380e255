(* Gradient descent, plain and projected, and other optimisers.

   narrower m n             m is at most n, and differs only at hidden vertices
   interpolating m T        the bottom left blocks of T are zero                           Definition F.1
   top_left m T             the top left blocks of T                                       Appendix F
   Pr m G                   G with its bottom left blocks set to zero                      Definition 4.6
   step eta F p             p - eta F(p)
   projected m F            the direction F, with Pr applied to its weights
   gamma P eta              a step of gradient descent; at the reduced widths, gamma_red   Section 4.3
   gamma_proj m P eta       a step of projected gradient descent                           Definition 4.6
   penalised P kappa        the gradient with the penalty kappa |W|^2                      Section 6
   optimiser                a rule that makes a direction from the gradients so far        Section 6
   plain, momentum beta     two such rules
   equivariant o            the rule commutes with isometries on both sides
   train o eta F k          k steps of an optimiser on the gradients F
   first_identity           the two identities, for any way to train                       Theorem 4.7
   second_identity
   both_identities          the two for gamma and gamma_proj, for every number of steps    Theorem 4.7
   spans B A                the columns of A are in the span of those of B *)
From ExactQuiver Require Export Definitions.Backward.
Local Open Scope ring_scope.

(* An optimiser treats each edge and each shift on its own. It is given all their gradients so far, the latest first,
   and returns the direction of the next step. So it can have any state, and a rate that changes. *)
Record optimiser (R : rcfType) := Optimiser {
  on_edge : forall a b, seq 'M[R]_(a, b) -> 'M[R]_(a, b);
  on_shift : seq R -> R
}.
Arguments Optimiser {R}. Arguments on_edge {R} _ {a b}. Arguments on_shift {R}.

Section Descent.
Context {R : rcfType} {q : quiver}.
Implicit Types (n m : q -> nat) (P : problem R q) (eta kappa beta : R).

(* The reduced dimension vector of n is one such m. *)
Definition narrower m n : Prop := forall i, if hidden i then (m i <= n i)%N else m i == n i.

(* The bottom left block of an edge leads from the first m coordinates at its start to the others at its end. *)
Definition interpolating {n} m (T : weights R n) : Prop :=
  forall i e (a : 'I_(n i)) (b : 'I_(n (src e))), (m i <= a)%N -> (b < m (src e))%N -> T i e a b = 0.

(* inc^T T inc on each edge. *)
Definition top_left {n} m (T : weights R n) : weights R m := pull (incs R n m) T.

(* The projection on the interpolating space. *)
Definition Pr {n} m (G : weights R n) : weights R n :=
  fun i e => \matrix_(a, b) if (m i <= a)%N && (b < m (src e))%N then 0 else G i e a b.

(* A step of rate eta against the direction F(p), in the weights and the shifts. *)
Definition step {n} eta (F : parameters R n -> parameters R n) (p : parameters R n) : parameters R n :=
  Parameters (fun i e => weight p i e - eta *: weight (F p) i e) (fun i => shift p i - eta * shift (F p) i).

(* The shifts are not projected. *)
Definition projected {n} m (F : parameters R n -> parameters R n) (p : parameters R n) : parameters R n :=
  on_weights (Pr m) (F p).

(* The paper's gamma and gamma_proj. Its gamma^k is iter k (gamma P eta). *)
Definition gamma {n} P eta : parameters R n -> parameters R n := step eta (backprop P).
Definition gamma_proj {n} m P eta : parameters R n -> parameters R n := step eta (projected m (backprop P)).

(* The penalty kappa |W|^2 is on all weights and biases, and not on the shifts. It adds 2 kappa W to the gradient. *)
Definition penalised {n} P kappa (p : parameters R n) : parameters R n :=
  on_weights (fun G i e => G i e + (2%:R * kappa) *: weight p i e) (backprop P p).

(* The direction is the latest gradient. *)
Definition plain : optimiser R := Optimiser (fun a b => head 0) (head 0).

(* The direction is a velocity v, which starts at 0 and becomes beta v + g with each gradient g. *)
Definition momentum beta : optimiser R :=
  Optimiser (fun a b => foldr (fun G V => beta *: V + G) 0) (foldr (fun g v => beta * v + g) 0).

(* If every gradient G of an edge is replaced by A G B^T, for isometries A and B, then so is the direction. *)
Definition equivariant (o : optimiser R) : Prop :=
  forall a a' b b' (A : 'M[R]_(a, a')) (B : 'M[R]_(b, b')) (gradients : seq 'M[R]_(a', b')),
    isometry A -> isometry B ->
  on_edge o [seq A *m G *m B^T | G <- gradients] = A *m on_edge o gradients *m B^T.

(* The direction on every edge and shift, from the gradients so far. *)
Definition direction {n} (o : optimiser R) (history : seq (parameters R n)) : parameters R n :=
  Parameters (fun i e => on_edge o [seq weight G i e | G <- history])
             (fun i => on_shift o [seq shift G i | G <- history]).

(* One step of an optimiser. Its state is the parameters, and the gradients so far. *)
Definition advance {n} o eta F (state : parameters R n * seq (parameters R n)) :=
  let history := F state.1 :: state.2 in (step eta (fun _ => direction o history) state.1, history).

(* The parameters after k steps from p, with no gradients before. *)
Definition train {n} o eta F (k : nat) (p : parameters R n) : parameters R n := (iter k (advance o eta F) (p, [::])).1.

(* run(W) = Q.run(Q^-1.W). Both sides start with the shifts t, and end with equal shifts. *)
Definition first_identity {n} (run : parameters R n -> parameters R n) (W : weights R n) Q t : Prop :=
  run (Parameters W t) =p on_weights (push Q) (run (Parameters (pull Q W) t)).

(* run_proj(Q^-1.W) = run_red(V) + Q^-1.U, and likewise with equal shifts. *)
Definition second_identity {n m} (run_proj : parameters R n -> parameters R n)
    (run_red : parameters R m -> parameters R m) (W : weights R n) Q (V : weights R m) (U : weights R n) t : Prop :=
  run_proj (Parameters (pull Q W) t)
  =p on_weights (fun V' i e => pad n V' i e + pull Q U i e) (run_red (Parameters V t)).

(* What Theorem 4.7 concludes. *)
Definition both_identities {n m} (W : weights R n) Q (V : weights R m) U : Prop :=
  forall P eta t k, first_identity (iter k (gamma P eta)) W Q t
                 /\ second_identity (iter k (gamma_proj m P eta)) (iter k (gamma P eta)) W Q V U t.

(* The image of A lies in the image of B. *)
Definition spans {a b c} (B : 'M[R]_(a, b)) (A : 'M[R]_(a, c)) : Prop := exists C, A = B *m C.

End Descent.
