"""The ``imblearn-eus`` command."""

from imblearn_eus._cli.entry import main

__all__ = ["main"]
