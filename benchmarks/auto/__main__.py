"""AutoEUSClassifier beside CatBoost, LightGBM and three more peers.

A set is cut to 6,000 rows and 600 minority rows, and split into three folds; a large
one is kept whole, and gets one fold. The peers take half an hour of CPU, so pass
--memory to keep their scores. All methods run on one thread. A peer's "CPU s" is one
fit; the part "search" times CatBoost with its search for a threshold.
"""

from benchmarks.auto.accuracy import (
    formulas,
    large,
    multiclass,
    rules,
    suite,
    tables,
    text,
)
from benchmarks.auto.cost import chance, cores, earlier, predict, scale, search
from benchmarks.command import run

if __name__ == "__main__":
    accuracy = [tables, suite, multiclass, large, rules, formulas, text]
    run(__doc__, [*accuracy, chance, search, predict, scale, cores, earlier])
