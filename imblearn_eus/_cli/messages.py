"""Saying the library's messages in the command's words."""

import re

_ARGUMENT = re.compile(r"`([a-z_]+)(?:=[\['\"]*([^`]*?)[]'\"]*)?`")


def as_flags(message: str) -> str:
    """Turn an argument in backticks, such as `skip_rows=1`, into --skip-rows 1."""
    return _ARGUMENT.sub(
        lambda found: f"--{found[1].replace('_', '-')} {found[2] or ''}".strip(),
        message,
    )
