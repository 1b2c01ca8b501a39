"""Exported models in ONNX Runtime, against the models themselves."""

import json
import pickle
import warnings
from dataclasses import dataclass, fields, replace

import numpy as np
import pytest
import sklearn
from imblearn.pipeline import make_pipeline
from imblearn.under_sampling import RandomUnderSampler
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import MinMaxScaler, StandardScaler
from sklearn.svm import SVC
from sklearn.utils import murmurhash3_32

from imblearn_eus import TableEncoder, load_model, save_model, to_onnx
from imblearn_eus._base import records
from imblearn_eus._base.checks import has_numba
from imblearn_eus._cli import main
from imblearn_eus._model.made_columns import OPERATIONS, Formula, Key, MadeTrees, Rates
from imblearn_eus._model.members import LinearModel, Stack
from imblearn_eus._model.onnx.coverage import FIELDS
from imblearn_eus._model.reader import encode
from imblearn_eus._model.trees import Trees
from imblearn_eus._tables.frames import Frame
from imblearn_eus.exceptions import CellWarning, SchemaDriftWarning
from imblearn_eus.metrics import Cost, MaxFlagged
from tests.samples import (
    ROOT,
    RULES,
    auto,
    eus,
    eus_cv,
    hybrid,
    needs_auto,
    signal,
    three_classes,
)

onnx = pytest.importorskip("onnx")
runtime = pytest.importorskip("onnxruntime")
pd = pytest.importorskip("pandas")

from imblearn_eus._model.onnx.columns import TableInputs  # noqa: E402
from imblearn_eus._model.onnx.graph import Graph  # noqa: E402

NEW = np.random.default_rng(1).normal(size=(100, 3)) * np.geomspace(1, 9, 100)[:, None]
OLD_MODELS = [
    *(f"format-1/{name}.pkl" for name in ("eus", "hybrid", "compared_pipeline")),
    *(
        f"format-2/auto_{name}.pkl"
        for name in ("classes_table", "in_time", "spellings")
    ),
]


def to_feed(session, X):
    """Return the inputs as docs/onnx.md describes them."""
    feed = {}
    for each in session.get_inputs():
        if each.name == "X":
            return {"X": X.toarray() if sparse.issparse(X) else np.asarray(X, float)}
        cells = X[each.name.removeprefix("input_")]
        if each.type == "tensor(string)":
            cells = np.array(["" if pd.isna(c) else str(c) for c in cells], object)
        elif cells.dtype.kind not in "biuf":
            cells = pd.to_datetime(cells)
            cells = (cells - pd.Timestamp(0, tz=cells.dt.tz)).dt.total_seconds()
        kind = object if each.type == "tensor(string)" else float
        feed[each.name] = np.asarray(cells, kind).reshape(-1, 1)
    return feed


def run(exported, *batches):
    onnx.checker.check_model(exported, full_check=True)
    options = runtime.SessionOptions()
    options.intra_op_num_threads = 1
    session = runtime.InferenceSession(exported.SerializeToString(), options)
    return [session.run(None, to_feed(session, X)) for X in batches]


def as_numbers(model, X):
    """Return X with each written number, such as "$1.50", or date as a double."""
    if not (hasattr(X, "columns") and hasattr(model, "encoder_")):
        return X
    frame, used = Frame(X), model.encoder_._encoding.used.values()
    places = frame.find(column.name for column in used)
    measured = (column for column in used if column.kind != "categorical")
    return X.assign(
        **{c.name: c.seconds(frame.cells(places[c.name])) for c in measured}
    )


def check(model, X=NEW, tolerance=1e-9, given=None):
    """Compare all outputs, for a batch, for one row, and for none."""
    given = X if given is None else given
    whole, one, none = run(to_onnx(model), given, given[:1], given[:0])
    methods = "predict", "decision_function", "predict_proba"
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)  # The rows are odd on purpose.
        expected = [getattr(model, m)(X) for m in methods if hasattr(model, m)]
    assert len(whole) == len(expected)
    assert len(np.unique(expected[1])) > 1
    assert_array_equal(whole[0], expected[0])
    tolerance = tolerance if has_numba() else 1e-4  # Without it, our exp is float32.
    for i in range(1, len(expected)):
        assert_allclose(whole[i], expected[i], atol=tolerance, rtol=0)
        assert_allclose(one[i], whole[i][:1], atol=1e-9, rtol=0)
    assert [each.shape for each in none] == [each[:0].shape for each in expected]


