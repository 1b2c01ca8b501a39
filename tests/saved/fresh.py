"""Loading a saved model as the first act of a process."""

import pickle
import sys
import warnings
from pathlib import Path

import joblib
import numpy as np
from numpy.testing import assert_allclose, assert_array_equal


class AnyNumPy(pickle.Unpickler):
    """Reads NumPy 2's arrays under NumPy 1 too."""

    def find_class(self, module, name):
        if np.__version__.startswith("1."):
            module = module.replace("numpy._core", "numpy.core")
        return super().find_class(module, name)


def load(library, file):
    if library in ("pickle", "pkl"):
        with file.open("rb") as stream:
            return AnyNumPy(stream).load()
    if library == "joblib":
        return joblib.load(file, mmap_mode="r")
    if library == "eus":
        from imblearn_eus import load_model

        return load_model(file)
    import skops.io

    return skops.io.load(file, trusted=skops.io.get_untrusted_types(file=file))


def load_and_check(path):
    """Check a model's answers against those in its pickle, and print its name."""
    assert "imblearn_eus" not in sys.modules
    warnings.simplefilter("error")
    file = Path(path)
    model = load(file.suffix[1:], file)
    model = model[0] if isinstance(model, tuple) else model
    _, rows, expected = load("pickle", file.with_suffix(".pkl"))

    from tests.saved.models import answers

    found = answers(model, rows)
    for name, value in expected.items():
        if value.dtype.kind == "f":  # processors differ in the last digits of exp
            assert_allclose(found[name], value, atol=1e-4, err_msg=name)
        else:
            assert_array_equal(found[name], value, err_msg=name)
    print(file.name, flush=True)
