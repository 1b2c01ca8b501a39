"""Tables with dates and with repeated subjects, real and generated, and their cuts."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import pandas as pd

from imblearn_eus._base.aliases import Array

# For each real table: its file, its time column and its subject column.
REAL = {
    "flights_late": ("large/flights_late", "scheduled", None),
    "no_shows": ("field/no_shows", "AppointmentDay", "PatientId"),
    "cab_cancellations": ("field/cab_cancellations", "booking_created", "user_id"),
    "email_spam": ("tables/email_spam", "time", None),
    "hospital_stay": ("field/hospital_stay", None, "id"),
    "income_panel": ("panels/income_panel", None, "id"),
}
# The settings of ``generate``. Effects are standard deviations of the log-odds.
GENERATED = {
    "bursts": {"days": 320, "day_effect": 2.0},
    "waves": {"days": 400, "wave": 1.0, "day_effect": 0.4},
    "immature": {"days": 320, "immature_days": 30},
    "rising": {"days": 500, "trend": 0.6, "drift": 0.15},
    "seasons": {"days": 1800, "season": 0.9},
    "steady": {"days": 300},
    "customers": {"days": 360, "day_effect": 0.7, "subjects": 2500, "own_effect": 1.5},
    "monthly": {
        "days": 720,
        "step": 30,
        "wave": 0.6,
        "subjects": 400,
        "own_effect": 1.5,
    },
    "visits": {"subjects": 2000, "own_effect": 2.5},
    "clinic": {"subjects": 300, "own_effect": 1.2},
}
MOST_ROWS = 24_000


@dataclass(frozen=True)
class Table:
    """Rows, their labels, and the columns by which the benchmark cuts them."""

    name: str
    X: pd.DataFrame
    y: Array
    time: str | None
    subject: str | None
    immature_days: int = 0


@dataclass(frozen=True)
class Cut:
    """Training rows, and the sets of test rows by what they stand for."""

    name: str
    X: pd.DataFrame
    y: Array
    tests: dict[str, tuple[pd.DataFrame, Array]]


def load(name: str, folder: Path, seed: int = 0) -> Table:
    """Return a table. A large real one is sampled, by whole subjects if it has any."""
    if name in GENERATED:
        return generate(name, seed, **GENERATED[name])
    file, time, subject = REAL[name]
    X = pd.read_csv(folder / f"{file}.csv.gz")
    units = pd.factorize(X[subject] if subject else X.index)[0]
    luck = np.random.default_rng(0).random(units.max() + 1)
    X = X[luck[units] < MOST_ROWS / len(X)].reset_index(drop=True)
    return Table(name, X.drop(columns="target"), X["target"].to_numpy(), time, subject)


def generate(
    name: str,
    seed: int,
    *,
    n_rows: int = 8000,
    days: int = 0,
    step: int = 1,
    day_effect: float = 0,
    wave: float = 0,
    trend: float = 0,
    season: float = 0,
    drift: float = 0,
    immature_days: int = 0,
    subjects: int = 0,
    own_effect: float = 0,
) -> Table:
    """Draw a table in random order, of which 8% is rare."""
    rng = np.random.default_rng([seed, *name.encode()])
    x = rng.normal(size=(n_rows, 5))
    X = pd.DataFrame({"plan": rng.choice(["basic", "plus", "pro"], n_rows)})
    log_odds = rng.logistic(size=n_rows) + 0.5 * (X["plan"] == "basic").to_numpy()
    if subjects:
        activity = rng.gamma(2, size=subjects)
        who = rng.choice(subjects, n_rows, p=activity / activity.sum())
        x[:, 2:] = rng.normal(size=(subjects, 3))[who]
        log_odds += own_effect * rng.normal(size=subjects)[who]
        X["ref"] = [f"K{number}" for number in rng.permutation(subjects)[who]]
    if days:
        day = rng.integers(days // step, size=n_rows) * step
        progress = (day - day.mean()) / day.std()
        slow = np.convolve(rng.normal(size=days + 60), np.hanning(61), "valid")
        log_odds += day_effect * rng.normal(size=days)[day] + trend * progress
        log_odds += wave * slow[day] / slow.std()
        log_odds += season * 2**0.5 * np.sin(2 * np.pi * (day / 365.25 + rng.random()))
        x[:, 1] += drift * progress
        X["when"] = np.datetime_as_string(np.datetime64("2019-01-01") + day)
    log_odds += (
        x[:, 0] + 0.6 * np.abs(x[:, 1]) + 0.7 * x[:, 2] + 0.4 * x[:, 0] * x[:, 3]
    )
    X[[f"x{j}" for j in range(5)]] = x.round(3)
    y = (log_odds > np.quantile(log_odds, 0.92)).astype(int)
    columns = "when" if days else None, "ref" if subjects else None
    return Table(name, X, y, *columns, immature_days)


def cut_by_time(table: Table, number: int) -> Cut:
    """Fit on the first half, two thirds or four fifths; test on the next rows."""
    times = pd.to_datetime(table.X[table.time], utc=True)
    share = (0.5, 2 / 3, 0.8)[number]
    edge, end = times.quantile([share, min(1.5 * share, 1)], interpolation="lower")
    train, test = (times < edge).to_numpy(), times.between(edge, end).to_numpy()
    y = table.y.copy()
    if table.immature_days:  # The newest outcomes have not all been reported yet.
        age = (edge - times).dt.days.to_numpy() / table.immature_days
        y[np.random.default_rng(number).random(len(y)) > age] = 0
    tests = {"later": (table.X[test], table.y[test])}
    return Cut(f"{table.name} later {number}", table.X[train], y[train], tests)


def cut_by_subject(table: Table, number: int) -> Cut:
    """Hold out a third of the subjects, and a quarter of the other subjects' rows."""
    rng, codes = np.random.default_rng(number), pd.factorize(table.X[table.subject])[0]
    new = (rng.permutation(codes.max() + 1) % 3 == 0)[codes]
    train = ~new & (rng.random(len(new)) > 0.25)
    known = ~train & np.isin(codes, codes[train])
    tests = {"new": new, "known": known}
    tests = {kind: (table.X[rows], table.y[rows]) for kind, rows in tests.items()}
    return Cut(f"{table.name} subjects {number}", table.X[train], table.y[train], tests)


def cut_at_random(table: Table, number: int) -> Cut:
    """Hold out a third of the rows, whatever their dates and subjects."""
    test = np.random.default_rng(number).permutation(len(table.y)) % 3 == 0
    tests = {"shuffled": (table.X[test], table.y[test])}
    return Cut(f"{table.name} shuffled {number}", table.X[~test], table.y[~test], tests)


def cuts(names: list[str], folder: Path, n_cuts: int) -> Iterator[Cut]:
    """Yield each cut that a table allows. A generated table is drawn anew for each."""
    for number in range(n_cuts):
        for name in names:
            table = load(name, folder, number)
            if table.time:
                yield cut_by_time(table, number)
            if table.subject:
                yield cut_by_subject(table, number)
            if number == 0 or name in REAL:
                yield cut_at_random(table, number)