def check_encoding(old, new, **options):
    encoder, graph = TableEncoder(**options).fit(old), Graph()
    dense = TableInputs(graph, encoder._encoding, {}).dense()
    [[found]] = run(graph.finish("-", {"score": (dense, float, ["n", None])}), new)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", SchemaDriftWarning)
        warnings.simplefilter("ignore", CellWarning)
        assert_allclose(found, encoder.transform(new), atol=1e-9, rtol=0)
    return encoder


def flipped():
    X, y = signal()
    return X, np.array(["a", "b"])[1 - y]


def customers(n_rows, seed, n_classes=2):
    """Return a table with every kind of column, and labels that depend on each."""
    rng = np.random.default_rng(seed)
    shop, plan, band = rng.integers(
        [[90 + 20 * seed], [3 + seed], [3]], size=(3, n_rows)
    )
    days, spend = rng.integers(900, size=n_rows), rng.normal(size=n_rows)
    table = pd.DataFrame(
        {
            "spend": spend,
            "shop": [f"Shop {s}" for s in shop],
            "joined": pd.Timestamp("2019-12-25") + pd.to_timedelta(days, "D"),
            "plan": np.array(["Basic", "Plus", "Pro", "New"])[plan],
            "band": np.array(["<1", "1-5", "10+"])[band],
            "member": rng.random(n_rows) < 0.5,
            "id": [f"C{seed}{i:04}" for i in range(n_rows)],
        }
    )
    risk = spend + (shop % 3 == 0) + (plan == 1) + band / 2 + (days % 7 == 0)
    gaps = rng.random((n_rows, 5)) < 0.1
    table.iloc[:, :5] = table.iloc[:, :5].mask(gaps)
    return table, np.digitize(risk, [2.2, 0.2][: n_classes - 1])


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("data", [signal, flipped, three_classes])
def test_eus(rule, data):
    check(eus(aggregation=rule).fit(*data()))


def test_eus_that_breaks_ties():
    model = eus(estimator=SVC(break_ties=True), aggregation="majority_vote")
    X, y = three_classes()
    check(model.fit(X, np.random.default_rng(0).permutation(y)))


@pytest.mark.parametrize("data", [signal, flipped])
def test_eus_cv(data):
    check(eus_cv(n_best=12).fit(*data()))


@pytest.mark.filterwarnings("ignore::imblearn_eus.exceptions.ObjectiveWarning")
@pytest.mark.parametrize("objective", [None, "g_mean"])
@pytest.mark.parametrize("data", [signal, flipped])
def test_hybrid(objective, data):
    X, y = data()
    check(hybrid(objective=objective).fit(X, y), np.vstack([X, NEW]))


@needs_auto
@pytest.mark.parametrize("family", ["svm", "linear", "forest", "boosting"])
def test_each_family_on_an_array_with_gaps(family):
    X, y = flipped()
    X[::7, 1], new = np.nan, np.vstack([X, NEW, [np.nan, np.nan, 1e200]])
    check(auto(families=[family], cv=2).fit(X, y), new)


@needs_auto
@pytest.mark.parametrize("n_classes", [2, 3])
def test_a_table_with_missing_cells_and_new_categories(n_classes):
    model = auto(families=["linear", "boosting"], cv=2)
    check(model.fit(*customers(600, 0, n_classes)), customers(300, 1)[0])
    names = [each.name for each in to_onnx(model).graph.input]
    assert names == ["spend", "shop", "joined", "plan", "band", "member"]


