import numpy as np
import pytest
from scipy.sparse import csr_matrix

from imblearn_eus import TableEncoder
from imblearn_eus._data.labels import encode_target
from imblearn_eus._tables.structure import for_members, read_structure

pd = pytest.importorskip("pandas")

N = 1800
START = np.datetime64("2021-01-01")


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def find(columns, y=None, **named):
    rng = np.random.default_rng(1)
    X = pd.DataFrame({"x": rng.normal(size=N), **columns})
    y = rng.random(N) < 0.1 if y is None else y
    return read_structure(X, encode_target(y), **named)


def seen_by_members(columns, y):
    X, target = pd.DataFrame({"x": np.sin(np.arange(N)), **columns}), encode_target(y)
    table = TableEncoder()._fit_parse(X)
    found = read_structure(X, target, table=table)
    outputs = for_members(table, found, target.codes).encoding.outputs
    return {(X.columns[out.source], out.role) for out in outputs} - {("x", "value")}


@pytest.mark.parametrize(
    "spell",
    [
        lambda who: who,
        lambda who: who * 7919 + 10**17,
        lambda who: who + 1000.0,
        lambda who: [f"K-{n}" for n in who],
        lambda who: pd.Categorical(who),
        lambda who: [f"{'ABCDEFGHIJ'[n % 10]}nn {'abcdefgh'[n % 8]}{n}" for n in who],
    ],
)
@pytest.mark.parametrize("evidence", ["trait", "label"])
def test_a_subject_is_found_under_any_name_and_type(rng, spell, evidence):
    who = rng.integers(500, size=N)
    trait = rng.normal(size=500)[who] + 0.1 * rng.normal(size=N)
    if evidence == "trait":
        found = find({"v": spell(who), "trait": trait})
    else:
        found = find({"v": spell(who)}, trait + 0.5 * rng.normal(size=N) > 1.3)
    assert found.group == "v"
    assert evidence in found.reasons[0]
    assert pd.crosstab(who, found.subjects).astype(bool).sum().eq(1).all()


@pytest.mark.parametrize("sizes", ["few and long", "very uneven"])
def test_subjects_may_have_many_rows(rng, sizes):
    who = np.arange(N) % 20 if sizes == "few and long" else rng.zipf(1.3, N) % 900
    traits = {name: rng.normal(size=900)[who] for name in "ab"}
    key = who if sizes == "few and long" else [f"k{n}" for n in who]
    assert find({"v": key, **traits}).group == "v"


def test_a_trait_that_tells_of_the_label_stays_a_feature(rng):
    who = rng.integers(600, size=N)
    income, height = rng.integers(2 * 10**4, 9 * 10**4, 600), rng.normal(size=600)
    y = income[who] / 2e4 + rng.logistic(size=N) > 4
    assert find({"income": income[who], "height": height[who]}, y).group is None


def test_a_name_is_enough_even_with_few_returning_rows(rng):
    ids = [f"C{n}" for n in rng.integers(10 * N, size=N)]
    assert find({"Customer ID": ids}).group == "Customer ID"
    assert find({"Customer ID": [f"C{n}" for n in range(N)]}).group is None


def test_measurements_and_categories_are_no_subjects(rng):
    age, score = rng.integers(18, 90, N), rng.integers(400, size=N)
    shop = rng.integers(40, size=N)
    columns = {
        "age": age,
        "born_in": 2024 - age,
        "score": score,
        "income": rng.lognormal(6, 0.5, N).round(),
        "shop_id": shop,
        "shop_size": rng.normal(size=40)[shop],
    }
    risk = score / 100 + age / 30 + rng.normal(size=40)[shop] + rng.logistic(size=N)
    assert find(columns, risk > 7).reasons == []


@pytest.mark.parametrize("span", [600, 20_000])
@pytest.mark.parametrize("arrange", [np.sort, np.asarray])
def test_an_even_measurement_with_a_strong_effect_is_no_subject(rng, span, arrange):
    values = arrange(rng.integers(span, size=N))
    assert (
        find({"v": values}, 6 * values / span + rng.logistic(size=N) > 6).reasons == []
    )
    assert find({"amount": values}, values > 0.9 * span).reasons == []


def test_several_large_categories_give_no_subject(rng):
    manager, resource = rng.integers(300, size=(2, N))
    unit = np.where(rng.random(N) < 0.9, manager % 9, 0)
    kind = np.where(rng.random(N) < 0.8, resource % 9, 0)
    names = {"a": manager, "b": resource, "c": unit, "d": kind}
    assert find({k: [f"c{n}" for n in v] for k, v in names.items()}).group is None


def test_rows_that_were_entered_twice_make_no_subject(rng):
    once = pd.DataFrame({"a": rng.integers(10**4, size=N), "b": rng.normal(size=N)})
    rows = rng.integers(N, size=N)
    target = encode_target(rng.random(N) < 0.1)
    assert read_structure(once.iloc[rows], target).group is None


