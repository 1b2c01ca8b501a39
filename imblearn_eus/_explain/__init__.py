"""Reasons for each row's score, and pictures of what a model decides."""
