"""The claims about the paper "Model compression via symmetries of the parameter space"."""
