"""Values that few rows have are planted in a table, and sought in all that is saved."""

import json
import pickle
import re
import zipfile
from io import BytesIO

import numpy as np
import pytest

from imblearn_eus import load_model, save_model
from tests.cli.shipping import command, pd
from tests.samples import auto, needs_auto

pytestmark = [needs_auto, pytest.mark.filterwarnings("ignore::UserWarning")]

N, N_SUBJECTS = 1500, 300
SECRET = "zq"  # is in every planted text, and in nothing else


def make_table():
    """Return a panel in which the time, the subject, a rate and a formula matter."""
    rng = np.random.default_rng(0)
    who, seconds = rng.integers(N_SUBJECTS, size=N), rng.choice(10**7, N, replace=False)
    a, b = rng.normal(50, 9, size=(2, N))
    shop, traits = rng.integers(40, size=N), rng.normal(size=(3, N_SUBJECTS))[:, who]
    risk = 2 * (traits[0] + np.sin(seconds / 4e5) + rng.normal(size=40)[shop])
    risk += (a - b) / 4 + traits[1]
    when = pd.Timestamp("2023-01-01") + pd.to_timedelta(seconds, "s")

    def planted(cells, *rare):
        return [*rare, *np.array(cells, dtype=object)[len(rare) :]]

    X = pd.DataFrame(
        {
            "customer": [f"{SECRET}{n}@example.org" for n in who],
            "when": when,
            "paid": planted(when + pd.to_timedelta(a, "D"), "zqsoon", "zqsoon"),
            "a": a,
            "b": b,
            "salary": 5e4 + 9e3 * traits[1],
            "height": 170 + 9 * traits[2],
            "shop": planted(7001 + 13 * shop, 7002, 7002, 7003),
            "years": planted(rng.integers(30, size=N), "zqmany", "zqmany", "zqslip"),
            "plan": planted(rng.choice(["basic", "plus"], N), *["zqbespoke"] * 4),
            "family": np.where(who < 3, "zqquixote", "not given"),
            "town": planted([f"town {n}" for n in shop], "zqthorpe", "zqthorpe"),
            "note": [
                " ".join([*rng.choice(["late", "paid", "call", "ok"], 7), f"zq{row}"])
                for row in range(N)
            ],
        }
    )
    return X, pd.Series(risk + rng.logistic(size=N) > 4, name="left")


def contents(description, arrays):
    """Return all the text of a saved model, and all its numbers in rising order."""
    numbers = [np.array(re.findall(r"-?\d[\d.]*(?:e[-+]?\d+)?", description), object)]
    numbers[0] = numbers[0][[text.count(".") < 2 for text in numbers[0]]]
    for array in arrays:
        if array.dtype.kind in "SU":
            description += str(array.tolist())
        elif array.dtype.kind == "M":
            numbers.append((array - np.datetime64(0, "s")) / np.timedelta64(1, "s"))
        elif array.dtype.kind == "f":  # The large integers are hashes.
            numbers.append(array)
    return description, np.unique(np.concatenate(numbers, None).astype(float))


def from_file(path):
    with zipfile.ZipFile(path) as archive:
        names = set(archive.namelist()) - {"model.json"}
        arrays = [np.load(BytesIO(archive.read(name))) for name in names]
        return contents(archive.read("model.json").decode(), arrays)


def from_pickle(model):
    state = pickle.loads(pickle.dumps(model.__getstate__()))
    assert not state["objects"]
    return contents(state["model"], state["arrays"].values())


@pytest.fixture(scope="module", params=["Python", "command"])
def saved(request, tmp_path_factory):
    (X, y), folder = make_table(), tmp_path_factory.mktemp("planted")
    if request.param == "Python":
        save_model(auto(time="when", group="customer").fit(X, y), folder / "m.eus")
    else:
        X.assign(left=y).to_csv(folder / "zq.csv", index=False)
        with pytest.MonkeyPatch.context() as patch:
            patch.chdir(folder)
            patch.setattr(
                "imblearn_eus._cli.fit.AutoEUSClassifier",
                lambda **given: auto(**given, families=["linear"]),
            )
            options = "--time when --group customer --categorical plan --drop-lines 9"
            run = command("fit zq.csv --target left --model m.eus", options)
        assert run.status == 0, run.err
    model = load_model(folder / "m.eus")
    return X, model, [from_file(folder / "m.eus"), from_pickle(model)]


def found(wanted, numbers):
    """Return those of some numbers that are there, but for their last digits."""
    wanted = np.asarray(wanted, dtype=float)
    low, high = (numbers.searchsorted(wanted * (1 + d)) for d in (-1e-13, 1e-13))
    return wanted[low != high].tolist()


def test_the_model_has_every_part_that_could_hold_a_value(saved):
    _, model, [(text, _), _] = saved
    kinds = {"date_effect", "subject_effect", "periods", "histograms", "effect"}
    kinds |= {"held_out", "reference", "text_terms", "date_gap"}
    if len(model.families) > 1:
        kinds |= {"centres", "trees", "label_rates", "formula"}
    else:
        assert json.loads(text)["model"]["manifest"]["source"]
    assert kinds <= set(re.findall(r'"\$": "(\w+)"', text))


def test_no_rare_text_is_readable(saved):
    for text, _ in saved[2]:
        assert "basic" in text
        assert re.findall(rf".{{,40}}{SECRET}.{{,20}}", text, re.IGNORECASE) == []


def test_no_number_or_time_of_one_row_is_kept(saved):
    X, _, forms = saved
    seconds = (X["when"] - pd.Timestamp(0)).dt.total_seconds()
    times = seconds, seconds * 1e6, 1970 + seconds / 86_400 / 365.2425
    for text, numbers in forms:
        assert found([7001], numbers)  # Many rows share this.
        for column in X["a"], X["b"], [7002, 7003], *times:
            assert found(column, numbers) == []
        assert not any(str(time)[-8:] + '"' in text for time in X["when"])


def test_no_number_of_one_subject_or_of_a_lone_cell_is_kept():
    X, y = make_table()
    X = X[["customer", "salary", "height"]].assign(bonus=np.nan)
    X.loc[3, "bonus"] = 424242.42
    _, numbers = from_pickle(auto(group="customer").fit(X, y))
    assert found([*X["salary"], *X["height"], 424242.42], numbers) == []


def test_no_reference_row_is_made_of_one_subject():
    X, y = make_table()
    model = auto(families=["linear"], group="customer")
    model.fit(X[["customer", "salary", "height"]], y)
    rows = np.unique(model._reference.encoded.dense)
    assert found(X["salary"], rows) == found(X["height"], rows) == []


@pytest.mark.parametrize("hour", [0, 12])
def test_the_steps_of_a_date_do_not_start_at_its_first_row(hour):
    days = np.r_[0, np.arange(800) // 20 + 1]
    when = pd.Timestamp(2023, 1, 1, hour) + pd.to_timedelta(days, "D")
    X = pd.DataFrame({"when": when, "x": np.random.default_rng(0).random(len(days))})
    model = auto(families=["linear"], time="when").fit(X, X["x"] < 0.6 * (days % 9 < 3))
    assert model._history.time.find(np.array([when[0].timestamp()])) > 0
