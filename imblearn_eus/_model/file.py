"""The model file: skops' format, plus a note of the format number and the versions."""

import json
import platform
import zipfile
import zlib
from collections.abc import Iterable
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path
from typing import Any

from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from imblearn_eus import __version__
from imblearn_eus._base.aliases import Estimator
from imblearn_eus._base.atomic_writes import FilePath, replacing
from imblearn_eus._base.checks import require
from imblearn_eus._base.saved import FORMAT_VERSION
from imblearn_eus._model.foreign import trusted_types

_NOTE = "imblearn-eus.json"
_PACKAGES = "scikit-learn", "imbalanced-learn", "numpy", "scipy", "lightgbm", "skops"
_DAMAGED = zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError


def save_model(model: Estimator, path: FilePath) -> None:
    """Save a fitted model in a file that can be loaded without running code from it.

    The file is written whole or not at all. It is in the format of ``skops.io``, and
    records the versions that wrote it. This function needs the ``auto`` extra.

    The file holds training data: the rows that became support vectors, about 200
    rows for ``explain``, each row's held-out score and class, and the categories and
    common words of its columns. Guard it as you guard the table.

    Parameters
    ----------
    model : estimator
        A fitted estimator of this package, or a pipeline that ends in one.
    path : str or path-like
        Where to save it, by custom with the suffix ``.eus``.

    See Also
    --------
    load_model : Load such a file.

    Examples
    --------
    >>> from pathlib import Path
    >>> from tempfile import TemporaryDirectory
    >>> from imblearn_eus import EUSClassifier, datasets, save_model
    >>> X, y = datasets.make_checkerboard(20, 3, random_state=0)
    >>> with TemporaryDirectory() as folder:
    ...     save_model(EUSClassifier().fit(X, y), Path(folder, "board.eus"))
    ...     [file.name for file in Path(folder).iterdir()]
    ['board.eus']
    """
    if not isinstance(model, BaseEstimator):
        raise TypeError(
            f"model must be a fitted estimator; got {type(model).__name__}."
        )
    check_is_fitted(model)
    require("auto", "skops.io")
    import skops.io

    note = {"format": FORMAT_VERSION, "versions": _versions()}
    with replacing(path) as draft:
        skops.io.dump(model, draft, compression=zipfile.ZIP_DEFLATED, compresslevel=1)
        for name in skops.io.get_untrusted_types(file=draft):
            if "<" in name:  # as in <lambda>
                raise ValueError(
                    f"The model holds {name}, which could not be loaded again. Use a "
                    "function or class that is defined by name in a module."
                )
        with zipfile.ZipFile(draft, "a") as archive:
            archive.writestr(_NOTE, json.dumps(note, indent=2))


def load_model(path: FilePath, *, trusted: Iterable[str | type] = ()) -> Estimator:
    """Load a model that ``save_model`` or ``imblearn-eus fit`` wrote.

    No code from the file is run. It may name only the types of this package, the
    estimators and splitters of scikit-learn, the samplers of imbalanced-learn, and
    plain data. This function needs the ``auto`` extra.

    Parameters
    ----------
    path : str or path-like
        The file.
    trusted : list of types or str, default=()
        Further types and functions that the file may name, such as a transformer of
        your own. Their code does run, so list only what you know.

    Returns
    -------
    estimator
        The fitted model.

    Raises
    ------
    ValueError
        If the file is damaged, is no such model, comes from a newer format, or names
        a type that is not trusted.

    Examples
    --------
    >>> from pathlib import Path
    >>> from tempfile import TemporaryDirectory
    >>> from imblearn_eus import EUSClassifier, datasets, load_model, save_model
    >>> X, y = datasets.make_checkerboard(20, 3, random_state=0)
    >>> with TemporaryDirectory() as folder:
    ...     save_model(EUSClassifier(n_estimators=3).fit(X, y), Path(folder, "a.eus"))
    ...     load_model(Path(folder, "a.eus"))
    EUSClassifier(n_estimators=3)
    """
    if isinstance(trusted, str) or not isinstance(trusted, Iterable):
        raise TypeError(f"trusted must be a list of types or names; got {trusted!r}.")
    path = Path(path).expanduser()
    note = _read_note(path)
    require("auto", "skops.io")
    import skops.io
    from skops.io.exceptions import UntrustedTypesFoundException

    known = [*trusted_types(), *map(_type_name, trusted)]
    try:
        return skops.io.load(path, trusted=known)
    except UntrustedTypesFoundException:
        names = [n for n in skops.io.get_untrusted_types(file=path) if n not in known]
        raise ValueError(
            f"{path} names types that are not trusted: {', '.join(names)}. If you "
            f"trust the file and these types, pass trusted={names} to load_model."
        ) from None
    except _DAMAGED as error:
        raise ValueError(f"{path} is damaged: {error}. Copy it again.") from error
    except (AttributeError, ImportError, LookupError, TypeError) as error:
        versions = ", ".join(map(" ".join, note["versions"].items()))
        raise ValueError(
            f"{path} cannot be loaded ({type(error).__name__}: {error}). It was saved "
            f"with {versions}. Install those versions, or fit the model again."
        ) from error


def _read_note(path: Path) -> dict[str, Any]:
    """Return the file's note, or say what the file is instead of a model."""
    with path.open("rb") as file:
        start = file.read(2)
    advice = "load it with pickle or joblib and pass it to save_model"
    foreign = (
        f"{path} is not a model file of imblearn-eus. If it is a pickle that you "
        f"trust, {advice}."
    )
    if start.startswith(b"\x80"):
        raise ValueError(
            f"{path} is a pickle, which could run code, so it is not loaded. If you "
            f"trust it, {advice}."
        )
    if start != b"PK":
        raise ValueError(foreign if start else f"{path} is empty.")
    try:
        with zipfile.ZipFile(path) as archive:
            note: dict[str, Any] = json.loads(archive.read(_NOTE))
        number, release = int(note["format"]), note["versions"]["imblearn-eus"]
    except (*_DAMAGED, OSError) as error:
        raise ValueError(f"{path} is cut short or damaged. Copy it again.") from error
    except (KeyError, TypeError, ValueError) as error:
        raise ValueError(foreign) from error
    if number > FORMAT_VERSION:
        raise ValueError(
            f"{path} was saved in format {number} by imblearn-eus {release}, and this "
            f"release reads formats up to {FORMAT_VERSION}. Upgrade imblearn-eus."
        )
    return note


def _type_name(item: Any) -> str:
    return item if isinstance(item, str) else f"{item.__module__}.{item.__name__}"


def _versions() -> dict[str, str]:
    versions = {"imblearn-eus": __version__, "python": platform.python_version()}
    for package in _PACKAGES:
        with suppress(PackageNotFoundError):
            versions[package] = version(package)
    return versions
