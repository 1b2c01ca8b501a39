"""Our methods against their peers, on the same folds of fourteen data sets."""

from imblearn.ensemble import BalancedBaggingClassifier, RUSBoostClassifier
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.model_selection import TunedThresholdClassifierCV

from benchmarks.command import Options, run, show
from benchmarks.data import load, load_suite
from imblearn_eus import compare, compare_datasets
from imblearn_eus.metrics import make_scorers

OURS = {
    "AutoEUSClassifier": "auto",
    "EUSClassifierCV": "eus_cv",
    "EUSClassifier": "eus",
}
PEERS = {
    "SVC": "no_sampling",
    "SVC, class weights": "class_weight",
    "SVC, under-sampling": "under_sampling",
    "SVC, SMOTE": "smote",
    "SVC, SMOTE, grid search": "smote_tuned",
    "Logistic regression, class weights": "logistic",
    "LightGBM, tuned threshold": "boosting",
    "SVC, class weights, grid search": "class_weight_tuned",
    "BalancedBagging, SVC": "balanced_bagging",
    "BalancedBagging, trees": BalancedBaggingClassifier(n_estimators=30),
    "BalancedRandomForest": "balanced_random_forest",
    "EasyEnsemble": "easy_ensemble",
    "RUSBoost": RUSBoostClassifier(),
    "HistGradientBoosting, tuned threshold": TunedThresholdClassifierCV(
        HistGradientBoostingClassifier(), scoring=make_scorers(1)["g_mean"]
    ),
}
# The tuned and the balanced leaders, with the two plain baselines that users know.
STRONGEST = (
    *("LightGBM, tuned threshold", "Logistic regression, class weights"),
    *("SVC, SMOTE, grid search", "SVC, SMOTE", "SVC, class weights, grid search"),
    *("BalancedBagging, SVC", "BalancedRandomForest"),
)
METRICS = ["g_mean", "f1", "roc_auc", "average_precision", "fit_time"]


def suite(options: Options) -> None:
    """Compare with all fourteen peers."""
    _rank(options, PEERS)


def strongest(options: Options) -> None:
    """Compare with seven of the peers, for a shorter run."""
    _rank(options, {name: PEERS[name] for name in STRONGEST})


def _rank(options: Options, peers: dict[str, object]) -> None:
    """Rank the methods, and set ours against the best peer on each set."""
    study = compare_datasets(
        load_suite(options.data, options.quick),
        methods=OURS | peers,
        cv=3 if options.quick else options.folds,
        memory=options.memory,
        n_jobs=options.jobs,
        random_state=0,
    )
    # A method that fails in a fold is credited with the mean of its other folds.
    by_set = study.scores.groupby(["method", "dataset"], sort=False)[METRICS].mean()
    g_means = by_set["g_mean"].unstack(0, sort=False)
    means = by_set.groupby("method").mean().sort_values("g_mean", ascending=False)
    ranks = g_means.rank(axis=1, ascending=False, na_option="bottom")
    means.insert(1, "mean rank", ranks.mean())
    means["failed fits"] = (
        study.scores["g_mean"].isna().groupby(study.scores["method"]).sum()
    )
    show("Means over the suite", means, digits=4)

    table = g_means[[*OURS, "LightGBM, tuned threshold"]].copy()
    table["best peer"] = g_means[list(peers)].max(axis=1)
    table.loc["mean"] = table.mean()
    table["which"] = g_means[list(peers)].idxmax(axis=1)
    show("G-mean by data set", table, digits=4)
    for name in ("AutoEUSClassifier", "EUSClassifierCV"):
        tests = study.wilcoxon(reference=name)[["wins", "ties", "losses", "p_value"]]
        tests = tests.rename(columns={"p_value": "Wilcoxon-Holm p"})
        tests["Nemenyi p"] = study.posthoc()[name]
        show(f"{name} against each method, by G-mean", tests)
    print(f"\nFriedman's p-value is {study.friedman().p_value:.1e}.")


def trees_on_churn(options: Options) -> None:
    """Compare on data that follow rules, where trees should do better."""
    names = "BalancedRandomForest", "HistGradientBoosting, tuned threshold"
    result = compare(
        *load("churn", options.data),
        methods=OURS | {"Hybrid": "hybrid"} | {name: PEERS[name] for name in names},
        cv=3 if options.quick else options.folds,
        n_jobs=options.jobs,
        random_state=0,
    )
    show("Churn", result.summary()[["g_mean", "a_plus", "precision", "f1"]])


if __name__ == "__main__":
    run(__doc__, [suite, strongest, trees_on_churn])