@pytest.mark.parametrize("sizes", ["equal", "random"])
def test_numbers_given_out_in_the_order_of_the_label_are_no_feature(rng, sizes):
    who = rng.permutation(N) // 3 if sizes == "equal" else rng.integers(600, size=N)
    assert seen_by_members({"k": who}, who < 70) == set()


def test_other_names_for_the_subject_and_ordered_ids_are_no_features(rng):
    who, order = rng.integers(400, size=N), np.arange(N) // 3
    columns = {"user": who, "mail": [f"{n}@x.org" for n in who], "order_id": order}
    assert find(columns, order < 70).identifiers == ["user", "mail", "order_id"]


def test_missing_keys_and_a_placeholder_name_no_one(rng):
    keys = np.array([f"u{n}" for n in rng.integers(300, size=N)], dtype=object)
    keys[:400], keys[400:500] = "guest", None
    subjects = find({"user": keys}).subjects
    assert (np.bincount(subjects)[subjects[:500]] == 1).all()
    assert len(set(subjects[500:])) == len(set(keys[500:]))


def test_the_time_is_the_date_of_the_event_and_not_of_the_subject(rng):
    who = rng.integers(400, size=N)
    columns = {
        "a": (START - rng.integers(18 * 365, 80 * 365, 400))[who],
        "b": (START - rng.integers(200, size=400))[who],
        "c": START + rng.integers(700, size=N),
        "d": np.where(rng.random(N) < 0.2, START + rng.integers(9, size=N), None),
        "e": who,
    }
    found = find(columns)
    assert (found.time, found.group, found.birth_dates) == ("c", "e", ["a"])
    assert "changes between the rows of a subject" in found.reasons[0]


def test_a_birth_date_alone_is_an_age(rng):
    y = rng.random(N) < 0.1
    for name, span in ("v", (18 * 365, 80 * 365)), ("DOB", (0, 3000)):
        dates = {name: START - rng.integers(*span, N)}
        assert find(dates).time is None
        assert (name, "trend") in seen_by_members(dates, y)
    assert find({"event": START - rng.integers(18 * 365, 80 * 365, N)}).time == "event"


@pytest.mark.parametrize("name", ["joined", "LastLogin", "signup_date"])
def test_the_dates_of_a_snapshot_stay_features(rng, name):
    dates = {name: START - rng.integers(900, size=N)}
    assert find(dates).time is None
    assert (name, "trend") in seen_by_members(dates, rng.random(N) < 0.1)


@pytest.mark.parametrize(
    ("name", "effect", "is_sorted", "is_time"),
    [
        ("signup_date", "days", False, True),
        ("signup_date", "none", True, True),
        ("signup_date", "tenure", True, False),
        ("start_date", "tenure", False, False),
        ("start_date", "none", False, True),
        ("order_date", "tenure", False, True),
    ],
)
def test_a_log_of_sign_ups_is_told_from_a_tenure(rng, name, effect, is_sorted, is_time):
    days = (np.sort if is_sorted else np.asarray)(rng.integers(150, size=N))
    risks = {"days": rng.normal(0, 2, 150)[days], "tenure": days / 40 - 2, "none": 0}
    found = find({name: START + days}, risks[effect] + rng.logistic(size=N) > 2.5)
    assert found.time == (name if is_time else None)
    assert repr(name) in found.reasons[0]


def test_the_moment_of_an_export_is_not_the_time(rng):
    stamps = START + rng.integers(600, size=N).astype("m8[s]")
    assert find({"a": stamps, "b": START - rng.integers(300, size=N)}).time == "b"


@pytest.mark.parametrize("spell", [np.asarray, np.datetime_as_string])
def test_dates_may_be_declared_as_categories(rng, spell):
    days = rng.integers(200, size=N)
    found = find({"t": pd.Categorical(spell(START + days))})
    assert (found.times - found.times.min() == (days - days.min()) * 86_400).all()


@pytest.mark.parametrize("decoy", ["clerk", "row"])
def test_a_name_yields_to_rows_that_share_their_label(rng, decoy):
    who, rows = np.arange(N) // 4, np.arange(N)
    rows[1:41:4] = rows[:40:4]
    trait = rng.normal(size=N)[who]
    ids = rng.integers(12, size=N) if decoy == "clerk" else [f"R{n}" for n in rows]
    columns = {"mrn": [f"M{n}" for n in who], "trait": trait, "user_id": ids}
    assert find(columns, rng.random(N)[who] < 0.2).group == "mrn"


def test_members_see_no_calendar_and_no_clock(rng):
    stamps = START + rng.integers(500 * 24, size=N).astype("m8[h]")
    columns = {"a": stamps, "b": stamps + rng.integers(9, size=N).astype("m8[D]")}
    columns["years"] = 1970 + stamps.astype(float) / 8766
    seen = seen_by_members(columns, rng.random(N) < 0.1)
    assert {role for _, role in seen} == {"weekday", "hour", "gap"}


