"""The report: gathering what is known of a model, and showing it as one page."""

import html
import json
from collections.abc import Hashable, Sequence
from copy import deepcopy
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import issparse
from sklearn.utils.validation import check_consistent_length, check_is_fitted

from imblearn_eus._base.aliases import Array, Estimator, Table
from imblearn_eus._base.atomic_writes import FilePath, write_text
from imblearn_eus._base.checks import check_choice, require
from imblearn_eus._base.saved import fingerprint
from imblearn_eus._base.user_warnings import collect_warnings, warn
from imblearn_eus._data.bins import cut_column
from imblearn_eus._data.labels import check_labels, warn_if_misaligned
from imblearn_eus._data.manifest import MANY_SEEN, is_training_table
from imblearn_eus._data.periods import Periods
from imblearn_eus._data.routing import final_step
from imblearn_eus._fit.objectives import Cost
from imblearn_eus._report.results import Bins, Outcomes, mean_costs, tabulate
from imblearn_eus._tables.categorical import keys
from imblearn_eus._tables.cells import MISSING
from imblearn_eus._tables.columns import MeasuredColumn
from imblearn_eus._tables.frames import Frame, as_table
from imblearn_eus._tables.inference import infer_column
from imblearn_eus._tables.structure import time_column

_MOST_COLUMNS = 200  # that are listed
_MOST_CATEGORIES, _MOST_RANGES = 12, 5  # of a ``by`` column
_FEW_CASES = 30
_RATE_GAP = 1.2  # a smaller ratio of the true to the predicted rate is not worth a word


class Report:
    """What :func:`make_report` found. A notebook shows it as the page."""

    __module__ = "imblearn_eus"

    def __init__(self, contents: dict[str, Any]) -> None:
        self._contents = contents

    def to_dict(self) -> dict[str, Any]:
        """Return everything on the page, as values that JSON can hold."""
        return deepcopy(self._contents)

    def to_html(self) -> str:
        """Return the page. It has no scripts, and loads nothing from elsewhere."""
        require("auto", "jinja2")
        from imblearn_eus._report.page import render

        return render(self._contents)

    def save(self, path: FilePath) -> None:
        """Write the page to an ``.html`` file, or ``to_dict()`` to a ``.json`` file."""
        suffix = Path(path).suffix.lower()
        check_choice(
            "The ending of a report's path", suffix, (".html", ".htm", ".json")
        )
        if suffix == ".json":
            write_text(json.dumps(self._contents, indent=1, allow_nan=False), path)
        else:
            write_text(self.to_html(), path)

    def _repr_html_(self) -> str:
        # In a frame, the page's styles and the notebook's leave each other alone.
        style = "width:100%;height:48rem;border:0"
        page = html.escape(self.to_html())
        return (
            f'<iframe sandbox title="Report" style="{style}" srcdoc="{page}"></iframe>'
        )


def make_report(
    model: Estimator,
    X: Table = None,
    y: ArrayLike | None = None,
    by: Hashable | Sequence[Hashable] | None = None,
) -> Report:
    """Describe a fitted model and its results, for a manager and for a reviewer.

    Parameters
    ----------
    model : estimator
        A fitted estimator of this package, or a pipeline that ends in one.
    X : table of shape (n_samples, n_features), default=None
        New rows. Without them, or without their labels, the results are those of the
        rows that ``fit`` held out. So they are if X is the training table.
    y : array-like of shape (n_samples,), default=None
        The labels of X.
    by : column name or list of them, default=None
        Columns of X, for each of whose values or ranges the results are also given.
        The model need not use them. This needs ``y``.

    Returns
    -------
    Report
        It has ``save(path)``, ``to_html()`` and ``to_dict()``.

    Examples
    --------
    >>> from imblearn_eus import EUSClassifierCV, datasets, make_report
    >>> X, y = datasets.make_spiral(random_state=0)
    >>> report = make_report(EUSClassifierCV(cv=3, random_state=0).fit(X, y))
    >>> figures = report.to_dict()["results"]["classes"][0]["figures"]
    >>> figures["recall"]["low"] < figures["recall"]["value"]
    True
    """
    own = final_step(model)[1]
    if not hasattr(type(own), "fingerprint_"):
        raise TypeError(
            "model must be an estimator of this package, or a pipeline that ends in "
            f"one; got {type(own).__name__}."
        )
    check_is_fitted(own)
    if y is not None and X is None:
        raise ValueError("y needs the rows that it labels: pass X too.")
    if by is not None and y is None:
        raise ValueError("`by` needs X and y. They may be the training table.")
    if y is None and not hasattr(own, "_held_out_answers"):
        raise ValueError(
            f"{type(own).__name__} keeps no held-out scores, so its report needs new "
            "rows and their labels: pass X and y."
        )
    X, labels = None if X is None else as_table(X), own._order.by_code.tolist()
    with collect_warnings() as caught:
        outcomes, groups, source = _find_outcomes(model, X, y, by)
        is_new = X is not None and source != "training table"
        is_scored = source in ("new rows", "fitted rows")
        cost = _describe_cost(model, outcomes, X if is_scored else None)
        drift = _describe_drift(own, X) if is_new and own is model else None
        batch = _describe_batch(model, X, labels) if is_new and y is None else None
    contents = {
        "source": source,
        "labels": labels,
        "results": tabulate(outcomes, labels, groups),
        "cost": cost,
        "new_rows": batch,
        "drift": drift,
        "columns": _describe_columns(own, labels),
        "model": _describe_model(model, own),
    }
    warned = [*getattr(own, "_cautions", ()), *map(str, caught)]
    contents["findings"] = list(dict.fromkeys([*warned, *_find_concerns(contents)]))
    return Report(contents)


