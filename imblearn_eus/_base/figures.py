"""What all figures share. Importing this module needs matplotlib."""

from io import BytesIO

from matplotlib import rc_context
from matplotlib.figure import Figure

from imblearn_eus._base.atomic_writes import FilePath, replacing

# Five colours that colour-blind readers can tell apart.
COLOURS = ("#0072B2", "#D55E00", "#009E73", "#CC79A7", "#000000")

_LONGEST_NAME = 24


class NotebookFigure(Figure):
    """A figure that a notebook shows even if pyplot has never been imported."""

    def _repr_png_(self) -> bytes:
        picture = BytesIO()
        self.savefig(picture, format="png")
        return picture.getvalue()


def save(figure: Figure, path: FilePath | None) -> Figure:
    """Return the figure, after saving it to ``path`` if there is one."""
    if path is not None:
        # Publishers refuse matplotlib's default Type 3 fonts.
        with replacing(path) as draft, rc_context({"pdf.fonttype": 42}):
            figure.savefig(draft, format=draft.suffix[1:].lower() or "png", dpi=300)
    return figure


def shorten(name: object) -> str:
    """Put a name on one line, and cut out its middle if it would crowd the plot."""
    text = "".join(letter if letter.isprintable() else " " for letter in str(name))
    half = _LONGEST_NAME // 2
    return text if len(text) <= _LONGEST_NAME else f"{text[: half - 1]}…{text[-half:]}"
