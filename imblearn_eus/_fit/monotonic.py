"""Monotonic constraints: the minority's score only rises, or falls, with a column.

A stack's weights are never negative and its calibration rises, so a constraint that
holds in every member holds in the probabilities. A learner that cannot keep one is not
shown that column.
"""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import count
from numbers import Real
from typing import Any

import numpy as np

from imblearn_eus._base.aliases import Array, Floats
from imblearn_eus._fit.classifiers import ClassifierLearner
from imblearn_eus._fit.families import FAMILIES
from imblearn_eus._fit.learners import Learned, Learner, Training
from imblearn_eus._model.encoded import EncodedRows
from imblearn_eus._model.members import Member
from imblearn_eus._model.reader import Reader


def find_directions(constraints: Any, reader: Reader, n_classes: int) -> Array | None:
    """Return -1, 0 or 1 for each dense column; None if there is no constraint."""
    if constraints is None:
        return None
    names = list(getattr(reader.encoder, "columns_", ()))
    if not isinstance(constraints, Mapping):
        if np.ndim(constraints) != 1 or len(names) not in (0, len(constraints)):
            raise ValueError(
                "monotonic_cst must be a dict from column names to -1, 0 or 1, or a "
                f"list with one of those for each column; got {constraints!r}."
            )
        constraints = dict(zip(names or count(), constraints, strict=False))
    directions = np.zeros(reader.n_dense, dtype=np.intp)
    for name, direction in constraints.items():
        if not isinstance(direction, Real) or direction not in (-1, 0, 1):
            raise ValueError(
                f"monotonic_cst[{name!r}] must be -1, 0 or 1; got {direction!r}."
            )
        if direction or name not in names:
            directions[reader.locate_number(name, "monotonic_cst")[0]] = constraints[
                name
            ]
    if directions.any() and n_classes > 2:
        raise ValueError(f"monotonic_cst needs two classes, but y has {n_classes}.")
    return directions if directions.any() else None


def usable_families(families: dict[str, Any], directions: Array) -> dict[str, Any]:
    """Leave out the families that cannot keep constraints, if every column has one."""
    if not directions.all():
        return families
    kept = {
        name: family
        for name, family in families.items()
        if isinstance(family, str)
        and all(learner.monotonic(directions) for learner in FAMILIES[family])
    }
    if not kept:
        raise ValueError(
            "monotonic_cst constrains every column, and none of the families "
            f"{list(families)} can keep a constraint. Add 'linear' or 'boosting'."
        )
    return kept


def constrain(
    families: Mapping[str, list[Learner]], directions: Array
) -> dict[str, list[Learner]]:
    """Return learners that keep the constraints, or else do not see those columns."""

    def convert(learner: Learner) -> Learner:
        columns = np.flatnonzero(directions)
        if isinstance(learner, ClassifierLearner):
            return learner.without(columns)
        return learner.monotonic(directions) or _BlindLearner(learner, columns)

    return {name: list(map(convert, own)) for name, own in families.items()}


@dataclass(frozen=True, eq=False)
class _BlindLearner(Learner):
    """A learner to which some columns are constant."""

    learner: Learner
    columns: Array

    def cross_fit(self, training: Training, rng: np.random.RandomState) -> Learned:
        learned = self.learner.cross_fit(self._blind(training), rng)
        blind = [_BlindMember(each, self.columns) for each in learned.fold_members]
        return replace(learned, fold_members=blind)

    def condense(
        self, member: Any, training: Training, rng: np.random.RandomState
    ) -> Member:
        training = self._blind(training)
        condensed = self.learner.condense(member, training, rng)
        return condensed.held_at(training.X[:1], self.columns)

    def _blind(self, training: Training) -> Training:
        X, probes = (_flatten(x, self.columns) for x in (training.X, training.probes))
        return replace(training, X=X, probes=probes)


@dataclass(frozen=True, eq=False)
class _BlindMember(Member):
    """One fold's member, for as long as a fit lasts."""

    member: Member
    columns: Array

    def score(self, rows: EncodedRows) -> Floats:
        return self.member.score(_flatten(rows, self.columns))


def _flatten(rows: EncodedRows, columns: Array) -> EncodedRows:
    dense, knots = rows.dense.copy(), rows.scaler.knots
    dense[:, columns] = knots[columns, knots.shape[1] // 2]
    return replace(rows, dense=dense)
