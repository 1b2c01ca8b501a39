"""LIBSVM's sparse format: a label, then ``index:value`` for what is not zero."""

import re
from io import BytesIO
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.datasets import load_svmlight_file

from imblearn_eus._io import limits
from imblearn_eus._io.options import ReadOptions
from imblearn_eus._io.source import FrameSource, Source
from imblearn_eus._io.text import open_text

LABEL = "label"
_START = re.compile(r"\s*[-+]?[\d.]+(,[\d,]+)?\s+(qid|\d+):[-+\d.e]+(\s|$)", re.I)


def is_libsvm(head: list[str]) -> bool:
    """Tell whether most lines with more than a label start as LIBSVM's do."""
    lines = [line for line in head if len(line.split("#")[0].split(maxsplit=1)) > 1]
    matches = [line for line in lines if _START.match(line)]
    # Two columns under a header may be a number and a time of day.
    return len(matches) > 0.9 * len(lines) and (
        matches[0] == lines[0] or any(line.count(":") > 1 for line in matches)
    )


def open_libsvm(path: Path, options: ReadOptions) -> Source:
    """Read the file. Column j of the matrix holds index j, whichever is the first."""
    limits.check_bytes(path, limits.MAX_BYTES)
    lines, content = [], BytesIO()
    with open_text(path, options.encoding) as file:
        for line, text in enumerate(file, 1):
            row = text.removeprefix("\ufeff").split("#")[0].strip()
            if row and line > options.skip_rows and line not in options.drop_lines:
                lines.append(line)
                content.write(f"{row}\n".encode())
    content.seek(0)
    try:
        matrix, labels = load_svmlight_file(content, zero_based=True)
    except (ValueError, OverflowError) as error:
        # The loader stops reading at the end of the line that it cannot parse.
        line = lines[content.getvalue().count(b"\n", 0, content.tell()) - 1]
        raise ValueError(
            f"Line {line} is not valid LIBSVM ({error}). Correct it, or pass "
            f"`drop_lines=[{line}]`."
        ) from error
    limits.check_columns(matrix.shape[1], limits.MAX_SPARSE_COLUMNS)
    if max(matrix.nnz, len(lines)) <= np.iinfo(np.int32).max:  # as SVC requires
        matrix.indices = matrix.indices.astype(np.int32)
        matrix.indptr = matrix.indptr.astype(np.int32)
    return FrameSource(
        names=[LABEL],
        n_rows=len(lines),
        options=options,
        target=LABEL,
        matrix=matrix,
        frame=pd.DataFrame({LABEL: labels}, pd.Index(lines, name="line")),
    )