def _find_outcomes(
    model: Estimator, X: Table, y: ArrayLike | None, by: Any
) -> tuple[Outcomes, dict[str, Bins], str]:
    """Return the rows to judge by, their subgroups, and where they come from."""
    own = final_step(model)[1]
    if y is None:
        return _held_out(own), {}, "held-out rows"
    codes = own._order.codes_of(check_labels(y, "y")).astype(np.intp)
    check_consistent_length(range(X.shape[0]), codes)
    warn_if_misaligned(X, y=y)
    if len(present := np.unique(codes)) < 2:
        raise ValueError(
            f"Every row has the label {own._order.by_code.tolist()[present[0]]!r}. A "
            "report needs rows of at least two classes, or no y."
        )
    groups = _subgroups(X, by)
    if not is_trained_on(model, X, codes):
        if (share := share_seen(model, X)) >= MANY_SEEN:
            warn(
                f"The model was fitted on about {share:.0%} of these rows, so the "
                "figures are too good. Judge it by the other rows alone."
            )
        return _answer(model, X, codes), groups, "new rows"
    if hasattr(own, "cv_decision_function_"):
        scored = ~np.isnan(
            own.cv_decision_function_.reshape(len(own.cv_decision_function_), -1)[:, 0]
        )
        held_out = _held_out(own)
        # After with_calibration, the held-out rows are those of another table.
        if len(scored) == len(codes) and np.array_equal(codes[scored], held_out.codes):
            kept = {
                name: (names, bins[scored]) for name, (names, bins) in groups.items()
            }
            return held_out, kept, "training table"
    return _answer(model, X, codes), groups, "fitted rows"


def is_trained_on(model: Estimator, X: Table, codes: Array) -> bool:
    """Know the table by its hash; or in other types and order, by its histograms."""
    own = final_step(model)[1]
    manifest = getattr(own, "_manifest", {})
    if is_training_table(manifest, X, codes, own._most_hashed_cells):
        return True
    return (
        getattr(model, "_histograms", None) is not None
        and sorted(np.bincount(codes)) == sorted(manifest["class_rows"])
        and model._histograms.are_of(model._reader.parse(X, quickly=False))
    )


def share_seen(model: Estimator, X: Table) -> float:
    """Estimate which share of X was in the training table, if the model can tell."""
    return float(model._share_seen(X)) if hasattr(model, "_share_seen") else 0.0


def _held_out(model: Estimator) -> Outcomes:
    answers, periods = model._held_out_answers(), getattr(model, "_periods", None)
    if periods is not None and len(periods.blocks) != len(answers.codes):
        periods = None
    codes, predicted = answers.codes.astype(np.intp), answers.predicted.astype(np.intp)
    subjects = model._held_out_subjects()
    return Outcomes(
        codes,
        predicted,
        answers.probabilities,
        True,
        answers.weights,
        subjects,
        periods,
    )


