"""The encoder's outputs, and that they do not depend on how the rows arrive."""

import io
import pickle
import re
from ast import literal_eval

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.utils import estimator_checks

from imblearn_eus import TableEncoder
from imblearn_eus.exceptions import CellWarning
from tests.samples import run_python

pd = pytest.importorskip("pandas")


def encode(columns, new=None, **parameters):
    encoder = TableEncoder(**parameters).set_output(transform="pandas")
    return encoder.fit(pd.DataFrame(columns)).transform(pd.DataFrame(new or columns))


def through_csv(frame, **options):
    text = io.StringIO(frame.to_csv(index=False))
    return pd.read_csv(text, **options)


@pytest.mark.parametrize(
    ("estimator", "check"),
    # Not parametrize_with_checks: scikit-learn 1.7's warns under pytest 9.
    [
        *estimator_checks.estimator_checks_generator(TableEncoder()),
        *estimator_checks.estimator_checks_generator(TableEncoder(standardize=True)),
    ],
)
def test_estimator_checks(estimator, check):
    check(estimator)


@pytest.mark.parametrize(
    "check",
    [
        estimator_checks.check_transformer_get_feature_names_out,
        estimator_checks.check_transformer_get_feature_names_out_pandas,
        estimator_checks.check_get_feature_names_out_error,
        estimator_checks.check_set_output_transform_pandas,
    ],
)
@pytest.mark.filterwarnings("ignore:X .* feature names")
def test_checks_of_feature_names(check):
    check("TableEncoder", TableEncoder())


def test_an_array_of_numbers_needs_no_pandas():
    code = """
import sys
sys.modules["pandas"] = None
from imblearn_eus import TableEncoder
print(TableEncoder().fit_transform([[1.0], [float("nan")], [3.0]]).tolist())
"""
    assert run_python(code).strip() == "[[1.0, 0.0], [2.0, 1.0], [3.0, 0.0]]"


def test_a_cell_that_is_first_missing_later_takes_the_median():
    out = encode({"x": [1, 2, 9]}, {"x": [None, 4]})
    assert out.to_dict("list") == {"x": [2, 4]}


def test_standardizing_leaves_the_flags_alone():
    out = encode({"x": [1, None, 9, 2], "plan": list("aaab")}, standardize=True)
    filled = np.array([1, 2, 9, 2])
    assert_allclose(out.pop("x"), (filled - filled.mean()) / filled.std())
    assert out.to_dict("list") == {"x_missing": [0, 1, 0, 0], "plan_b": [0, 0, 0, 1]}


def test_a_date_gives_its_trend_and_cycles():
    dates = pd.date_range("1969-11-20", periods=90, freq="31h")
    out = encode({"d": dates})
    parts = {"hour": dates.hour, "weekday": dates.day_of_week, "month": dates.month}
    for part, period in ("hour", 24), ("weekday", 7), ("month", 12):
        assert_array_equal(out[f"d_{part}"], parts[part])
        angle = 2 * np.pi * parts[part] / period
        assert_allclose(out[f"d_{part}_sin"], np.sin(angle), atol=1e-12)
        assert_allclose(out[f"d_{part}_cos"], np.cos(angle), atol=1e-12)
    assert_array_equal(out["d_day"], dates.day)
    assert_allclose(out["d_trend"], dates.year + dates.day_of_year / 365, atol=0.005)
    later = encode({"d": dates}, {"d": ["2030-01-01"]})
    assert later["d_trend"][0] == out["d_trend"].max()
    assert "d_hour" not in encode({"d": dates.normalize()})


def test_two_dates_give_the_days_between_them():
    out = encode({"a": ["2024-01-01", "2024-03-01"], "b": ["2024-01-11", "2024-02-28"]})
    assert out["b_days_since_a"].tolist() == [10, -2]


def test_every_output_has_its_own_name_and_a_source(table):
    encoder = TableEncoder().fit(table.assign(plan_Plus=0.5))
    sources = encoder.feature_sources_
    assert len(sources) == encoder.transform(table.assign(plan_Plus=0.5)).shape[1]
    assert (sources["plan_Plus"], sources["plan_Plus_"]) == ("plan", "plan_Plus")
    for name in "amount", "plan", "shop", "note":
        changed = table.assign(plan_Plus=0.5, **{name: table[name].to_numpy()[::-1]})
        before, after = map(encoder._parse, (table.assign(plan_Plus=0.5), changed))
        moved = (before.dense() != after.dense()).any(axis=0)
        assert set(np.array(list(sources.values()))[moved]) == {name}
        moved = (before.sparse() != after.sparse()).indices
        assert set(encoder._encoding.sparse_sources[moved]) <= {list(table).index(name)}


