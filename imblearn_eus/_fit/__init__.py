"""Fitting members, weighing them, and choosing the threshold."""