def _answer(model: Estimator, X: Table, codes: Array) -> Outcomes:
    """Score new rows, and read their subjects and times if the model knows of any."""
    own = final_step(model)[1]
    order, is_calibrated = own._order, hasattr(own, "_held_out_answers")
    if is_calibrated:
        predicted, scores = (
            own._predict_with_proba(X)
            if own is model
            else (model.predict(X), model.predict_proba(X))
        )
    else:
        predicted, scores = model.predict(X), model.decision_function(X)
        scores = np.c_[-scores, scores] if scores.ndim == 1 else scores
    structure = _read_structure(own, X, codes) if own is model else (None, None)
    answers = order.codes_of(predicted).astype(np.intp), scores[:, order.positions]
    return Outcomes(codes, *answers, is_calibrated, np.ones(len(codes)), *structure)


def _read_structure(
    model: Estimator, X: Table, codes: Array
) -> tuple[Array | None, Periods | None]:
    time, group = (getattr(model, name, None) for name in ("time_", "group_"))
    if issparse(X) or (time is None and group is None):
        return None, None
    frame, subjects, periods = Frame(X).with_index(), None, None
    places = frame.find(name for name in (time, group) if name is not None)
    if group in places:
        names = keys(frame.cells(places[group])).take()
        known = np.unique(names, return_inverse=True)[1]
        subjects = np.where(names == "", -1 - np.arange(len(names)), known)
    if time in places:
        columns = (
            model._reader.encoder._encoding.columns
            if model._reader.transformer is None
            else ()
        )
        column = next((c for c in columns if c.name == time), None)
        cells = frame.cells(places[time])
        column = column if isinstance(column, MeasuredColumn) else time_column(cells)
        times = column.seconds(cells)
        if not np.isnan(times).all():
            times = np.where(np.isnan(times), np.nanmedian(times), times)
            periods = Periods.cut(times, codes, column.kind == "date")
    return subjects, periods


def _subgroups(X: Table, by: Any) -> dict[str, Bins]:
    if by is None:
        return {}
    frame = Frame(X)
    wanted = (
        [by]
        if np.isscalar(by) or (isinstance(by, tuple) and by in frame.names)
        else list(by)
    )
    if not all(isinstance(name, Hashable) for name in wanted) or len(
        wanted
    ) == frame.n_rows > len(frame.names):
        raise ValueError("`by` takes the names of columns of X, and not their values.")
    places, groups = frame.find(wanted), {}
    for name in wanted:
        if name not in places:
            raise ValueError(f"`by` names {name!r}, which is not a column of X.")
        cells = frame.cells(places[name])
        column = infer_column(cells)
        is_measured = isinstance(column, MeasuredColumn) and cells.values.dtype != bool
        values = (column.parse(cells) if is_measured else cells.as_text(MISSING)).take()
        is_few = not is_measured or len(np.unique(values)) <= _MOST_CATEGORIES
        groups[str(name) or " "] = cut_column(
            values, _MOST_CATEGORIES if is_few else _MOST_RANGES
        )
    return groups


def _describe_cost(
    model: Estimator, rows: Outcomes, X: Table
) -> dict[str, float] | None:
    """Return the costs per row of a model that aims at them. No X means held out."""
    own = final_step(model)[1]
    if not isinstance(objective := getattr(own, "objective", None), Cost):
        return None
    costs = None
    if getattr(own, "_row_costs", None) is not None:
        if X is not None and own is not model:
            return None
        costs = own._known_costs() if X is None else own._costs_of(X)
        if costs is None:  # The objective came after fit, which kept no such costs.
            return None
    is_rare, is_wrong = rows.codes == 0, rows.codes != rows.predicted
    return mean_costs(objective, costs, is_rare, is_wrong, rows.weights)


def _describe_batch(model: Estimator, X: Table, labels: list[Any]) -> dict[str, Any]:
    flagged = model.predict(X) == labels[0]
    return {"rows": len(flagged), "share_flagged": float(flagged.mean())}


def _describe_drift(model: Estimator, X: Table) -> list[dict[str, Any]] | None:
    if getattr(model, "_histograms", None) is None:
        return None
    table = model.drift(X).sort_values(["drifted", "psi"], ascending=False)
    return [
        {
            "column": str(name),
            "psi": float(row["psi"]) if np.isfinite(row["psi"]) else None,
            "drifted": bool(row["drifted"]),
            "detail": str(row["detail"]),
        }
        for name, row in table.head(_MOST_COLUMNS).iterrows()
    ]


