"""The same rows, in any form, get the same scores from a fitted model, or an error."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from imblearn_eus import AutoEUSClassifier, load_model, save_model
from imblearn_eus.datasets import read_table
from tests.cli.shipping import command, pd

pa = pytest.importorskip("pyarrow")
pl = pytest.importorskip("polars")
pytest.importorskip("openpyxl")

START = pd.Timestamp("2021-03-01")


def levels(*names):
    return lambda size: np.array(names, dtype=object)[(size * len(names)).astype(int)]


def written(pattern, scale):
    return lambda size: [pattern.format(value) for value in size * scale]


def times(size):
    return pd.Series(START + pd.to_timedelta((size * 9000).round(), unit="h"))


# Each makes a column that rises with a number from 0 to 1.
KINDS = {
    "float": lambda size: (size * 20 - 5).round(3),
    "integer": lambda size: pd.array((size * 3000).astype(int), "Int64"),
    "truth": lambda size: pd.array(size > 0.5, "boolean"),
    "category": levels("basic", "Für immer", 'a "b", c'),
    "marks": levels("?", "[50-75)", "[75-100)"),
    "protocol": levels("NAT", "TCP", "None", "NA"),
    "sheet errors": levels("#REF!", "low", "high"),
    "errors among numbers": levels("#DIV/0!", "0.5", "1.5", "4", "9"),
    "declared": lambda size: pd.Categorical(levels("1", "2.50", "x")(size)),
    "codes": levels("007", "012", "120"),
    "words": levels("none", "1", "2", "3", "5", "8", "some", "30+"),
    "money": written("${:,.2f}", 3000),
    "thousands": written("{:,.1f}", 3000),
    "comma": lambda size: [f"{value:.2f}".replace(".", ",") for value in size * 50],
    "per cent": written("{:.1f}%", 100),
    "day": lambda size: times(size).dt.normalize(),
    "day first": lambda size: times(size).dt.strftime("%d/%m/%Y"),
    "time": times,
    "zoned": lambda size: times(size).dt.tz_localize("UTC").dt.tz_convert("US/Eastern"),
    "duration": lambda size: pd.to_timedelta((size * 200_000).round(), unit="s"),
}
# A sheet has no zones, and pandas writes durations to it as fractions of a day.
LOST_IN_EXCEL = {"zoned", "duration"}


def make_table(kind, seed):
    rng = np.random.default_rng(seed)
    size, other = rng.random((2, 200))
    X = pd.DataFrame({"My Column": KINDS[kind](size), "other": other.round(4)})
    X["My Column"] = X["My Column"].mask(rng.random(200) < 0.08)
    return X, (size + other + rng.normal(0, 0.2, 200) > 1.4).astype(int)


def write(X, name):
    if name.endswith(".parquet"):
        X.to_parquet(name, index=False)
    elif name.endswith(".xlsx"):
        zoned = X.select_dtypes("datetimetz")
        clock = {name: column.dt.tz_localize(None) for name, column in zoned.items()}
        X.assign(**clock).to_excel(name, index=False)
    else:
        X.to_csv(name, index=False)


def by_command(name):
    run = command("predict model.eus --output out.parquet", name)
    if run.status:
        raise ValueError(run.err)
    return pd.read_parquet("out.parquet")["probability"]


def forms(model, X):
    """Yield the name of each form of the rows, and a function that scores it."""
    arrow = pa.Table.from_pandas(X, preserve_index=False)
    for name, table in {
        "pandas": X,
        "arrow": arrow,
        "polars": pl.from_arrow(arrow),
    }.items():
        yield name, lambda table=table: model.predict_proba(table)[:, 1]
    records = X.astype(object).where(X.notna(), None).to_dict("records")
    yield "dicts", lambda: [model.predict_proba(each)[0, 1] for each in records]
    for name in "new.csv", "new.xlsx", "new.parquet":
        write(X, name)
        yield name, lambda name=name: model.predict_proba(read_table(name)[0])[:, 1]
        yield name, lambda name=name: by_command(name)


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("kind", KINDS)
def test_any_form_gives_the_same_scores_or_an_error(kind, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    X, y = make_table(kind, seed=list(KINDS).index(kind))
    model = AutoEUSClassifier(families=["linear"], cv=2, random_state=0).fit(X, y)
    save_model(model, "model.eus")
    expected, column = model.predict_proba(X)[:, 1], X["My Column"]
    without = model.predict_proba(X.assign(**{"My Column": column.iloc[::-1].array}))
    assert np.abs(without[:, 1] - expected).max() > 1e-3  # The column does matter.
    singles = [*column.dropna().drop_duplicates().index[:4], column.isna().idxmax()]
    refused = {}
    for rows in [range(40), *([row] for row in singles)]:
        for name, score in forms(model, X.iloc[rows]):
            try:
                found = score()
            except ValueError as error:
                refused[name] = str(error)
            else:
                assert_allclose(
                    found, expected[rows], atol=1e-9, err_msg=f"{name} {rows}"
                )
    if kind in LOST_IN_EXCEL:
        refused.pop("new.xlsx", None)
    assert not refused


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("name", ["old.csv", "old.xlsx", "old.parquet"])
def test_the_fit_command_reads_a_file_as_read_table_does(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    kinds = [kind for kind in KINDS if kind not in {*LOST_IN_EXCEL, "comma"}]
    X = pd.DataFrame({kind: make_table(kind, 0)[0]["My Column"] for kind in kinds})
    write(X.assign(y=make_table("float", 0)[1]), name)
    quick = {"families": ["linear"], "cv": 2}
    monkeypatch.setattr(
        "imblearn_eus._cli.fit.AutoEUSClassifier",
        lambda **given: AutoEUSClassifier(**given, **quick),
    )
    assert command("fit --target y --model model.eus", name).status == 0
    X, y = read_table(name, "y")
    expected = AutoEUSClassifier(**quick, random_state=0).fit(X, y).predict_proba(X)
    assert_allclose(load_model("model.eus").predict_proba(X), expected, atol=1e-9)
    assert_allclose(by_command(name), expected[:, 1], atol=1e-9)
