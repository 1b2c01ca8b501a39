"""What programs may rely on: the names that the docs show, pinned in public_api.txt.

A line goes only with an upgrade step in the changelog.
"""

import inspect
import re
from pathlib import Path

import pytest

import imblearn_eus
from imblearn_eus._cli.entry import make_parser
from tests.samples import auto, eus, eus_cv, hybrid, signal

PINNED = set(Path(__file__).with_name("public_api.txt").read_text().splitlines())


def describe(name, value):
    """Yield a line for each public name, and for each parameter of a callable."""
    yield name
    if inspect.ismodule(value):
        for inner in value.__all__:
            yield from describe(f"{name}.{inner}", getattr(value, inner))
    elif callable(value) and not (
        inspect.isclass(value) and issubclass(value, Warning)
    ):
        for place, item in enumerate(inspect.signature(value).parameters.values()):
            where = "keyword" if item.kind == item.KEYWORD_ONLY else place
            default = "" if item.default is item.empty else f"={item.default!r}"
            yield f"{name}({where}: {item.name}{default})"


def documented(cls):
    """Return the names under "Parameters" and "Attributes" in a class's docstring."""
    entries = re.findall(r"^(\w+(?:, \w+)*)(?: :.*)?\n    ", inspect.getdoc(cls), re.M)
    return {name for entry in entries for name in entry.split(", ")}


def describe_instance(name, instance):
    """Describe the attributes and methods that the API reference has an entry for."""
    listed = documented(type(instance))
    for inner in dir(instance):
        member = getattr(type(instance), inner, None)
        function = getattr(member, "fget", member)
        is_own = str(getattr(function, "__module__", "")).startswith("imblearn_eus")
        if inner.startswith("_") or not (inner in listed or is_own):
            continue
        if inspect.isfunction(member):
            yield from describe(f"{name}.{inner}", getattr(instance, inner))
        else:
            yield f"{name}.{inner}"


def describe_command(name, parser):
    for action in parser._actions:
        if isinstance(action.choices, dict):
            for command, inner in action.choices.items():
                yield from describe_command(f"{name} {command}", inner)
            continue
        for flag in action.option_strings or [action.metavar]:
            yield f"{name} {flag} nargs={action.nargs} default={action.default!r}"
            yield from (f"{name} {flag} {choice}" for choice in action.choices or ())


def public_api():
    pd = pytest.importorskip("pandas")
    X, y = signal()
    yield from describe("imblearn_eus", imblearn_eus)
    for model in (eus(), eus_cv(), hybrid(), auto(families=["linear"])):
        yield from describe_instance(type(model).__name__, model.fit(X, y))
    encoder = imblearn_eus.TableEncoder().fit(pd.DataFrame({"x": X[:, 0]}))
    yield from describe_instance("TableEncoder", encoder)
    model = eus_cv().fit(X, y)
    yield from (f"cv_results_[{key}]" for key in model.cv_results_)
    yield from (f"operating_points()[{key}]" for key in model.operating_points())
    study = imblearn_eus.compare_datasets({"a": (X, y)}, methods=["eus"], cv=2)
    for name, result in (("study", study), ("result", study.results["a"])):
        yield from describe_instance(name, result)
        yield from (f"{name}.scores[{key}]" for key in result.scores)
    yield from (f"result.summary()[{key}]" for key in result.summary())
    yield from describe_command("imblearn-eus", make_parser())


def test_the_public_names_signatures_and_flags_are_the_pinned_ones():
    found = set(public_api())
    assert not PINNED - found, "these would break users' programs"
    assert not found - PINNED, "add these to public_api.txt, once they are settled"
