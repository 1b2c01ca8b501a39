"""Reading a table from a file, generated customers, and Kang and Cho's problems."""

from collections.abc import Iterable
from numbers import Real

import numpy as np

from imblearn_eus._base.aliases import Array, Floats, Seed, Table
from imblearn_eus._base.atomic_writes import FilePath
from imblearn_eus._base.checks import check_count, require
from imblearn_eus._base.seeds import make_generator
from imblearn_eus._io.options import ReadOptions

__all__ = ["make_checkerboard", "make_customers", "make_spiral", "read_table"]


def read_table(
    path: FilePath,
    target: str | int | None = None,
    *,
    drop: Iterable[str | int] = (),
    categorical: Iterable[str | int] = (),
    header: bool | None = None,
    sheet: str | None = None,
    separator: str | None = None,
    decimal: str | None = None,
    thousands: str | None = None,
    date_format: str | None = None,
    encoding: str = "utf-8-sig",
    missing: Iterable[str | float] = (),
    skip_rows: int = 0,
    drop_lines: Iterable[int] = (),
    drop_unlabelled: bool = False,
) -> tuple[Table, Table]:
    r"""Read features and labels from a file, as the commands do.

    The formats are CSV and its kin, KEEL, ARFF and LIBSVM, which may all be
    compressed, and Parquet and Excel (.xlsx). Types that a format declares are kept.
    In a text file, a column of plain numbers becomes numbers, and any other stays
    text, codes such as "007" included. Empty rows, and titles above the header, are
    passed over. This function needs the ``files`` extra.

    Parameters
    ----------
    path : str or path-like
        The file.
    target : str or int, default=None
        The name of the column of labels. KEEL, ARFF and LIBSVM files name their own.
    drop : list of str, default=()
        Columns to leave out.
    categorical : list of str, default=()
        Columns to read as categories, exactly as they are written. Name the target
        here if "NA" is one of its labels.
    header : bool, default=None
        Whether the first row names the columns. If False they are named "1" to "n".
        None is like True, but refuses a first row that looks like data.
    sheet : str, default=None
        The sheet of an Excel file. None means the one that has the target.
    separator : str, default=None
        The character between cells, where " " stands for any run of spaces and tabs.
        None means the one that the first lines show.
    decimal, thousands : str, default=None
        The marks in numbers. None means those that the numbers show. A column with
        two readings, such as 950, 1.679 and 12.400, is then an error.
    date_format : str, default=None
        Such as "%d/%m/%Y". Columns in this format become dates. Without it they stay
        text, which the estimators read as dates if they have only one reading.
    encoding : str, default="utf-8-sig"
        The encoding of a text file.
    missing : list of str, default=()
        More marks of a missing cell. Empty cells are missing, and among numbers so
        are NA, N/A, #N/A, NaN, NULL and ?.
    skip_rows : int, default=0
        The number of lines above the header, where that is not plain.
    drop_lines : list of int, default=()
        The numbers of lines that are not data, such as units or totals.
    drop_unlabelled : bool, default=False
        Whether to leave out rows that have no label. Otherwise they are an error.

    Returns
    -------
    X : pandas.DataFrame or sparse matrix of shape (n_samples, n_features)
        The features. They are sparse for LIBSVM.
    y : pandas.Series of shape (n_samples,) or None
        The labels, as integers if they all are. None if there is no target.

    Raises
    ------
    ValueError
        If the file cannot be read, has more than one reading, or is past the limits:
        100,000 columns, 10**9 cells, and 10 GB (500 MB for ARFF, KEEL and Excel).
        One error lists all of the file's faults.

    Examples
    --------
    >>> from pathlib import Path
    >>> from tempfile import TemporaryDirectory
    >>> with TemporaryDirectory() as folder:
    ...     file = Path(folder, "customers.csv")
    ...     _ = file.write_text("plan;spend;churn\nbasic;12,5;no\nplus;40;yes\n")
    ...     X, y = read_table(file, target="churn")
    >>> X
        plan  spend
    0  basic   12.5
    1   plus   40.0
    >>> y.tolist()
    ['no', 'yes']
    """
    require("files", "pandas", "pyarrow")
    from imblearn_eus._io.formats import open_table
    from imblearn_eus._io.table import convert, read_whole

    options = ReadOptions(
        target=None if target is None else str(target),
        drop=[str(name) for name in _as_list(drop)],
        categorical=[str(name) for name in _as_list(categorical)],
        header=header,
        sheet=sheet,
        separator=separator,
        decimal=decimal,
        thousands=thousands,
        date_format=date_format,
        encoding=encoding,
        missing=[str(mark) for mark in _as_list(missing)],
        skip_rows=check_count("skip_rows", skip_rows, least=0),
        drop_lines=[check_count("drop_lines", line) for line in _as_list(drop_lines)],
        drop_unlabelled=drop_unlabelled,
    )
    if header is not None and not isinstance(header, bool):
        raise ValueError(
            f"`header` must be True, False or None; got {header!r}. For lines above "
            "the header, use `skip_rows`."
        )
    with open_table(path, options, whole=True) as source:
        X, y = read_whole(source)
        if source.matrix is None:
            X = convert(X, source).reset_index(drop=True)
    return X, None if y is None else y.reset_index(drop=True)


def _as_list(values: object) -> list[object]:
    """Take a single name or number for a list of one."""
    many = isinstance(values, Iterable) and not isinstance(values, str)
    return list(values) if many else [values]  # type: ignore[call-overload]


