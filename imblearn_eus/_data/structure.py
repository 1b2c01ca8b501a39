"""Finding the column that dates a table's rows, and the one that names their subject.

Rows of one day, or of one customer, are not independent. A model that is scored on
shuffled folds is rewarded for memorising them, which is of no use on later rows or on
new customers. These columns decide the folds, and what the members may not see.
"""

import re
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache

import numpy as np
from scipy.special import fdtrc
from scipy.stats import rankdata

from imblearn_eus._base.aliases import Array, Floats

DAY = 86_400.0
YEAR = 365.2425 * DAY

_SAMPLE = 2000  # rows, or pairs of rows, on which a figure is measured
_WITNESSES = 60  # the most columns on which a subject's rows are compared
_FEW_ROWS, _SOME_ROWS = 20, 50  # per subject
_STRONG_TREND = 0.15  # of ROC AUC, from 0.5

_BIRTH = re.compile(r"birth|geburt|geboorte|naiss|nas?ci[mt]|\b(born|dob|bday|bdate)\b")
_EVENT = re.compile(r"event|order|transact|visit|admi|creat|report|issue|time|^date$")
_TENURE = re.compile(
    r"\b(join|sign(ed)? ?up|hire|enrol|since|first|last|prev|expir|renew)"
)
_MAYBE_TENURE = re.compile(r"start|open|regist|member|subscri|activat|customer|acqui")
_SIDE_EVENT = re.compile(
    rf"{_TENURE.pattern}|regist|open|updat|modif|load|export|extract|ingest|sync"
)
_MEASURE = re.compile(
    r"\b(amount|amt|price|cost|income|salary|balance|score|value|total|count|qty|age"
    r"|quantity|size|weight|length|distance|duration|days|hours|minutes)\b"
)
_STAMP = re.compile(r"time|date|epoch|created|\b(ts|dt|day|at)$")
_KEY = r"(id|uuid|guid|key|no|nr|num|number|code|ref|hash|name)"
_PERSON = (
    r"(customer|cust|client|patient|user|subject|subj|person|participant|respondent"
    r"|member|account|acct|employee|student|household|subscriber|individual|borrower)"
)
_SUBJECT_NAME = re.compile(
    rf"{_PERSON} ?{_KEY}?|.* {_PERSON} ?id|id ?{_PERSON}|[pu]?id"
)
_CATEGORY_NAME = re.compile(
    r"\b(area|city|town|zip|post|region|district|county|country|state|location|product"
    r"|item|model|brand|category|type|title|role|dep[at]|(plz|cep|cp)\b)"
)
_KEY_NAME = re.compile(r".* (id|uuid|guid|key|no|nr|ref)|id .*")


@dataclass(frozen=True, eq=False)
class Variable:
    """A column as floats, with NaN for a missing cell.

    ``kind`` is "number", "date" (seconds since 1970), "category" or "text". The last
    two are numbered in their sorted order.
    """

    name: Hashable
    kind: str
    n_rows: int
    take: Callable[[Array | slice], Floats]  # A large table is never converted whole.
    is_column: bool = True  # or else a level of the index, which no member sees

    @cached_property
    def values(self) -> Floats:
        """The value of every row."""
        return self.take(slice(None))

    @cached_property
    def sample(self) -> Floats:
        """The values of some rows, which are the same for every column."""
        return self.take(_sample_rows(self.n_rows))

    @cached_property
    def words(self) -> str:
        """The name in lower case, with spaces between its words."""
        return _words(self.name)

    @cached_property
    def present(self) -> Floats:
        """The values that are not missing."""
        return self.values[~np.isnan(self.values)]

    @cached_property
    def is_sorted(self) -> bool:
        """Whether the values only rise, or only fall."""
        steps = np.diff(self.present)
        return not ((steps < 0).any() and (steps > 0).any())


