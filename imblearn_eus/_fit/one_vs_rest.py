"""The two-class problems that a task is made of, and a stack for each."""

import sys
from dataclasses import dataclass
from functools import partial
from numbers import Integral
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from imblearn_eus._base.aliases import Array, Floats, Table
from imblearn_eus._base.parallel import Workers
from imblearn_eus._base.seeds import draw_seeds
from imblearn_eus._base.user_warnings import warn
from imblearn_eus._data.copies import find_copies
from imblearn_eus._data.folds import (
    Split,
    check_held_out,
    check_minority_size,
    make_folds,
    trainable_folds,
)
from imblearn_eus._data.labels import (
    MINORITY,
    ClassOrder,
    Target,
    check_groups,
    warn_if_misaligned,
)
from imblearn_eus._data.sample import Sample
from imblearn_eus._data.structure import Structure
from imblearn_eus._fit.families import make_learners
from imblearn_eus._fit.learners import Training
from imblearn_eus._fit.made_columns import Material
from imblearn_eus._fit.monotonic import constrain
from imblearn_eus._fit.stack import StackFit, fit_stack, make_probes
from imblearn_eus._model.encoded import EncodedRows

MAX_CLASSES = 100

_ONE_FOR_THE_CLASS = ClassOrder(np.array([0, 1]), np.array([1, 0]))


@dataclass(frozen=True, eq=False)
class Problems:
    """The minority against the majority, or else each class against the rest."""

    target: Target
    cv: Any  # a number of folds, or a list of splits
    groups: Array | None
    copies: Array | None
    times: Floats | None = None

    @classmethod
    def plan(
        cls,
        cv: Any,
        X: Table,
        target: Target,
        groups: ArrayLike | None,
        sample: Sample,
        rows: EncodedRows,
        structure: Structure,
        rng: np.random.RandomState,
    ) -> "Problems":
        """Return the sample's problems. The user's splitter sees the whole table.

        ``structure`` decides the folds, unless ``groups`` or a splitter does.
        """
        warn_if_misaligned(X, groups=groups)
        copies = find_copies(rows.given, sample.target)
        is_count = cv is None or isinstance(cv, Integral)
        if is_count and groups is None:
            own = structure.take(target.used_rows.searchsorted(sample.rows))
            subjects = _subjects_to_hold_out(own, sample.target)
            return cls(sample.target, cv, subjects, copies, own.times)
        if groups is None and structure.subjects is not None and _takes_groups(cv):
            groups = np.zeros(len(target.codes), dtype=np.intp)
            groups[target.used_rows] = structure.subjects
        if not is_count:
            first = None if copies is None else sample.expand(sample.rows[copies], 0)
            [seed] = draw_seeds(rng, 1)
            cv = sample.restrict(make_folds(cv, X, target, groups, seed, copies=first))
        if groups is not None:
            groups = check_groups(groups, X.shape[0])[sample.rows]
        return cls(sample.target, cv, groups, copies)

    def __len__(self) -> int:
        return 1 if len(self.target.counts) == 2 else len(self.target.counts)

    def make(self, code: int, seed: int) -> tuple[Target, list[Split]]:
        """Return the target in which this class is the minority, and its splits.

        Each class has folds of its own, so a tiny class costs the others no folds.
        """
        if len(self) == 1:
            splits = trainable_folds(self._split(self.target, seed), self.target)
            check_held_out([test for _, test in splits], self.target)
            return self.target, splits
        codes = (self.target.codes != code).astype(np.int8)
        own = Target(_ONE_FOR_THE_CLASS, codes, np.bincount(codes), self.target.weights)
        units = np.arange(len(codes)) if self.groups is None else self.groups
        if all(len(np.unique(units[codes == side])) > 1 for side in (0, 1)):
            splits = [
                (train, test)
                for train, test in self._split(own, seed)
                if len(test) and own.restricted(train).counts.all()
            ]
            if splits and _holds_out_both(splits, own):
                return own, splits
        warn(
            f"No fold can both train on the class "
            f"{self.target.order.by_code.tolist()[code]!r} and hold some of its "
            f"{own.counts[MINORITY]} row(s) out. It is scored on the rows that it was "
            "fitted on, so held-out figures run high. Merge it with another class, or "
            "add rows."
        )
        rare, common = own.rows_by_code()
        halves = [(common[::2], common[1::2]), (common[1::2], common[::2])]
        splits = self.cv if isinstance(self.cv, list) else halves
        return own, [(np.union1d(rare, a), np.union1d(rare, b)) for a, b in splits]

    def _split(self, target: Target, seed: int) -> list[Split]:
        if isinstance(self.cv, list):
            return self.cv
        return make_folds(
            self.cv, None, target, self.groups, seed, 1, self.copies, self.times
        )


