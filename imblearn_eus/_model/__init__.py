"""A fitted model as plain data: its parts, their evaluators, and its file."""