def make_customers(
    n_samples: int = 5000, *, random_state: Seed = None
) -> tuple[Table, Table]:
    """Generate 300 days of bills, a few of which the customer fails to pay.

    The risk is higher with a monthly contract, more complaints and fewer logins, and
    each customer has a lasting risk of their own. ``spend`` has no effect. This
    function needs pandas.

    Parameters
    ----------
    n_samples : int, default=5000
        The number of bills. A customer has five or six on average.
    random_state : int, RandomState or None, default=None
        The seed. None takes fresh entropy.

    Returns
    -------
    X : pandas.DataFrame of shape (n_samples, 6)
        ``customer``, ``billed``, ``contract``, ``complaints``, ``logins`` and
        ``spend``, in the order of the dates. Some ``logins`` are missing.
    y : pandas.Series of shape (n_samples,)
        ``missed``, which is "yes" for about one bill in fifteen, and else "no".

    Examples
    --------
    >>> from imblearn_eus.datasets import make_customers
    >>> X, y = make_customers(1000, random_state=0)
    >>> X.shape, y.name
    ((1000, 6), 'missed')
    """
    require("files", "pandas")
    import pandas as pd

    n, rng = check_count("n_samples", n_samples), make_generator(random_state)
    n_customers = n * 2 // 11 + 1
    who, day = rng.randint(n_customers, size=n), np.sort(rng.randint(300, size=n))
    contracts = rng.choice(["monthly", "one year", "two years"], n_customers)
    X = pd.DataFrame(
        {
            "customer": [f"C{number:03}" for number in who],
            "billed": np.datetime64("2024-01-01") + day,
            "contract": contracts[who],
            "complaints": rng.poisson(0.6, n),
            "logins": np.where(rng.uniform(size=n) < 0.05, np.nan, rng.poisson(12, n)),
            "spend": rng.lognormal(6, 0.7, n).round(),
        }
    )
    risk = 2 * X["contract"].eq("monthly") + 1.3 * X["complaints"]
    risk += 1.8 * rng.normal(size=n_customers)[who] - 0.3 * X["logins"].fillna(12)
    missed = np.where(risk + rng.logistic(size=n) > 2.5, "yes", "no")
    return X, pd.Series(missed, name="missed")


def make_checkerboard(
    n_minority: int = 80,
    ratio: float = 10,
    *,
    noise: float = 0.0,
    random_state: Seed = None,
) -> tuple[Floats, Array]:
    """Draw two classes uniformly from the two colours of a 4 x 4 board.

    The board runs from 0 to 4 on both axes. The minority has the squares where
    ``floor(x1) + floor(x2)`` is odd.

    Parameters
    ----------
    n_minority : int, default=80
        The number of minority rows. The paper's set A has 320, and its set B 80.
    ratio : float, default=10
        Majority rows per minority row; at least 1.
    noise : float, default=0.0
        The standard deviation of Gaussian noise added to both features.
    random_state : int, RandomState or None, default=None
        The seed. None takes fresh entropy.

    Returns
    -------
    X : ndarray of shape (n_samples, 2)
        The points, shuffled.
    y : ndarray of shape (n_samples,)
        1 for the minority and 0 for the majority.

    Examples
    --------
    >>> from imblearn_eus.datasets import make_checkerboard
    >>> X, y = make_checkerboard(80, ratio=5, random_state=0)
    >>> X.shape, int(y.sum())
    ((480, 2), 80)
    """
    rng = make_generator(random_state)
    y = _shuffled_labels(n_minority, ratio, rng)
    row = rng.randint(4, size=len(y))
    column = 2 * rng.randint(2, size=len(y)) + (row + y) % 2
    X = np.column_stack([column, row]) + rng.uniform(size=(len(y), 2))
    return _blurred(X, noise, rng), y


def make_spiral(
    n_minority: int = 80,
    ratio: float = 10,
    *,
    noise: float = 0.06,
    random_state: Seed = None,
) -> tuple[Floats, Array]:
    """Draw two classes along two interleaved spiral arms.

    Each arm makes two turns out to radius 1, so neighbouring arms are 0.25 apart. At
    radius ``r`` the majority's arm is at the angle ``4 * pi * r``, and the minority's
    opposite it. The paper does not give the shape of its spiral.

    Parameters
    ----------
    n_minority : int, default=80
        The number of minority rows.
    ratio : float, default=10
        Majority rows per minority row; at least 1.
    noise : float, default=0.06
        The standard deviation of Gaussian noise added to both features.
    random_state : int, RandomState or None, default=None
        The seed. None takes fresh entropy.

    Returns
    -------
    X : ndarray of shape (n_samples, 2)
        The points, shuffled.
    y : ndarray of shape (n_samples,)
        1 for the minority and 0 for the majority.

    Examples
    --------
    >>> from imblearn_eus.datasets import make_spiral
    >>> X, y = make_spiral(80, ratio=30, random_state=0)
    >>> X.shape, int(y.sum())
    ((2480, 2), 80)
    """
    rng = make_generator(random_state)
    y = _shuffled_labels(n_minority, ratio, rng)
    radius = np.sqrt(rng.uniform(size=len(y)))  # spreads points evenly along an arm
    angle = 4 * np.pi * radius + np.pi * y
    X = np.column_stack([radius * np.cos(angle), radius * np.sin(angle)])
    return _blurred(X, noise, rng), y


def _shuffled_labels(
    n_minority: int, ratio: float, rng: np.random.RandomState
) -> Array:
    check_count("n_minority", n_minority)
    _check_at_least("ratio", ratio, 1)
    return rng.permutation(np.repeat([0, 1], [round(ratio * n_minority), n_minority]))


def _blurred(X: Floats, noise: float, rng: np.random.RandomState) -> Floats:
    _check_at_least("noise", noise, 0)
    return X + rng.normal(scale=noise, size=X.shape)


def _check_at_least(name: str, value: object, least: int) -> None:
    if not isinstance(value, Real) or not least <= float(value) < np.inf:
        raise ValueError(f"{name} must be a number of at least {least}; got {value!r}.")
