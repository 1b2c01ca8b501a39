"""Fitting an encoder on one column, named x, beside a constant."""

import pytest

from imblearn_eus import TableEncoder

pd = pytest.importorskip("pandas")


def frame(values, name="x"):
    return pd.DataFrame({name: values, "other": 1})


def fit(values, name="x", **parameters):
    encoder = TableEncoder(**parameters).set_output(transform="pandas")
    return encoder.fit(frame(values, name))


def encode(values, new=None, **parameters):
    """Return the outputs of x."""
    out = fit(values, **parameters).transform(frame(values if new is None else new))
    return out.drop(columns="other")


def parse(values, new=None, **parameters):
    """Return the numbers or the times that x is read as."""
    encoder = fit(values, **parameters)
    return encoder._parse(frame(values if new is None else new)).columns[0].take()
