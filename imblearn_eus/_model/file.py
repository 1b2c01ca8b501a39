"""The model file: a zip of JSON and arrays. ``docs/format.md`` describes it."""

import json
import platform
import zipfile
import zlib
from collections.abc import Iterable
from contextlib import suppress
from importlib.metadata import PackageNotFoundError, version
from io import BytesIO
from pathlib import Path
from tokenize import TokenError
from typing import Any

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from imblearn_eus import __version__
from imblearn_eus._base.aliases import Estimator
from imblearn_eus._base.atomic_writes import FilePath, replacing
from imblearn_eus._base.checks import require
from imblearn_eus._base.records import hash_array
from imblearn_eus._base.saved import (
    FORMAT_VERSION,
    EstimatorPacker,
    SavedEstimator,
    check_format,
)
from imblearn_eus._model.foreign import (
    UntrustedError,
    dump_objects,
    load_objects,
)
from imblearn_eus._model.old_formats import read_note

_DESCRIPTION, _OBJECTS = "model.json", "objects.skops"
_PACKAGES = "scikit-learn", "imbalanced-learn", "numpy", "scipy", "lightgbm", "skops"
# A larger model is not compressed, so a small file can never fill the memory.
_MOST_UNPACKED = 2**28
_DAMAGED = zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError, OSError
_MALFORMED = (
    *(ArithmeticError, AttributeError, LookupError, MemoryError, RuntimeError),
    *(SyntaxError, TokenError, TypeError, ValueError),
)
_ADVICE = "load it with pickle or joblib and pass it to save_model"


def save_model(model: Estimator, path: FilePath) -> None:
    """Save a fitted model in a file that can be loaded without running code from it.

    The file is a zip of JSON and arrays, and is written whole or not at all. Objects of
    your own, such as a pipeline or a member, are stored by skops, which the ``auto``
    extra installs. If they would not come back as they are, nothing is written.

    The file of an SVM estimator holds its support vectors, which are training rows.
    ``EUSClassifier`` adds the numbers of each member's rows, and ``EUSClassifierCV``
    quantiles and held-out scores. ``docs/saving.md`` covers ``AutoEUSClassifier``.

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
    packer = EstimatorPacker()
    node, entries = packer.pack(model), {}
    for name, array in packer.arrays.items():
        np.save(buffer := BytesIO(), np.asarray(array, order="C"), allow_pickle=False)
        entries[f"arrays/{name}.npy"] = buffer.getvalue()
    if packer.objects:
        entries[_OBJECTS] = dump_objects(packer.objects)
    try:
        packer.unpack(node)
    except _MALFORMED as error:
        raise ValueError(f"The model could not be loaded again: {error}.") from error
    description = {
        "format": FORMAT_VERSION,
        "saved_with": _versions(),
        "fingerprint": getattr(model, "fingerprint_", None),
        "model": node,
    }
    entries = {_DESCRIPTION: json.dumps(description).encode(), **entries}
    small = sum(map(len, entries.values())) <= _MOST_UNPACKED
    method = zipfile.ZIP_DEFLATED if small else zipfile.ZIP_STORED
    with replacing(path) as draft, zipfile.ZipFile(draft, "w") as archive:
        for name, content in entries.items():
            archive.writestr(name, content, method, compresslevel=1)


def load_model(path: FilePath, *, trusted: Iterable[str | type] = ()) -> Estimator:
    """Load a model that ``save_model`` or ``imblearn-eus fit`` wrote.

    No code from the file is run, and its arrays are checked. Objects that are no plain
    data need skops. They may be of the types of this package, the estimators, splitters
    and scorers of scikit-learn, and the samplers of imbalanced-learn. The arrays inside
    those are not checked, so a forged file could crash the process through them.
    Saving a file from before format 3 again frees it of its scikit-learn version.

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
    path, names = Path(path).expanduser(), list(map(_type_name, trusted))
    entries = _read_entries(path)
    description = _read_description(path, entries)
    packer = EstimatorPacker()
    if description["format"] < FORMAT_VERSION:
        return _read_objects(path, path.read_bytes(), names, description)
    if _OBJECTS in entries:
        packer.objects = _read_objects(path, entries[_OBJECTS], names, description)
    try:
        return _build_model(description["model"], entries, packer)
    except _MALFORMED as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else error
        raise ValueError(
            f"{path} is no valid model: {cause}. Copy it again. If a later "
            "imblearn-eus saved it, upgrade."
        ) from error


