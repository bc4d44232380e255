(* Two of the paper's closing questions: which other optimisers are compatible, and which other activations compress.

   sec_6_muon_statement        both identities of Theorem 4.7 for Muon              Section 6
   sec_6_rescaling_statement   Theorem 4.3 for the activations v |-> factor(v) v    Section 6; Ganev and Walters *)
From ExactQuiver Require Import Definitions.Extensions.
Local Open Scope ring_scope.

(* In projected descent, the optimiser sees the gradient after its projection. *)
Definition sec_6_muon_statement : Prop :=
  forall (R : rcfType) (q : quiver) (n m : q -> nat) (W : weights R n) Q (V : weights R m) U,
    reduces n m -> decomposition W Q V U ->
    forall (P : problem R q) beta xi omega scale polynomials shifts eta t k,
    let o := muon beta xi omega scale polynomials shifts in
      first_identity (train o eta (backprop P) k) W Q t /\
      second_identity (train o eta (projected m (backprop P)) k) (train o eta (backprop P) k) W Q V U t.

(* One decomposition serves all factors. The narrow network has each factor composed with Q inc. *)
Definition sec_6_rescaling_statement : Prop :=
  forall (R : rcfType) (q : quiver) (n m : q -> nat) (W : weights R n), reduces n m ->
    exists Q (V : weights R m) U, decomposition W Q V U /\
      forall factor x, feedforward (rescalings factor) W x
                     = feedforward (rescalings (fun i v => factor i (Q i *m incs R n m i *m v))) V x.
