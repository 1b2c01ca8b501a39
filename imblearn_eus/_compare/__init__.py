"""Comparing methods on the same folds. ``run.py`` is the outline."""