@dataclass(frozen=True, eq=False)
class Structure:
    """The time and the subject of a table's rows, as far as they have any."""

    time: Hashable | None = None
    group: Hashable | None = None
    times: Floats | None = None  # a row without a time borrows another row's
    subjects: Array | None = None  # a row without a subject has a code of its own
    identifiers: list[Hashable] = field(default_factory=list)  # never features
    calendar: list[Hashable] = field(default_factory=list)  # all that tells the time
    dated: list[Hashable] = field(default_factory=list)  # of those, each with an effect
    birth_dates: list[Hashable] = field(default_factory=list)  # They measure an age.
    is_date: bool = False  # whether the times are seconds since 1970
    reasons: list[str] = field(default_factory=list)

    def take(self, rows: Array) -> "Structure":
        """Return the structure of some rows."""
        return replace(
            self,
            times=None if self.times is None else self.times[rows],
            subjects=None if self.subjects is None else self.subjects[rows],
        )


def find_structure(
    variables: Sequence[Variable],
    codes: Array,
    time: Variable | str | None,
    group: Variable | str | None,
) -> Structure:
    """Return the structure. ``time`` and ``group`` are a column, "auto" or None."""
    time_reason = group_reason = "it was named"
    others = [v for v in variables if v is not time]
    keys = [] if group is None else _find_keys(others, codes)
    if isinstance(group, str):
        group, group_reason = _choose_subject(keys, variables)
    subjects = None if group is None else _subject_codes(group)
    others = [v for v in others if v is not group]
    dates = [v for v in others if v.kind == "date" and time is not None]
    births = [date.name for date in dates if _is_birth_date(date)]
    tenures = []
    if isinstance(time, str):
        events = [v for v in others if _is_stamp(v) or v in dates]
        events = [event for event in events if event.name not in births]
        tenures = [event for event in events if _is_tenure(event, codes)]
        events = [event for event in events if event not in tenures]
        time, time_reason = _choose_time(events, codes, subjects)
    elif time is not None:
        _check_time(time, codes)

    found = Structure(subjects=subjects, birth_dates=births)
    if time is not None:
        times = time.values.copy()
        lent = np.random.default_rng(0).choice(time.present, np.isnan(times).sum())
        times[np.isnan(times)] = lent
        found = replace(found, time=time.name, times=times, is_date=time.kind == "date")
        found.reasons.append(f"The time is {time.name!r}: {time_reason}.")
        found.calendar.append(time.name)
        found.dated.append(time.name)
        for other in others:
            if other is time or other.name in births or not other.is_column:
                continue
            if other.kind == "number" and _is_clock(other, time):
                found.calendar.append(other.name)
                found.reasons.append(
                    f"{other.name!r} is no feature: it tells the time."
                )
            elif other.kind == "date":
                is_apart = _correlation(other, time) < 0.9
                # Members get no gap to an index, so there the trend must stand for it.
                if time.is_column or not is_apart:
                    found.calendar.append(other.name)
                    found.dated.extend([other.name] * is_apart)
    elif tenures:
        found.reasons.append(
            f"There is no time: {tenures[0].name!r} seems to measure a tenure. Name it "
            "as the time if new rows will have later dates."
        )
    if group is not None:
        found = replace(found, group=group.name)
        found.identifiers.append(group.name)
        found.reasons.append(f"The subject is {group.name!r}: {group_reason}.")
    for key in (key for key in keys if key.variable.is_column):
        name = key.variable.name
        is_used = name in found.calendar or name in found.identifiers
        if not is_used and (why := key.why_unsafe(subjects)):
            found.identifiers.append(name)
            found.reasons.append(f"{name!r} is no feature: {why}.")
    return found


def are_subjects(name: Hashable, sizes: Array, sampled: Array) -> bool:
    """Tell whether values with so many rows each can be subjects, not categories.

    In a sample, a category has as few rows as a subject. ``sizes`` are those in the
    whole table, and ``sampled`` has the code of each row of the sample.
    """
    if _SUBJECT_NAME.fullmatch(_words(name)):
        return True
    sizes = np.sort(sizes)[:-1]  # The largest may be a key such as "guest".
    if not len(sizes):
        return False
    typical = sizes[sizes.cumsum().searchsorted(sizes.sum() / 2)]
    often = np.unique(sizes, return_counts=True)[1].max() >= 0.7 * len(sizes)
    n_repeats = len(sampled) - len(np.unique(sampled))
    lie_together = np.count_nonzero(np.diff(sampled) == 0) >= 0.95 * n_repeats
    return bool(typical <= _SOME_ROWS or np.median(sizes) <= 5 or often or lie_together)