def check_classes(target: Target) -> None:
    """Refuse too many classes, and a lone minority too small to hold any of it out."""
    if (count := len(target.counts)) > MAX_CLASSES:
        raise ValueError(
            f"y has {count:,} classes, and the limit for AutoEUSClassifier is "
            f"{MAX_CLASSES}, because it fits every family for each class. Check that "
            "y is not an identifier; if it is not, merge classes or use another "
            "classifier."
        )
    if count == 2:
        check_minority_size(target, least=3)


def _subjects_to_hold_out(structure: Structure, target: Target) -> Array | None:
    """Return the subjects, unless one of two classes is all in one of them."""
    if (subjects := structure.subjects) is None or len(target.counts) > 2:
        return subjects
    if all(np.ptp(subjects[rows]) for rows in target.rows_by_code()):
        return subjects
    warn(
        f"All the rows of one class have the same {structure.group!r}, so no fold can "
        "hold that subject out. Held-out figures will not hold for new subjects."
    )
    return None


def _takes_groups(cv: Any) -> bool:
    is_splitter = hasattr(cv, "get_metadata_routing")
    return is_splitter and bool(cv.get_metadata_routing().consumes("split", ["groups"]))


def _holds_out_both(splits: list[Split], target: Target) -> bool:
    held_out = np.concatenate([test for _, test in splits])
    return bool(target.restricted(held_out).counts.all())


def fit_stacks(
    families: dict[str, Any],
    problems: Problems,
    rows: EncodedRows,
    material: Material,
    n_jobs: int | None,
    verbose: int,
    rng: np.random.RandomState,
) -> list[StackFit]:
    """Return the fit of each problem, in the order of the class codes."""
    learners = {name: make_learners(f, rows) for name, f in families.items()}
    if material.directions:
        learners = constrain(learners, np.array(material.directions))
    workers, fits = Workers(n_jobs, max(verbose - 1, 0)), []
    labels = problems.target.order.by_code.tolist()[: len(problems)]
    for code, label in enumerate(labels):
        fold_seed, seed = draw_seeds(rng, 2)
        target, splits = problems.make(code, fold_seed)
        probes = make_probes(rows, target, rng)
        subject = f"Class {label!r}: " if len(problems) > 1 else ""
        training = Training(rows, target, splits, probes, workers, material)
        progress = partial(report, verbose, subject=subject)
        fits.append(fit_stack(learners, training, seed, progress))
    return fits


def tabulate(names: list[str], fits: list[StackFit]) -> dict[str, Any]:
    """Return ``cv_results_``: times added up over the stacks, and the rest averaged."""
    results: dict[str, Any] = {"family": names}
    for key in fits[0].results:
        total = np.sum([fit.results[key] for fit in fits], axis=0)
        results[key] = total if key == "fit_time" else total / len(fits)
    return results


def report(verbose: int, text: str, subject: str = "") -> None:
    """Write a line of progress to standard error, if that is asked for."""
    if verbose:
        print(f"{subject}{text}", file=sys.stderr, flush=True)
