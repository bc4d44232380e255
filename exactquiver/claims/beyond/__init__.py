"""Results that the paper does not have: answers to its closing questions, and conservation laws."""