def _read_entries(path: Path) -> dict[str, bytes]:
    """Return the parts of a zip, or say what the file is instead."""
    with path.open("rb") as file:
        start = file.read(2)
    if start.startswith(b"\x80"):
        raise ValueError(
            f"{path} is a pickle, which could run code, so it is not loaded. If you "
            f"trust it, {_ADVICE}."
        )
    if start != b"PK":
        raise _foreign(path) if start else ValueError(f"{path} is empty.")
    try:
        with zipfile.ZipFile(path) as archive:
            if (note := read_note(archive)) is not None:
                return {_DESCRIPTION: note}
            _check_size(path, archive, path.stat().st_size)
            return {name: _read_entry(archive, name) for name in archive.namelist()}
    except (*_DAMAGED, RuntimeError, UnicodeError) as error:
        raise ValueError(f"{path} is cut short or damaged. Copy it again.") from error


def _read_entry(archive: zipfile.ZipFile, name: str) -> bytes:
    """Read no more than the entry declares, whatever its stream would give."""
    entry = archive.getinfo(name)
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        raise zipfile.BadZipFile(name)
    with archive.open(entry) as stream:
        return stream.read(entry.file_size + 1)


def _read_description(path: Path, entries: dict[str, bytes]) -> dict[str, Any]:
    try:
        description: dict[str, Any] = json.loads(entries[_DESCRIPTION])
        description["format"] = int(description["format"])
        release = description["saved_with"]["imblearn-eus"]
    except _MALFORMED as error:
        raise _foreign(path) from error
    check_format(description["format"], f"{path}, from imblearn-eus {release},")
    return description


def _read_objects(
    path: Path, content: bytes, trusted: list[str], description: dict[str, Any]
) -> Any:
    require("auto", "skops.io")
    try:
        if description["format"] == FORMAT_VERSION:
            _check_size(path, zipfile.ZipFile(BytesIO(content)), len(content))
        return load_objects(content, trusted)
    except UntrustedError as error:
        raise ValueError(f"{path} {error}") from None
    except (*_DAMAGED, *_MALFORMED, ImportError) as error:
        versions = ", ".join(f"{k} {v}" for k, v in description["saved_with"].items())
        raise ValueError(
            f"{path} cannot be loaded ({type(error).__name__}: {error}). It was saved "
            f"with {versions}. Install those versions, or fit the model again."
        ) from error


def _build_model(node: Any, entries: dict[str, bytes], packer: EstimatorPacker) -> Any:
    for name, content in entries.items():
        if name.endswith(".npy"):
            array = np.lib.format.read_array(BytesIO(content), allow_pickle=False)
            packer.arrays[Path(name).stem] = array
    model = packer.unpack(node)
    for name, array in packer.arrays.items():
        if hash_array(array) != name:
            raise ValueError(f"the array {name} has been changed")
    if not isinstance(model, BaseEstimator):
        raise TypeError("it holds no estimator")
    check_is_fitted(model)
    if isinstance(model, SavedEstimator) and not packer.objects:
        model._try_out()
    return model


def _check_size(path: Path, archive: zipfile.ZipFile, n_bytes: int) -> None:
    unpacked = sum(entry.file_size for entry in archive.infolist())
    if unpacked > max(_MOST_UNPACKED, n_bytes):
        raise ValueError(
            f"{path} would unpack to {unpacked / 2**20:,.0f} MB. A compressed model "
            f"file holds at most {_MOST_UNPACKED // 2**20} MB."
        )


def _foreign(path: Path) -> ValueError:
    return ValueError(
        f"{path} is not a model file of imblearn-eus. If it is a pickle that you "
        f"trust, {_ADVICE}."
    )


def _type_name(item: Any) -> str:
    return item if isinstance(item, str) else f"{item.__module__}.{item.__name__}"


def _versions() -> dict[str, str]:
    versions = {"imblearn-eus": __version__, "python": platform.python_version()}
    for package in _PACKAGES:
        with suppress(PackageNotFoundError):
            versions[package] = version(package)
    return versions