@needs_auto
def test_label_rates_and_every_formula():
    """Trees are grown on made columns of each kind, whichever a fit would choose."""
    table, y = customers(600, 0)
    model = auto(families=["linear"], cv=2).fit(table, y)
    rows = encode(model._reader.parse(table), slice(None), model._scaler)
    rng, (n_dense, n_sparse) = (
        np.random.default_rng(0),
        (rows.shape[1], rows.sparse.shape[1]),
    )
    shop, number, flags = (
        Key(2, n_sparse - 3, True, 90, 0),
        Key(0, 1, False, 7, 0),
        Key(n_dense - 4, n_dense, False, 11, 0),
    )
    rates = [
        Rates(keys, size, np.arange(1, size, dtype="u4"), rng.random(size - 1, "f4"))
        for keys, size in [((shop,), 90), ((number,), 7), ((flags, shop), 101)]
    ]
    formulas = [Formula(name, i, n_dense - 1) for i in (0, 2) for name in OPERATIONS]
    columns = MadeTrees(rates, formulas, None).view(rows)
    stumps = np.arange(n_dense, len(columns)).repeat(3)
    cuts = np.median(columns[stumps], axis=1).astype(float)
    children = np.tile([[1, 2], [-1, -1], [-1, -1]], (len(stumps) // 3, 1))
    sizes, values = [3] * (len(stumps) // 3), rng.normal(size=len(stumps))
    member = MadeTrees(
        rates, formulas, Trees.join(sizes, stumps, cuts, children, values)
    )
    model._stacks = [Stack(["boosting"], [member], np.ones(1), 0.0)]
    check(model, customers(300, 1)[0])


def visits(n_classes, spell):
    """Return rows whose labels depend on their subject, their week, and a wave."""
    rng, n = np.random.default_rng(0), 2000
    subject, day, x = (
        rng.integers(250, size=n),
        rng.integers(200, size=n),
        rng.normal(size=n),
    )
    risk = 1.5 * rng.normal(size=250)[subject] + 1.5 * rng.normal(size=29)[day // 7]
    risk += 2 * x * np.sign(np.sin(day / 20)) + x
    when = pd.Timestamp("2024-01-01") + pd.to_timedelta(day, "D")
    table = pd.DataFrame(
        {"who": list(map(spell, subject)), "x": x, "day": day, "when": when}
    )
    return table, np.digitize(risk, [3, 0][: n_classes - 1])


@needs_auto
@pytest.mark.parametrize(
    ("n_classes", "time", "spell"),
    [
        (2, "when", "Zoë {}".format),
        (2, "day", "{:05}".format),
        (3, "when", float),
        (2, "when", "{}e5".format),
    ],
)
def test_the_history_of_days_and_subjects(n_classes, time, spell):
    table, y = visits(n_classes, spell)
    table = table[["who", "x", time]]
    objective = MaxFlagged(0.1) if n_classes == 2 else "f1"
    model = auto(families=["linear", "forest"], cv=2, objective=objective)
    model.set_params(time=time, group="who").fit(table, y)
    assert model._history.subject
    assert any(model._history.forests)
    assert n_classes > 2 or model._offsets.any()
    new = table[:200].copy()
    new.loc[::3, "who"], new.loc[::11, "who"] = spell(999), None
    new[time] = new[time].mask(new.index % 13 == 0) + np.ptp(new[time]) // 2
    check(model, new)
    assert [each.name for each in to_onnx(model).graph.input] == list(table)


@pytest.mark.parametrize("make", [eus_cv, pytest.param(auto, marks=needs_auto)])
def test_a_new_threshold_rate_or_cost_is_in_the_graph(make):
    X, y = signal()
    table = pd.DataFrame({"a": X[:, 0], "b": X[:, 1], "amount": np.exp(X[:, 2])})
    model = (make(families=["linear"]) if make is auto else make()).fit(table, y)
    check(model.with_threshold(0.7), table)
    check(model.with_base_rate(0.01), table)
    check(model.with_objective(Cost("amount", 2)), table)


@pytest.mark.parametrize("width", [70, 300])
@pytest.mark.parametrize("make", [eus, pytest.param(auto, marks=needs_auto)])
def test_a_model_of_a_sparse_matrix_takes_a_dense_one(make, width):
    X, y = signal(n_features=width)
    X = sparse.csr_matrix(np.where(X > 1.5, X, 0))
    model = make(families=["linear"]) if make is auto else make()
    check(model.fit(X, y), X)


def test_a_pipeline_reads_a_table_and_skips_its_sampler():
    sampler = RandomUnderSampler(random_state=0)
    model = make_pipeline(TableEncoder(), StandardScaler(), sampler, eus())
    check(model.fit(*customers(300, 0)), customers(100, 1)[0])


@pytest.mark.parametrize(
    "labels",
    [[False, True], [1.0, 2.0], np.uint8([3, 200]), np.array(["z", "é"], object)],
)
def test_labels_keep_their_values(labels):
    X, y = signal()
    check(model := eus().fit(X, np.asarray(labels)[y]))
    about = {each.key: each.value for each in to_onnx(model).metadata_props}
    assert json.loads(about["classes"]) == list(labels)
    assert about["fingerprint"] == model.fingerprint_


def test_a_column_cannot_take_the_name_of_an_output():
    X, y = signal()
    table = pd.DataFrame(X, columns=["score", "%1", "âge (ans)"])
    check(model := eus().fit(table, y), table)
    names = [each.name for each in to_onnx(model).graph.input]
    assert names == ["input_score", "input_%1", "âge (ans)"]


def test_numbers_with_gaps_and_codes_for_a_gap():
    old = pd.DataFrame(
        {"a": [1.5, -999, 4, 2], "b": [1, 2, 3, 9.5], "c": [0, np.nan, 1, 1]}
    )
    new = pd.DataFrame(
        {"a": [np.nan, -999, 7], "b": [np.nan, -999, 0], "c": [np.nan, 1, 5]}
    )
    assert "a_missing" in check_encoding(old, new, missing=["-999"]).feature_sources_


@pytest.mark.parametrize("zone", [None, "America/New_York"])
def test_dates_over_centuries_with_their_gaps(zone):
    rng = np.random.default_rng(0)
    seconds = rng.integers(-4 * 10**9, 7 * 10**9, size=(2000, 2))
    days = np.arange("1899-12-01", "2101-04-01", dtype="M8[D]")[:, np.newaxis]
    edges = np.vstack([days, days[::50] - np.timedelta64(1, "ms")]).repeat(2, axis=1)
    times = np.vstack([seconds.astype("M8[s]"), edges]).astype("M8[us]")
    times[rng.random(times.shape) < 0.05] = np.datetime64("NaT")
    new = pd.DataFrame(times, columns=["from", "to"])
    if zone:
        new = new.apply(lambda dates: dates.dt.tz_localize("UTC").dt.tz_convert(zone))
    outputs = check_encoding(new[:200], new).feature_sources_
    assert {"to_hour_sin", "to_day", "to_missing", "to_days_since_from"} <= set(outputs)


@pytest.mark.parametrize("keep_case", [False, True])
@pytest.mark.parametrize(
    ("seen", "new"),
    [
        (
            ["Red", " Green ", "dark blue", None],
            ["RED", "green", "Pink", "NA", "?", " "],
        ),
        (["École", "ЛЮДИ", "東京", "Ünye İl"], ["école", "Köln"]),
        (["NA", "EU", "", "None"], ["null", "n/a"]),
        (
            ["1", "2.0", "007", "1.50", "-3"],
            ["2", "7", "1.5", "1.0", "4", "-9", "900", "x"],
        ),
        (["True", "False", "Maybe"], ["true", "1", "0"]),
        (["<1", "1-5", "10+"], ["1", "7", "10", "0.5", "", "other"]),
        ([str(7 * i) for i in range(60)], ["8", "-1", "1000", "014", "1.5", ""]),
        (
            [f"SKU-{7 * i}" for i in range(60)],
            ["SKU-8", "SKU-014", "sku-0.5", "SKU-999", "A1", "z"],
        ),
        ([f"{a}{i}.5" for a in "AV" for i in range(30)], ["A9.7", "V9.7", "B", "5"]),
        ([f"S{a}{b}" for a in "AÃOÔUÚ" for b in "ABCDEF"], ["SÃO", "SÉ", "SÔZ", "SB"]),
        ([a + b for a in "abcdefgh" for b in "aeiouy"], ["ab", "zz", "a", "cz", ""]),
    ],
)
def test_categories_as_spelt_in_training_and_new_ones(seen, new, keep_case):
    old = pd.DataFrame({"c": seen * 6}, dtype="category" if keep_case else object)
    kinds = {"c": "categorical"} if keep_case or seen[0][0].isdigit() else None
    check_encoding(old, pd.DataFrame({"c": seen + new}, dtype=object), kinds=kinds)


@needs_auto
def test_rare_categories_and_words_are_found_by_their_hashes():
    rare = ["Élan", "007", "12", "Solo"]
    table = pd.DataFrame(
        {
            "c": [*rare * 3, *["a", "b"] * 54],
            "n": [*map(str, np.arange(117) % 9), *["few"] * 3],
        }
    )
    y = table["c"].isin(rare[:3]) | (table["n"] == "few")
    model = auto(families=["linear"], cv=2, group=None).fit(table, y)
    assert model.encoder_._encoding.columns[0].levels.count(None) == 4
    check(model, table.replace({"c": {"007": "7", "12": "12.0"}}))
    check(model, table)


@needs_auto
@pytest.mark.parametrize("repeats", [3, 8])
@pytest.mark.parametrize("dtype", [object, "category"])
def test_untidy_spellings_of_the_training_rows_are_found(repeats, dtype):
    odd = [
        "New  York",
        "Le\xa0Mans",
        "\uff21\uff22",
        "m²",
        "tab\t",
        "Re\u0301",
        "v1.0",
        "\xa0",
    ]
    cells = [*odd * repeats, *["plain", "ÉtÉ", "New York", "other"] * 15]
    table = pd.DataFrame({"c": pd.Series(cells, dtype=dtype)})
    y = ~table["c"].isin(["plain", "other"])
    y[::7] = False
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)
        model = auto(families=["linear"], cv=2, group=None).fit(table, y)
    check(model, table)


def test_a_new_category_has_no_place_in_a_declared_order():
    cells = pd.Categorical(["lo", "hi", "top"] * 6, ["lo", "mid", "hi", "top"], True)
    new = pd.DataFrame({"c": ["top", "mid", "3", None]})
    check_encoding(pd.DataFrame({"c": cells}), new)


def test_search_counts_the_edges_below_each_cell():
    rng, graph = np.random.default_rng(0), Graph()
    edges = [np.sort(rng.permutation(40)[:n]) / 2 for n in (1, 2, 0, 3, 0, 2, 8, 31, 0)]
    X = rng.integers(-2, 42, size=(300, len(edges))) / 2
    places = graph.input("X", float, len(edges), "").search(edges)
    [[found]] = run(graph.finish("-", {"score": (places, np.int64, ["n", None])}), X)
    assert_array_equal(found.T, list(map(np.searchsorted, edges, X.T)))


@pytest.mark.parametrize("salt", [7, 2**32 - 7])
def test_the_runtime_hashes_as_scikit_learn_does(salt):
    graph, texts = Graph(), ["", "a", "Zoë", "東京 1234"]
    hashes = graph.input("c", object, 1, "").hash(salt)
    exported = graph.finish("-", {"score": (hashes, np.int64, ["n", 1])})
    [[found]] = run(exported, pd.DataFrame({"c": texts}))
    assert found[:, 0].tolist() == [murmurhash3_32(t, salt, True) for t in texts]


@pytest.mark.parametrize("name", OLD_MODELS)
@needs_auto
def test_models_of_older_releases(name):
    file = ROOT / "tests/saved" / name.replace("/", f"/{sklearn.__version__}/")
    if not file.exists():
        pytest.skip("it was saved under another scikit-learn")
    model, rows, _ = pickle.loads(file.read_bytes())
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "In ONNX, a new category")
        rows = pd.DataFrame(rows) if isinstance(rows, dict) else rows
        check(model, rows, 1e-5, as_numbers(model, rows))


def test_numbers_among_words_are_given_as_text():
    seen = [*map(str, range(5, 90, 2)), *["Pending", ">90", "1 to 4", None] * 6]
    new = [*seen, "3.5", "1e3", "-.5", "PENDING ", "NA", "<3", ">= 95", "100+"]
    old, new = (pd.DataFrame({"a": cells}, dtype=object) for cells in (seen, new))
    outputs = check_encoding(old, new).feature_sources_
    assert list(outputs) == ["a", "a_missing", "a_1 to 4", "a_>90", "a_pending"]


@pytest.mark.parametrize(
    ("form", "new", "message"),
    [
        ("2024-01-{}", pd.NaT, "among its dates, such as 'never'"),
        ("${}", "12", "no unit"),
    ],
)
def test_cells_that_an_input_cannot_hold_are_warned_of(form, new, message):
    old = pd.DataFrame({"a": [*map(form.format, range(10, 30)), "never"] * 5})
    with pytest.warns(UserWarning, match=f"Column 'a' had words .*{message}"):
        check_encoding(old, pd.DataFrame({"a": [new]}))


@needs_auto
@pytest.mark.parametrize(
    ("make", "message"),
    [
        (
            lambda: eus(estimator=LogisticRegression()),
            r"member is a LogisticRegression",
        ),
        (lambda: eus(estimator=SVC(kernel="poly")), r"member is a SVC"),
        (lambda: hybrid(ann=LogisticRegression()), "ann .* LogisticRegression"),
        (lambda: hybrid(arbiter=LogisticRegression()), "arbiter .* LogisticRegression"),
        (lambda: auto(families={"mine": LogisticRegression()}), "family 'mine'"),
        (
            lambda: auto(families=["linear"], encoder=MinMaxScaler()),
            "encoder .* MinMax",
        ),
        (lambda: make_pipeline(MinMaxScaler(), eus()), "pipeline has a MinMaxScaler"),
        (LogisticRegression, "it is a LogisticRegression"),
    ],
)
def test_parts_of_the_user_are_refused_by_name(make, message):
    with pytest.raises(ValueError, match=f"cannot be exported: .*{message}"):
        to_onnx(make().fit(*signal()))


def test_free_text_is_refused_by_name():
    table, y = customers(100, 0)
    table["note"] = [f"called on day {i % 9} about bill {i % 7}" for i in range(100)]
    model = make_pipeline(TableEncoder(kinds={"note": "text"}), StandardScaler(), eus())
    model.fit(table, y)
    with pytest.raises(ValueError, match="column 'note' is free text"):
        to_onnx(model)


def test_a_model_must_be_fitted():
    with pytest.raises(NotFittedError):
        to_onnx(eus())


@needs_auto
@pytest.mark.parametrize(
    ("kind", "message"), [("linear", "the field 'power'"), ("new", "is a Later")]
)
def test_an_unknown_field_or_record_is_refused(kind, message, monkeypatch):
    @dataclass(frozen=True, eq=False)
    class Later(LinearModel):
        power: float = 1.0

    monkeypatch.setitem(records._KINDS, Later, kind)
    model = auto(families=["linear"]).fit(*signal())
    [stack] = model._stacks
    later = Later(**records.field_values(stack.members[0]), power=2.0)
    model._stacks = [replace(stack, members=[later])]
    with pytest.raises(ValueError, match=message):
        to_onnx(model)


def test_the_export_knows_every_field_of_its_records():
    unknown = {
        (kind, field.name)
        for kind, cls in records._RECORDS.items()
        for field in fields(cls)
        if kind in FIELDS and field.name not in FIELDS[kind].split()
    }
    assert unknown == {("kernel_table", "multiples")}  # No saved table has them.


def test_the_command_writes_what_the_function_returns(tmp_path, capsys):
    X, y = signal()
    model, output = tmp_path / "model.eus", tmp_path / "model.onnx"
    save_model(eus().fit(pd.DataFrame(X, columns=["a", "bb", "c"]), y), model)
    assert main(["export", str(model), "--output", str(output)]) == 0
    assert onnx.load(output) == to_onnx(load_model(model))
    assert "  bb  A number.\n" in capsys.readouterr().out

    before = output.read_bytes()
    save_model(eus(estimator=LogisticRegression()).fit(X, y), model)
    assert main(["export", str(model), "--output", str(output)]) == 2
    assert main(["export", str(model), "--output", str(tmp_path / "m.csv")]) == 2
    errors = capsys.readouterr().err
    assert "LogisticRegression" in errors
    assert "end it in .onnx" in errors
    assert output.read_bytes() == before
