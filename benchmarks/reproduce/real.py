"""Kang and Cho's six real problems: Table 2, and the questions that it leaves open."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from imblearn.over_sampling import RandomOverSampler
from imblearn.pipeline import make_pipeline
from imblearn.under_sampling import ClusterCentroids, NearMiss
from sklearn.preprocessing import StandardScaler
from sklearn.svm import SVC

from benchmarks.command import Options, show
from benchmarks.data import load, load_ann_thyroid, load_vehicle, split_at
from benchmarks.reproduce import figures
from benchmarks.reproduce.methods import RULES, paper_methods, tuned
from imblearn_eus import EUSClassifier, compare_datasets
from imblearn_eus._base.aliases import Array, Estimator

PAPER = pd.DataFrame.from_dict(
    {
        "Vehicle 2": [0.7896, 0.8225, 0.8367, 0.8370, 0.8390],
        "Vehicle 3": [0.8161, 0.8503, 0.8672, 0.8643, 0.8663],
        "Ann-thyroid 13": [0.9201, 0.9664, 0.9668, 0.9671, 0.9701],
        "Ann-thyroid 23": [0.9375, 0.9589, 0.9699, 0.9712, 0.9684],
        "Sick-euthyroid": [0.8599, 0.8935, 0.9066, 0.9079, 0.9087],
        "Mammography": [0.7487, 0.9001, 0.9079, 0.9080, 0.9110],
    },
    orient="index",
    columns=["no sampling", "under-sampling", *RULES],
)
MEMBERS = 1, 2, 3, 5, 10, 20, 30, 50, 100


def table_2(options: Options) -> None:
    """Tune every method by the same search, and set its G-mean beside the paper's."""
    Cs, gammas = [1, 10, 100, 1000], [1 / 64, 1 / 16, 1 / 4, 1]
    if options.quick:
        Cs, gammas = [100], [1 / 16, 1 / 4]

    def methods(n_features: int) -> dict[str, Estimator]:
        grid = Cs, [gamma / n_features for gamma in gammas]
        plain = paper_methods(SVC(), PAPER.columns)
        searches = {name: tuned(m, *grid, n_folds=3) for name, m in plain.items()}
        return searches | {"EUSClassifierCV": "eus_cv"}

    scores = _g_means(methods, options, n_seeds=5)
    show("Table 2: mean ± standard deviation over seeds", _with_spread(scores))
    means = scores.groupby("problem", sort=False).mean()
    gaps = means[PAPER.columns] - PAPER
    paper = PAPER.copy()
    for title, table in (("the paper", paper), ("ours less the paper's", gaps)):
        distance = table.abs().mean()
        table.loc["mean"] = table.mean()
        if table is gaps:
            table.loc["mean distance"] = distance
        show(f"Table 2: {title}", table, digits=4)


def members(options: Options) -> None:
    """Vary the number of members of the default ensemble."""
    counts = MEMBERS[: 4 if options.quick else None]
    methods = {str(n): _scaled(EUSClassifier(n_estimators=n)) for n in counts}
    scores = _g_means(lambda _: methods, options, n_seeds=5)
    means = scores.groupby("problem", sort=False).mean()
    figures.members(means, options.output / "members.png")
    spread = scores.groupby("problem").std().mean()
    rows = {"mean G-mean": means.mean(), "mean sd over seeds": spread}
    show("G-mean by number of members", pd.DataFrame(rows).T, digits=4)


def future_work(options: Options) -> None:
    """Try noisy minority copies, and chosen majority rows, inside each member."""
    samplers = {
        "noisy copies": RandomOverSampler(shrinkage=0.5),
        "ClusterCentroids": ClusterCentroids(),
        "NearMiss": NearMiss(),
    }
    n_members = 3 if options.quick else 30
    methods = {"plain EUS": _scaled(EUSClassifier(n_estimators=n_members))}
    for name, sampler in samplers.items():
        member = make_pipeline(sampler, SVC(C=10))
        methods[name] = _scaled(
            EUSClassifier(member, n_members, sampling_strategy=_up_to_four_times)
        )
    scores = _g_means(lambda _: methods, options, n_seeds=3)
    show("Future work: mean ± standard deviation over seeds", _with_spread(scores))


def _up_to_four_times(y: Array) -> dict[int, int]:
    n_majority, n_minority = np.bincount(y)
    return {0: int(min(4 * n_minority, n_majority))}


def _scaled(estimator: Estimator) -> Estimator:
    return make_pipeline(StandardScaler(), estimator)


def _g_means(
    methods: Callable[[int], dict[str, Estimator]], options: Options, n_seeds: int
) -> pd.DataFrame:
    """Return a column per method, and a row per problem and seed."""
    folder, rows = options.data, {}
    problems = {
        "Vehicle 2": (load_vehicle("opel", folder), None),
        "Vehicle 3": (load_vehicle("saab", folder), None),
        "Ann-thyroid 13": load_ann_thyroid(1, folder),
        "Ann-thyroid 23": load_ann_thyroid(2, folder),
        "Sick-euthyroid": (load("sick_euthyroid", folder), None),
        "Mammography": (load("mammography", folder), None),
    }
    for name, ((X, y), n_train) in problems.items():
        for seed in range(options.seeds or (1 if options.quick else n_seeds)):
            study = compare_datasets(
                {name: (X, y)},
                methods=methods(X.shape[1]),
                cv=5 if n_train is None else split_at(n_train, len(y)),
                memory=options.memory,
                n_jobs=options.jobs,
                random_state=seed,
            )
            by_method = study.scores.groupby("method", sort=False)["g_mean"]
            rows[name, seed] = by_method.agg(lambda scores: scores.mean(skipna=False))
    return pd.DataFrame(rows).T.rename_axis(["problem", "seed"])


def _with_spread(scores: pd.DataFrame) -> pd.DataFrame:
    def summarise(values: pd.Series) -> str:
        spread = f" ± {values.std():.3f}" if len(values) > 1 else ""
        return f"{values.mean():.4f}{spread}"

    table = scores.groupby("problem", sort=False).agg(summarise)
    table.loc["mean"] = scores.groupby("seed").mean().apply(summarise)
    return table
