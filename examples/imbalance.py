"""What a step of gradient descent does to the imbalance of a two-layer linear network.

Check it with: exactquiver verify examples/imbalance.py --report imbalance.html
"""

import exactquiver as eq

LOSS = "norm(W2*W1*X - Y)^2"
WHERE = {"W1": "h x d", "W2": "k x h", "X": "d x n", "Y": "k x n", "eta": "real"}
GRADIENTS = [f"G1 = {eq.differentiate(LOSS, 'W1', where=WHERE)}", f"G2 = {eq.differentiate(LOSS, 'W2', where=WHERE)}"]

BEFORE = "W1*W1' - W2'*W2"
AFTER = "(W1 - eta*G1)*(W1 - eta*G1)' - (W2 - eta*G2)'*(W2 - eta*G2)"


@eq.claim("balance", "The gradients $G1$ and $G2$ of the squared loss satisfy $G1*W1' = W2'*G2$.")
def balance():
    return eq.prove(f"grad({LOSS}, W1)*W1' = W2'*grad({LOSS}, W2)", where=WHERE)


@eq.claim("drift", "One step of rate $eta$ changes the imbalance $W1*W1' - W2'*W2$ by $eta^2*(G1*G1' - G2'*G2)$.")
def drift():
    return eq.prove(f"{AFTER} = {BEFORE} + eta^2*(G1*G1' - G2'*G2)", given=GRADIENTS, where=WHERE)


@eq.claim("conserved", "One step leaves the imbalance as it was.", expected="refuted")
def conserved():
    return eq.prove(f"{AFTER} = {BEFORE}", given=GRADIENTS, where=WHERE)
