"""The training data: its labels, rows, folds and subsets."""
