"""The names of columns: making them from a header, and finding one among them."""

from collections.abc import Iterable, Sequence

from imblearn_eus._tables.cells import tidy

LAYOUT_HELP = (
    "If there are lines above the header, give their number with `skip_rows`; "
    "otherwise check `separator`, and that cells which hold it are quoted."
)
UNNAMED = "Unnamed: "
_SHOWN = 30


def unquote(cell: str) -> str:
    """Remove the single quotes that Weka and OpenML put around text."""
    return cell[1:-1] if len(cell) > 2 and cell[0] == cell[-1] == "'" else cell


def name_key(name: str) -> str:
    """Return what two spellings of one name have in common."""
    return unquote(tidy(name)).casefold()


def make_names(header: Iterable[str], target: str | None) -> list[str]:
    """Return distinct names, with pandas' spelling of empty and repeated ones."""
    given = [unquote(tidy(cell)) for cell in header]
    if target is not None and not (alike := [n for n in given if n == target]):
        alike = [name for name in given if name_key(name) == name_key(target)]
    if target is not None and len(alike) > 1:
        raise ValueError(f"More than one column is named {target!r}. Remove one.")
    names: dict[str, None] = {}
    repeats = dict.fromkeys(given, 0)
    for place, name in enumerate(given):
        distinct = name or f"{UNNAMED}{place}"
        while distinct in names or (distinct != name and distinct in repeats):
            repeats[name] += 1
            distinct = f"{name or UNNAMED + str(place)}.{repeats[name]}"
        names[distinct] = None
    return list(names)


def find_column(names: Sequence[str], wanted: str | None, argument: str) -> str:
    """Return the column that an argument names, in any case if that is unambiguous."""
    if wanted is not None:
        if wanted in names:
            return wanted
        alike = [name for name in names if name_key(name) == name_key(wanted)]
        if len(alike) == 1:
            return alike[0]
    problem = "is required" if wanted is None else f"{wanted!r} is not a column"
    advice = f" {LAYOUT_HELP}" if len(names) == 1 else ""
    raise ValueError(f"`{argument}` {problem}. Choose from: {listing(names)}.{advice}")


def listing(names: Sequence[str]) -> str:
    """Join names with commas, leaving out the middle of a long list."""
    if len(names) > 2 * _SHOWN:
        names = [*names[:_SHOWN], "...", *names[-_SHOWN:]]
    return ", ".join(names)