def is_fixed(values: Floats, subjects: Array | None) -> bool:
    """Tell whether there are subjects, and each all but always has one value."""
    if subjects is None:
        return False
    order = np.argsort(subjects, kind="stable")
    changes = np.diff(values[order])[np.diff(subjects[order]) == 0]
    return len(changes) > 0 and bool(np.mean(np.abs(changes) > 0) < 0.02)


def recurs(phases: Array, cycles: Array, times: Floats, codes: Array) -> bool:
    """Tell whether the classes' shares repeat from cycle to cycle, as seasons do.

    Each phase of each cycle, such as each month of each year, is one observation. An
    analysis of variance then sets the phases against the differences between cycles.
    """
    if not len(phases):
        return False
    _, first, place, sizes = np.unique(
        cycles * (phases.max() + 1) + phases,
        return_index=True,
        return_inverse=True,
        return_counts=True,
    )
    full = sizes >= np.median(sizes) / 4
    _, phase, n_cycles = np.unique(
        phases[first[full]], return_inverse=True, return_counts=True
    )
    n_phases, n_cells = len(n_cycles), len(phase)
    if n_phases < 2 or n_cells < 1.5 * n_phases:
        return False
    run, n_tests = times[first[full]] - times[first[full]].mean(), max(codes.max(), 1)
    for code in range(n_tests):
        levels = np.arcsin(np.sqrt(np.bincount(place, codes == code) / sizes))[full]
        levels -= levels.mean() + run * (run @ levels) / (run @ run)
        means = (np.bincount(phase, levels) / n_cycles)[phase]
        between = means @ means / (n_phases - 1)
        within = np.sum((levels - means) ** 2) / (n_cells - n_phases) + 1e-12
        if fdtrc(n_phases - 1, n_cells - n_phases, between / within) < 0.02 / n_tests:
            return True
    return False


def _words(name: Hashable) -> str:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", str(name))
    return " ".join(re.split(r"[\W_]+", spaced)).strip().lower()


def _is_clock(number: Variable, time: Variable) -> bool:
    """Tell whether a number rises with the time, as a year or a serial number does."""
    own, times = number.sample, time.sample
    known = ~np.isnan(own + times)
    steps = np.diff(own[known][np.lexsort((own[known], times[known]))])
    return _correlation(number, time) > 0.8 and bool(np.mean(steps < 0) < 0.005)


def _correlation(first: Variable, second: Variable) -> float:
    """Return Pearson's correlation on the sample, or 0 if a column is constant."""
    both = np.array([first.sample, second.sample])
    both = both[:, np.isfinite(both).all(axis=0)]
    if both.shape[1] < 3 or not np.ptp(both, axis=1).all():
        return 0.0
    return float(np.corrcoef(both / np.abs(both).max(axis=1, keepdims=True))[0, 1])


def _choose_time(
    variables: Sequence[Variable], codes: Array, subjects: Array | None
) -> tuple[Variable | None, str]:
    """Return the date that most likely tells when a row arose."""
    dates = [
        v
        for v in variables
        if len(v.present) >= 0.7 * len(codes) and _spreads_classes(v, codes, 3)
    ]
    # Only a column can have a history, so it goes before an index that repeats it.
    columns = [v for v in dates if v.is_column]
    dates = [
        v
        for v in dates
        if v.is_column or all(_correlation(v, own) < 0.99 for own in columns)
    ]
    if not dates:
        return None, ""

    def doubts(date: Variable) -> tuple[bool, bool, bool, bool, float]:
        return (
            is_fixed(date.values, subjects),
            bool(_SIDE_EVENT.search(date.words)),
            bool(np.ptp(date.present) < DAY),  # as when the rows were exported
            not date.is_sorted,
            date.present.std(),
        )

    best, *rest = sorted(dates, key=doubts)
    if not rest:
        return best, "it is the only column that dates the rows"
    grounds = (
        "it changes between the rows of a subject",
        "the names of the others tell of an earlier or a later event",
        "the others lie within one day",
        "the rows are in its order",
        "it spans the shortest time",
    )
    differs = np.not_equal(doubts(best), doubts(rest[0]))
    return (
        best,
        f"of {len(dates)} dates, {grounds[differs.argmax() if differs.any() else -1]}",
    )


