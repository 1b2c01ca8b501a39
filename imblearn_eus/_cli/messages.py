"""Saying the library's messages in the command's words."""

import re
import shlex
import sys

PROGRAM = "imblearn-eus"

_ARGUMENT = re.compile(r"""`([a-z_]+)(?:=[\['"]*([^`]*?)[]'"]*)?`""")
_FLAGS = {
    **{"n_jobs": "--jobs", "random_state": "--seed", "groups": "--group"},
    **{"times": "--time", "`header=False`": "--no-header", "`header=True`": "--header"},
    **{
        name: f"--{name.replace('_', '-')}"
        for name in (
            *("target", "pos_label", "group", "time", "drop", "categorical", "sheet"),
            *("separator", "decimal", "thousands", "date_format", "encoding"),
            *("missing", "skip_rows", "drop_lines", "methods", "rank_by", "memory"),
            *("reference", "objective", "keep", "value"),
        )
    },
}


def as_flags(message: str) -> str:
    """Turn each argument in backticks into its flag, if it has one.

    For example, `skip_rows=1` becomes --skip-rows 1.
    """

    def flag(found: re.Match[str]) -> str:
        if found[0] in _FLAGS or found[1] not in _FLAGS:
            return _FLAGS.get(found[0], found[0])
        value = "" if found[2] is None else f" {shlex.quote(found[2])}"
        return _FLAGS[found[1]] + value

    return _ARGUMENT.sub(flag, message)


def tell(message: str) -> None:
    """Write one line to standard error."""
    print(f"{PROGRAM}: {' '.join(as_flags(message).split())}", file=sys.stderr)