FORMS = {
    "parsed by pandas": through_csv,
    "raw text": lambda X: through_csv(X, dtype=str, keep_default_na=False),
    "objects": lambda X: X.astype(object),
    "nullable": lambda X: X.convert_dtypes(),
    "categories": lambda X: X.astype("category"),
    "array": lambda X: X.to_numpy(),
    "lists": lambda X: X.to_numpy().tolist(),
    "reordered, with another column": lambda X: X.iloc[:, ::-1].assign(new=[[1]] * 240),
    "names in capitals": lambda X: X.rename(columns=str.upper),
    "in UTC": lambda X: X.assign(end=X["end"].dt.tz_localize("UTC")),
}


@pytest.mark.parametrize("change", FORMS.values(), ids=FORMS)
@pytest.mark.filterwarnings("ignore:X does not have valid feature names")
def test_every_form_of_the_rows_gives_the_same_bits(table, change):
    encoder = TableEncoder()
    assert_array_equal(encoder.fit_transform(table), encoder.transform(change(table)))


def test_fitting_on_raw_text_gives_the_same_bits(table):
    raw = FORMS["raw text"](table)
    assert_array_equal(*(TableEncoder().fit_transform(X) for X in (table, raw)))


@pytest.mark.parametrize("size", [1, 7])
def test_chunks_give_the_same_bits_and_no_warning(table, size):
    encoder = TableEncoder(standardize=True).fit(table)
    whole = encoder._parse(table)
    for first in range(0, 70, size):
        rows = slice(first, first + size)
        chunk = encoder._parse(through_csv(table[rows]))
        assert_array_equal(chunk.dense(), whole.dense()[rows])
        assert (chunk.sparse() != whole.sparse(rows)).nnz == 0


def test_any_rows_of_a_table_of_several_blocks():
    X = np.random.default_rng(0).normal(size=(2500, 500))
    parsed = TableEncoder()._fit_parse(X)
    assert len(parsed.blocks()) == 3
    for rows in slice(None), slice(5, 2400, 2), np.arange(2499, 0, -1), slice(0):
        assert_array_equal(parsed.dense(rows), X[rows])
        assert parsed.sparse(rows).shape == (len(X[rows]), 0)


def test_no_rows_give_no_outputs(table):
    encoder = TableEncoder().fit(table)
    assert encoder.transform(table[:0]).shape == (0, len(encoder.feature_sources_))


def test_a_missing_column_is_an_error_unless_it_was_dropped():
    X = pd.DataFrame({"id": np.arange(20), "a": 0.5, "b": 1.5})
    encoder = TableEncoder().fit(X)
    assert encoder.transform(X[["b", "a"]])[0].tolist() == [0.5, 1.5]
    with pytest.raises(ValueError, match=r"lacks the columns \['a'\]"):
        encoder.transform(X.drop(columns="a"))


@pytest.mark.parametrize("library", ["pickle", "skops.io"])
def test_the_schema_is_saved_as_plain_data(table, library):
    module = pytest.importorskip(library)
    encoder = TableEncoder(standardize=True)
    expected = encoder.fit_transform(table)
    saved, options = module.dumps(encoder), {}
    if module is not pickle:
        options["trusted"] = module.get_untrusted_types(data=saved)
        assert all(name.startswith("imblearn_eus.") for name in options["trusted"])
    assert_array_equal(module.loads(saved, **options).transform(table), expected)


def test_the_advice_for_several_columns_is_one_argument_that_works():
    X = pd.DataFrame(
        {"a": [*np.arange(29) / 4, "k.A."], "b": [*np.arange(29) / 2, "n.b."]}
    )
    with pytest.warns(CellWarning) as caught:
        TableEncoder().fit(X)
    [marks] = re.findall(r"`missing=(.*?)`", str(caught[0].message))
    assert marks == "['k.a.', 'n.b.']"
    TableEncoder(missing=literal_eval(marks)).fit(X)
