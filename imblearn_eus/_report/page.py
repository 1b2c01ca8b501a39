"""Filling in the report's template. Importing this module needs Jinja2."""

import math
from functools import cache
from typing import Any

import jinja2


def render(contents: dict[str, Any]) -> str:
    """Return the page for the contents of a report."""
    return _template().render(contents)


@cache
def _template() -> jinja2.Template:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "amount": lambda cost: f"{cost:,.0f}" if cost >= 1000 else f"{cost:.3g}",
        "percent": _percent,
        "decimal": lambda value: "\N{EN DASH}" if value is None else f"{value:.3f}",
        "count": "{:,}".format,
        "per_hundred": _per_hundred,
        "log": math.log,
        "axis_end": _axis_end,
    }
    return environment.get_template("page.html")


def _percent(share: float | None) -> str:
    if share is None:
        return "\N{EN DASH}"
    if 0 < share < 0.0001:
        return "<0.01%"
    digits = 2 if 0 < share < 0.01 else 1 if 0 < share < 0.1 or 0.99 < share < 1 else 0
    return f"{share:.{digits}%}"


def _per_hundred(share: float) -> str:
    return _percent(share).removesuffix("%").replace("<", "under ")


def _axis_end(largest: float) -> float:
    """Return a round share, of at most 1, that is no less than this one."""
    unit = 10.0 ** math.floor(math.log10(max(largest, 1e-4)))
    return min(next(unit * k for k in (1, 2, 4, 6, 8, 10) if unit * k >= largest), 1)