def test_members_see_the_month_only_if_the_seasons_repeat(rng):
    days = rng.integers(4 * 365, size=N)
    for phase, is_seen in (days / 58.1, True), (days / 400, False):
        y = 1.5 * np.sin(phase) + rng.logistic(size=N) > 2.5
        assert (("t", "month") in seen_by_members({"t": START + days}, y)) == is_seen


def test_the_weekday_of_monthly_dates_would_name_the_month(rng):
    months = np.datetime64("2021-01") + rng.integers(17, size=N)
    assert seen_by_members({"t": months.astype("M8[D]")}, rng.random(N) < 0.1) == set()


def test_a_number_is_the_time_if_it_is_named_or_a_stamp(rng):
    year, stamp = rng.integers(2001, 2008, N), rng.integers(16e8, 17e8, N)
    assert find({"year": year}).time is None
    assert (find({"year": year}, time="year").times == year).all()
    assert find({"row": np.arange(N)}, time="row").time == "row"
    assert find({"created_at": stamp, "amount": stamp[::-1]}).time == "created_at"


def test_none_turns_each_off(rng):
    columns = {"t": START + rng.integers(99, size=N), "user": np.arange(N) // 3}
    assert find(columns, time=None).reasons == find(columns).reasons[1:]
    assert find(columns, group=None).reasons == find(columns).reasons[:1]


@pytest.mark.parametrize(
    ("named", "message"),
    [
        ({"time": "nope"}, r"`time` must be .* got 'nope'. The columns are \['x'"),
        ({"group": np.arange(N)}, "`group` must be .* got a ndarray"),
        ({"time": "plan"}, "must hold dates or numbers, but it holds text such as 'a'"),
        ({"time": "one"}, "cannot divide the rows into blocks"),
        ({"time": "x", "group": "x"}, "both name 'x'"),
    ],
)
def test_a_column_that_cannot_serve_is_refused(named, message):
    with pytest.raises(ValueError, match=message):
        find({"plan": ["a", "b"] * (N // 2), "one": 1}, **named)


def test_a_sparse_matrix_has_no_column_to_name():
    X, target = csr_matrix(np.eye(4)), encode_target([0, 0, 0, 1])
    assert read_structure(X, target).reasons == []
    with pytest.raises(ValueError, match="`group` names a column, but X is a sparse"):
        read_structure(X, target, group=0)


def test_a_level_of_the_index_can_be_named(rng):
    levels = [rng.integers(1990, 2020, N), rng.integers(40, size=N)]
    X = pd.DataFrame({"x": rng.normal(size=N)}).set_index(levels)
    target = encode_target(rng.random(N) < 0.1)
    found = read_structure(X.rename_axis(["year", "shop"]), target, "year", "shop")
    assert (found.times == levels[0]).all()
    assert (found.subjects == levels[1]).all()


@pytest.mark.parametrize(
    "index",
    [
        pd.interval_range(0, N),
        pd.Index([(n, "a") for n in range(N)], tupleize_cols=False),
        pd.Index(np.arange(N) * 1j, name="z"),
        pd.Index([None] * N),
        pd.Index(["01/02/2020", "03/04/2020", "05/06/2020"] * (N // 3)),
        pd.to_timedelta(np.arange(N), "s"),
        pd.Index([f"row {n}" for n in range(N)]),
    ],
)
def test_any_other_index_is_passed_over(rng, index):
    X = pd.DataFrame({"x": rng.normal(size=N)}, index=index)
    assert not read_structure(X, encode_target(rng.random(N) < 0.1)).reasons


def test_a_column_that_repeats_the_index_is_preferred(rng):
    who, seconds = rng.integers(300, size=N), rng.integers(10**7, size=N)
    times = START + seconds.astype("m8[s]")
    X = pd.DataFrame(
        {
            "x": rng.normal(size=N),
            "mail": [f"u{n}@x" for n in who],
            "day": times.astype("M8[D]"),
        }
    )
    X.index = pd.MultiIndex.from_arrays([who, np.sort(times)], names=["customer", "at"])
    X["day"] = np.sort(X["day"])[np.r_[1:N, 0]]  # not quite in order
    found = read_structure(X, encode_target(rng.random(N) < 0.1))
    assert (found.time, found.group) == ("day", "mail")


def test_beside_a_time_in_the_index_another_date_keeps_its_trend(rng):
    days = START + np.sort(rng.integers(700, size=N))
    X = pd.DataFrame(
        {
            "signup": days - rng.integers(2000, size=N),
            "shipped": days + rng.integers(60, size=N) ** 2 // 25,
        },
        index=pd.Index(days, name="day"),
    )
    found = read_structure(X, encode_target(rng.random(N) < 0.1), time="day")
    assert found.calendar == ["day", "shipped"]
