"""AutoEUSClassifier beside CatBoost, LightGBM and three more peers.

A set is cut to 6,000 rows and 600 minority rows, and split into three folds; a large
one is kept whole, and gets one fold. The peers take about an hour of CPU, so pass
--memory to keep their scores. All methods run on one thread.
"""

from benchmarks.auto.accuracy import large, multiclass, rules, suite, tables, text
from benchmarks.auto.cost import chance, cores, predict, scale
from benchmarks.command import run

if __name__ == "__main__":
    accuracy = [tables, suite, multiclass, large, rules, text]
    run(__doc__, [*accuracy, chance, predict, scale, cores])
