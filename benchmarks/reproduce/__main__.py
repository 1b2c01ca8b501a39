"""Reproduce Kang and Cho (2006) and Lee and Kwon (2013), figures included."""

from benchmarks.command import run
from benchmarks.hybrid import churn
from benchmarks.reproduce.real import future_work, members, table_2
from benchmarks.reproduce.synthetic import boundaries, ratios

if __name__ == "__main__":
    run(__doc__, [boundaries, ratios, table_2, members, future_work, churn])
