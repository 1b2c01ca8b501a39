"""Running the manual's examples: ``python -m tests.package.manual [PAGE ...]``.

That command rewrites the output that the pages show, and the pictures that their
examples draw. The examples of a page run in order, in one empty folder. An example is
a ``python`` block, or a ``console`` block with an ``imblearn-eus`` command. A ``text``
block right after it shows what it prints. If that block starts with a line of three
dots, it shows only the last paragraphs.
"""

import io
import os
import re
import shlex
import sys
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path
from tempfile import TemporaryDirectory

from imblearn_eus._cli import main
from tests.samples import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
EXAMPLE = re.compile(
    r"^```(?:python|console(?=\nimblearn-eus ))\n(?P<code>.*?)^```\n"
    r"(?:\n```text\n(?P<shown>.*?)^```\n)?",
    re.MULTILINE | re.DOTALL,
)

# Other processors and other versions of scikit-learn move a fitted model a little.
ABSOLUTE_TOLERANCE, RELATIVE_TOLERANCE = 0.02, 0.1

_NUMBER = re.compile(r"(?<![\w.])-?(?:\d{1,3}(?:,\d{3})+(?![\d.])|\d+(?:\.\d*)?)%?")
_VERSION = re.compile(r"\d+\.\d+\.\d+[\w.]*\w|\d+\.\d+\.\d+")
_BAR = re.compile(r"#+|-{2,}")


def run_examples(text):
    """Yield each example of a page with what it prints, in the working folder."""
    namespace = {"__name__": "__main__"}
    for example in EXAMPLE.finditer(text):
        printed = io.StringIO()
        with redirect_stdout(printed):
            if example[0].startswith("```python"):
                exec(example["code"], namespace)
            else:
                with redirect_stderr(printed):  # A command's warnings are output too.
                    status = main(_arguments(example["code"]))
                assert status == 0, printed.getvalue()
        yield example, _as_shown(printed.getvalue(), example["shown"] or "")


def is_close(printed, shown):
    """Tell whether the words are equal and the numbers are within the tolerance.

    Spacing, the lengths of bars and rules, and version numbers are not compared.
    """
    (words, numbers), (shown_words, shown_numbers) = _split(printed), _split(shown)
    return words == shown_words and all(
        abs(a - b) <= max(ABSOLUTE_TOLERANCE, RELATIVE_TOLERANCE * abs(b))
        for a, b in zip(numbers, shown_numbers, strict=True)
    )


def rewrite(page):
    """Replace a page's shown output, and the pictures that its examples draw."""
    text, start = page.read_text(encoding="utf-8"), Path.cwd()
    with TemporaryDirectory() as folder:
        os.chdir(folder)
        try:
            results = list(run_examples(text))
        finally:
            os.chdir(start)
        for picture in re.findall(r"!\[[^]]*\]\(([^)]*)\)", text):
            if (drawn := Path(folder, Path(picture).name)).exists():
                _shrink(drawn, page.parent / picture)
    for example, printed in reversed(results):
        block = f"\n```text\n{printed}```\n" if printed else ""
        end = example.end("code") + len("```\n")
        text = text[:end] + block + text[example.end() :]
    page.write_text(text, encoding="utf-8")


def _as_shown(printed, shown):
    text = "".join(f"{line.rstrip()}\n" for line in printed.rstrip().splitlines())
    if not shown.startswith("...\n"):
        return text
    return "...\n" + "\n\n".join(text.split("\n\n")[-shown.count("\n\n") - 1 :])


def _shrink(source, target):
    from PIL import Image  # It comes with matplotlib.

    with Image.open(source) as picture:
        picture.thumbnail((1800, 1800))
        picture.convert("RGB").quantize(64).save(target, optimize=True)


def _arguments(command):
    """Split a command and expand its stars as a shell would. Keep it on one core."""
    words = [
        str(match)
        for word in shlex.split(command.replace("\\\n", ""))[1:]
        for match in (sorted(Path().glob(word)) if "*" in word else [word])
    ]
    return words if words[0] == "export" else [*words, "--jobs", "1"]


def _split(text):
    text = _BAR.sub("#", _VERSION.sub("VERSION", text))
    numbers = [
        float(found.rstrip("%").replace(",", "")) / (100 if "%" in found else 1)
        for found in _NUMBER.findall(text)
    ]
    return _NUMBER.sub(" 0 ", text).split(), numbers


if __name__ == "__main__":
    for page in [Path(name).resolve() for name in sys.argv[1:]] or PAGES:
        rewrite(page)
