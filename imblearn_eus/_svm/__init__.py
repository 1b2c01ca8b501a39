"""RBF SVMs: their settings, solvers, scalings and fast evaluation."""