def _describe_columns(model: Estimator, labels: list[Any]) -> dict[str, Any] | None:
    """Return each column's importance, effect and reading, the weightiest first."""
    if not hasattr(model, "_named_importances"):
        return None
    shares, importance = model._named_importances(), getattr(model, "_importance", None)
    effects = {} if importance is None else {e.source: e for e in importance.effects}
    reader, readings = getattr(model, "_reader", None), {}
    if reader is not None and reader.transformer is None and model.encoder_ is not None:
        readings = {c.name: c for c in model.encoder_._encoding.columns}
    names, listed = list(shares), []
    order = np.argsort([-shares[name] for name in names], kind="stable")
    for place in order[:_MOST_COLUMNS].tolist():
        column, effect = readings.get(names[place]), effects.get(place)
        listed.append(
            {
                "name": str(names[place]),
                "importance": float(shares[names[place]]),
                "kind": "numeric" if column is None else column.kind,
                "detail": "" if column is None else column.detail,
                "effect": effect
                and {
                    "label": labels[effect.code],
                    "direction": effect.direction,
                    "bins": list(effect.bins),
                    "odds_ratios": np.exp(effect.log_odds.clip(-20, 20)).tolist(),
                },
            }
        )
    return {"count": len(names), "held_out": importance is not None, "listed": listed}


def _describe_model(model: Estimator, own: Estimator) -> dict[str, Any]:
    manifest = getattr(own, "_manifest", {})
    objective = getattr(own, "objective", None)
    return {
        "estimator": type(own).__name__,
        "objective": None if objective is None else str(objective),
        "families": dict(getattr(own, "family_weights_", {})),
        "structure": list(getattr(own, "structure_", ())),
        "fingerprint": own.fingerprint_ if own is model else fingerprint(model),
        **{
            key: manifest.get(key)
            for key in ("label", "rows", "table_hash", "date", "versions")
        },
    }


def _find_concerns(contents: dict[str, Any]) -> list[str]:
    """Return what a reader should know before trusting the figures, and what to do."""
    found = {
        "training table": [
            "These rows are the training table, on which a model looks better than it "
            "is. So each row is judged by members that were not fitted on it."
        ],
        "fitted rows": [
            "These rows are the training table, so every figure is too good. Make the "
            "report from other rows."
        ],
    }.get(contents["source"], [])
    if drifted := [row["column"] for row in contents["drift"] or () if row["drifted"]]:
        more = f" and {len(drifted) - 5} more" * (len(drifted) > 5)
        found.append(
            f"These rows differ from the training rows in {', '.join(drifted[:5])}"
            f"{more}. Check how they were made; if the change is real, fit again."
        )
    for one in contents["results"]["classes"]:
        figures, label = one["figures"], one["label"]
        rate, predicted = figures["rate"], figures.get("mean_probability")
        if predicted and _has_moved(rate, predicted, figures["rows"]):
            found.append(
                f"{rate['value']:.1%} of the rows are {label!r}, where the model "
                f"expected {predicted:.1%}. Its probabilities are too "
                f"{'low' if predicted < rate['value'] else 'high'}. If the new rate "
                "will last, recalibrate the model: with_calibration in Python, or the "
                "command evaluate --recalibrate."
            )
        if figures["roc_auc"]["low"] <= 0.5:
            found.append(
                f"The model may be no better than chance at finding {label!r}."
            )
        elif figures["cases"] < _FEW_CASES:
            found.append(
                f"Only {figures['cases']} rows are {label!r}, so its figures are rough."
            )
    return found


def _has_moved(rate: dict[str, float], predicted: float, n_rows: int) -> bool:
    """Tell whether a rate is far from the predicted one, and beyond chance.

    A step in the rate widens its interval over blocks of time, so rows count too.
    """
    is_outside = not rate["low"] <= predicted <= rate["high"]
    gap = abs(rate["value"] - predicted)
    is_sure = is_outside or gap > 5 * np.sqrt(predicted * (1 - predicted) / n_rows)
    return bool(is_sure and not 1 / _RATE_GAP < rate["value"] / predicted < _RATE_GAP)