def _check_time(time: Variable, codes: Array) -> None:
    if not _spreads_classes(time, codes, 2):
        raise ValueError(
            f"The time column {time.name!r} cannot divide the rows into blocks: that "
            "needs rows of the commonest class, and of the others, at 2 times or more."
        )


def _spreads_classes(time: Variable, codes: Array, least: int) -> bool:
    """Tell whether common and rare rows each occur at so many distinct times."""
    common, known = codes == codes.max(), ~np.isnan(time.values)
    sides = (time.values[side & known] for side in (common, ~common))
    return all(len(np.unique(side)) >= least for side in sides)


def _is_stamp(number: Variable) -> bool:
    """Tell whether a number counts the seconds or milliseconds since 1970."""
    if number.kind != "number" or not _STAMP.search(number.words):
        return False
    if _BIRTH.search(number.words) or not len(values := number.present):
        return False
    low, high = values.min(), values.max()
    return any(20 <= low / unit / YEAR <= high / unit / YEAR < 70 for unit in (1, 1e3))


def _is_tenure(date: Variable, codes: Array) -> bool:
    """Tell whether a date says how long a snapshot's subject has been there or away.

    A log of sign-ups has the same name. But a tenure acts on the label smoothly, and
    a log is in order, or has good and bad days.
    """
    is_named = bool(_TENURE.search(date.words))
    if not (is_named or _MAYBE_TENURE.search(date.words)):
        return False
    known = np.flatnonzero(~np.isnan(date.values))
    known = np.random.default_rng(0).permutation(known)
    rare = codes[known[np.argsort(date.values[known], kind="stable")]] < codes.max()
    if not 0 < rare.sum() < len(rare):
        return False
    gaps = (rare - rare.mean()) / rare.std()
    near, far = (gaps @ np.roll(gaps, lag) for lag in (1, len(gaps) // 30 + 2))
    if near - far > 6 * np.sqrt(len(gaps)):
        return False
    excess = np.flatnonzero(rare).mean() - (len(rare) - 1) / 2
    is_strong = abs(excess) / np.count_nonzero(~rare) > _STRONG_TREND
    return is_named + (not date.is_sorted) + int(is_strong) >= 2


def _is_birth_date(date: Variable) -> bool:
    """Know a birth date by its name, or as scattered days over decades long past."""
    if _BIRTH.search(date.words):
        return True
    if _EVENT.search(date.words) or not len(date.present):
        return False
    early, late = 1970 + np.quantile(date.present, [0.01, 0.9]) / YEAR
    steps, days = np.diff(date.present), np.unique(date.present // DAY)
    return bool(
        late - early > 20
        and late < 2010
        and min(np.mean(steps < 0), np.mean(steps > 0)) > 0.02
        and len(days) > min(0.1 * len(date.present), 1000)
    )


@lru_cache(maxsize=1)
def _sample_rows(n_rows: int) -> Array:
    size = min(n_rows, 2 * _SAMPLE)
    return np.random.default_rng(0).choice(n_rows, size, replace=False)


def _subject_codes(group: Variable) -> Array:
    """Return a code per row. A missing key names no one, nor does one like "guest"."""
    _, codes, sizes = np.unique(group.values, return_inverse=True, return_counts=True)
    alone = np.isnan(group.values)
    named = np.sort(np.bincount(codes[~alone], minlength=2))
    alone |= sizes[codes] > max(0.05 * len(codes), 10 * named[-2])
    codes[alone] = len(sizes) + np.arange(alone.sum())
    return np.unique(codes, return_inverse=True)[1]


@dataclass(frozen=True, eq=False)
class _Key:
    """A column of many repeated values, and the evidence that it names subjects."""

    variable: Variable
    others: Sequence[Variable]
    labels: Array

    @cached_property
    def codes(self) -> Array:
        return _subject_codes(self.variable)

    @cached_property
    def sizes(self) -> Array:
        """The number of rows of each value, in the values' order."""
        return np.unique(self.variable.present, return_counts=True)[1]

    @cached_property
    def typical_size(self) -> float:
        """The number of rows that share a typical row's value."""
        sizes = np.sort(self.sizes)
        sizes = sizes[sizes <= np.bincount(self.codes).max()]
        return float(np.median(np.repeat(sizes, sizes))) if len(sizes) else 0.0

    @property
    def is_named(self) -> bool:
        return bool(_SUBJECT_NAME.fullmatch(self.variable.words))

    @property
    def is_code(self) -> bool:
        """Whether its type or its name rules out that it is a measurement."""
        named = self.is_named or _KEY_NAME.fullmatch(self.variable.words)
        return self.variable.kind != "number" or bool(named)

    @cached_property
    def is_counter(self) -> bool:
        """Whether the values are spread evenly, as a measurement's seldom are."""
        sample = self.variable.sample
        values, sizes = np.unique(sample[~np.isnan(sample)], return_counts=True)
        if len(gaps := np.diff(values)) < 15 or _MEASURE.search(self.variable.words):
            return False
        if np.median(values) >= 1e8:  # Few measurements have so many digits.
            return True
        apart = [np.median(part) for part in np.array_split(gaps, 5)]
        rows = [part.mean() for part in np.array_split(sizes, 5)]
        return bool(max(apart) <= 2.5 * min(apart) and max(rows) <= 2.5 * min(rows))

    @cached_property
    def is_dense(self) -> bool:
        """Whether the values take most of the equal steps between the extremes."""
        gaps = np.diff(np.unique(self.variable.present))
        return bool(gaps.min() >= 0.7 * gaps.mean())

    @cached_property
    def is_regular(self) -> bool:
        """Whether most values have equally many rows, or their rows lie together."""
        often = np.bincount(self.sizes)[2:].max(initial=0) >= 0.7 * len(self.sizes)
        n_repeats = self.sizes.sum() - len(self.sizes)
        n_adjacent = np.count_nonzero(np.diff(self.variable.present) == 0)
        return bool(often or n_adjacent >= max(0.95 * n_repeats, len(self.sizes) / 2))

    @cached_property
    def pairs(self) -> tuple[Array, Array, Array]:
        """Rows, another row of each one's value, and a row of the next value."""
        rng = np.random.default_rng(0)
        order = np.lexsort((rng.random(len(self.codes)), self.codes))
        codes, sizes = self.codes[order], np.bincount(self.codes)
        starts = sizes.cumsum() - sizes
        places = rng.permutation(np.flatnonzero(np.diff(codes) == 0))
        # A few large values must not speak for all.
        places = places[places - starts[codes[places]] < 2 * np.median(sizes)]
        following = (codes[places] + 1) % len(sizes)
        beyond = starts[following] + rng.integers(sizes[following])
        return order[places], order[places + 1], order[beyond]

    @cached_property
    def agreements(self) -> dict[Hashable, float]:
        """How well the rows of one value agree on each other column, up to 1."""
        rows = np.array(self.pairs)[:, :_SAMPLE]
        cells = [np.nan_to_num(v.take(rows), nan=-np.inf) for v in self.others]
        # Rows that were entered twice agree on everything, whatever the column is.
        distinct = np.any([column[0] != column[1] for column in cells], axis=0)
        return {
            v.name: self._agreement(column[:, distinct], v.kind in ("number", "date"))
            for v, column in zip(self.others, cells, strict=True)
        }

    def shared(self, least: float) -> list[Hashable]:
        """Return the columns on which a value's rows agree at least so well."""
        return [name for name, found in self.agreements.items() if found >= least]

    @cached_property
    def label_agreement(self) -> float:
        """How well the rows of one value agree on the label, up to 1."""
        return self._agreement(self.labels[np.array(self.pairs)], ordered=False)

    @cached_property
    def leak(self) -> float:
        """How much of the label shuffled folds would give away through this column."""
        has_twin = np.bincount(self.codes)[self.codes] > 1
        return self.label_agreement * float(has_twin.mean())

    @cached_property
    def why_subject(self) -> str | None:
        """Say what shows that the values are subjects, or return None."""
        if not (self.is_code or self.is_counter) or len(self.pairs[0]) < 5:
            return None
        if self.is_named:
            return "its name says so"
        n_rows, words = len(self.codes), self.variable.words
        if (
            len(self.variable.present) < n_rows / 2
            or len(self.pairs[0]) < min(0.02 * n_rows, 100)
            or (_CATEGORY_NAME.search(words) and not self.is_regular)
        ):
            return None
        # A subject's income repeats as its key does, but its order has a meaning.
        if not (self.is_code or self.is_dense) and 0 < self.order_effect < 0.4:
            return None
        return self._why_by_columns() or self._why_by_label()

    def _why_by_columns(self) -> str | None:
        n_values, size = len(self.sizes), self.typical_size
        if self.variable.kind == "text":
            shared, least = self.shared(0.98), 2
        elif size <= min(_SOME_ROWS, len(self.codes) / 25) or self.is_regular:
            shared, least = self.shared(0.4), 1 + (size > _FEW_ROWS or n_values < 30)
        elif n_values >= 200 and np.median(self.sizes) <= 5:  # A few are very active.
            shared, least = self.shared(0.85), 2
        else:
            return None
        names = ", ".join(map(repr, shared[:3]))
        return f"the rows of each agree on {names}" if len(shared) >= least else None

    def _why_by_label(self) -> str | None:
        if self.variable.kind == "text" or len(self.sizes) < 30:
            return None
        # Large categories differ in their rates too, but seldom as much.
        size, labels = self.typical_size, self.labels[np.array(self.pairs)]
        least = 0.08 if size <= _FEW_ROWS else 0.3 if size <= _SOME_ROWS else 0.8
        if self.label_agreement >= least:
            return "the rows of each agree on the label"
        if self.is_code or len(self.sizes) < 50 or self.order_effect < 0.2:
            return None
        # Neighbouring numbers agree on the label too, if they were given out by it.
        mixed = np.mean(labels[0] != labels[1]) / np.mean(self.labels == 0)
        is_panel = 1 < size <= _FEW_ROWS and len(self.sizes) >= 100
        signs = self.is_regular, is_panel, mixed < 0.02
        if self.is_dense and mixed < 0.5 and sum(map(bool, signs)) >= 2:
            return "it counts them off in the order of the label"
        return None

    @cached_property
    def order_effect(self) -> float:
        """How far from 0.5 the values' ROC AUC is for some class; 0 if by chance."""
        known = ~np.isnan(self.variable.values)
        ranks, labels = rankdata(self.variable.present), self.labels[known]
        counts = np.bincount(labels)
        excess = np.bincount(labels, ranks - ranks.mean()) / np.maximum(counts, 1)
        gaps = np.abs(excess) / np.maximum(len(ranks) - counts, 1)
        # The rows of one value may all have one label, and then count only once.
        n_values = np.maximum(counts / self.sizes.mean(), 1)
        return float(gaps[gaps * np.sqrt(12 * n_values) > 3.5].max(initial=0))

    def why_unsafe(self, subjects: Array | None) -> str | None:
        """Say why a column that is not the subject must not be a feature either."""
        if self.variable.kind == "text" or not (self.is_code or self.is_counter):
            return None
        if subjects is not None and self.variable.kind == "category":
            n_named = len(np.unique(subjects[~np.isnan(self.variable.values)]))
            is_as_fine = len(self.sizes) >= 0.8 * n_named
            if is_as_fine and is_fixed(self.variable.values, subjects):
                return "it is another name for the subject"
        is_id = _KEY_NAME.fullmatch(self.variable.words) or self.why_subject
        if is_id and self.typical_size <= _FEW_ROWS and self.order_effect > 0.2:
            return "it is an identifier whose order follows the label"
        return None

    def _agreement(self, cells: Array, ordered: bool) -> float:
        """Return a kind of Cohen's kappa for the pairs, or 0 if it may be chance.

        Rows with nearly the same measurement are alike too. So a number is credited
        only with what its rows share beyond those of the next number.
        """
        if cells.shape[1] < 10:
            return 0.0
        own, twin, near = rankdata(cells).reshape(3, -1) if ordered else cells
        others = np.array([twin, near, np.roll(own, 1)])
        within, beside, apart = (
            np.abs(own - others) if ordered else 1.0 * (own != others)
        )
        gains = (apart if self.is_code else beside) - within
        is_sure = gains.mean() > 4 * gains.std() / np.sqrt(len(gains))
        return float(gains.mean() / apart.mean()) if is_sure and apart.any() else 0.0


def _find_keys(variables: Sequence[Variable], codes: Array) -> list[_Key]:
    """Return the columns of text or whole numbers that have many values."""
    keys, witnesses = [], [v for v in variables if v.is_column][:_WITNESSES]
    for variable in variables:
        head = variable.sample[np.isfinite(variable.sample)]
        is_named = _SUBJECT_NAME.fullmatch(variable.words)
        if variable.kind == "date" or (not is_named and (head % 1).any()):
            continue
        if len(np.unique(head)) >= (8 if is_named else 15):
            others = [v for v in witnesses if v is not variable]
            keys.append(_Key(variable, others, codes))
    return keys


def _choose_subject(
    keys: Sequence[_Key], variables: Sequence[Variable]
) -> tuple[Variable | None, str]:
    """Return the column whose values are most like people with a few rows each."""

    def merit(key: _Key) -> tuple[bool, bool, int, bool, int, float]:
        shared, span = key.shared(0.4), np.ptp(key.variable.present)
        signs = key.is_named, len(shared), key.is_code, len(key.sizes), -span
        return not is_outweighed(key), *signs

    def is_outweighed(key: _Key) -> bool:
        """Tell whether a name misleads, as that of the clerk who typed the rows in."""
        return key.is_named and any(
            other.leak > max(0.1, 2 * key.leak)
            and other.shared(0.4)
            and not is_fixed(key.variable.values, other.codes)
            for other in found
        )

    def has_rival(key: _Key) -> bool:
        return any(
            other is not key
            and len(other.sizes) >= len(key.sizes) / 4
            and other.typical_size > 1
            and (other.shared(0.4) or other.why_subject)
            and not is_fixed(other.variable.values, key.codes)
            for other in keys
        )

    found = [key for key in keys if key.others and key.why_subject]
    for key in sorted(found, key=merit, reverse=True):
        large = {k.variable.name for k in keys if len(k.sizes) >= len(key.sizes) / 2}
        texts = {v.name for v in variables if v.kind == "category"}
        traits = set(key.shared(0.98)) - (large & texts)
        # Among several large categories, such as product, branch and manager, one is
        # the subject only if it has traits that never change.
        if key.is_named or len(traits) >= 2 or not has_rival(key):
            counts = f"{len(key.sizes):,} values in {len(key.codes):,} rows"
            if twin := _find_twin_column(key, keys):
                return twin, f"it has {counts}, as the index {key.variable.name!r} has"
            return key.variable, f"it has {counts}, and {key.why_subject}"
    return None, ""


def _find_twin_column(level: _Key, keys: Sequence[_Key]) -> Variable | None:
    """Return a code that names an index's subjects too, and can have a history."""
    if level.variable.is_column:
        return None
    for key in keys:
        own = key.variable
        is_like = own.is_column and key.is_code and len(key.sizes) == len(level.sizes)
        if is_like and is_fixed(own.values, level.codes):
            return own
    return None
