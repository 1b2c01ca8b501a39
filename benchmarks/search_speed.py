"""EUSClassifierCV's fit, against a grid search around balanced bagging."""

from functools import partial
from pathlib import Path

from sklearn.model_selection import GridSearchCV, train_test_split
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler, scale
from sklearn.svm import SVC

from benchmarks.command import Options, run, show
from benchmarks.data import cut, load
from benchmarks.measure import (
    MIB,
    in_fresh_process,
    median_times,
    private_memory,
    time_and_memory,
)
from benchmarks.release import released
from benchmarks.speed import bagging, race, real_sets, report
from imblearn_eus import EUSClassifierCV
from imblearn_eus.metrics import g_mean_score, make_scorers


def against_release(options: Options) -> None:
    """Race the default search against that of the --released checkout."""
    settings = {"n_jobs": options.jobs, "random_state": 0}
    with released(options.released, "EUSClassifierCV", **settings) as release:
        models = {"ours": EUSClassifierCV(**settings)} | release
        rows = {k: race(models, v, options) for k, v in real_sets(options).items()}
    report("EUSClassifierCV", rows, options)


def against_grid_search(options: Options) -> None:
    """Search the same values of C and gamma both ways."""
    rows = {}
    for name in ("mammography", "ozone_level_8hr"):
        X, y = load(name, options.data)
        X, y = cut((X, y), 1000) if options.quick else (X, y)
        X, X_test, y, y_test = train_test_split(
            X, y, test_size=0.2, stratify=y, random_state=0
        )
        ours = EUSClassifierCV(n_jobs=2, random_state=0)
        grid = {
            "estimator__C": ours.Cs,
            "estimator__gamma": [gamma / X.shape[1] for gamma in ours.gammas],
        }
        # The cores go to the search, where they help the peer most.
        bags = bagging(SVC(), 20).set_params(n_jobs=None)
        search = GridSearchCV(bags, grid, scoring=make_scorers()["g_mean"], n_jobs=2)
        models = {"peer": make_pipeline(StandardScaler(), search), "ours": ours}
        fits = {key: partial(model.fit, X, y) for key, model in models.items()}
        times = median_times(fits, 1 if options.quick else 3)
        rows[name] = {
            "times as fast": times["peer"] / times["ours"],
            "fit, s": times["ours"],
            "grid search, s": times["peer"],
            "G-mean": g_mean_score(y_test, ours.predict(X_test)),
            "grid search's G-mean": g_mean_score(
                y_test, models["peer"].predict(X_test)
            ),
        }
    show("Against GridSearchCV", rows)


def _fit_covertype(folder: Path | None, repeats: int) -> dict[str, float]:
    X, y = load("covertype", folder)
    ours, held = EUSClassifierCV(n_jobs=2, random_state=0), private_memory() / MIB
    added = time_and_memory(partial(ours.fit, X, y))[1]
    peer = partial(bagging(SVC(), 20).fit, scale(X), y)
    times = median_times({"ours": partial(ours.fit, X, y), "peer": peer}, repeats)
    return {
        "fit, s": times["ours"],
        "times one BB fit": times["ours"] / times["peer"],
        "whole process, MiB": held + added,
        "best_score_": ours.best_score_,
    }


def covertype(options: Options) -> None:
    """Fit all 286,048 rows."""
    row = in_fresh_process(_fit_covertype, options.data, 1 if options.quick else 3)
    show("Covertype", {"286,048 x 10": row})


if __name__ == "__main__":
    run(__doc__, [against_release, against_grid_search, covertype])
