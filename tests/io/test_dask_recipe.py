"""The manual's recipe for scoring a Dask DataFrame with a saved model."""

import pytest
from numpy.testing import assert_allclose

from imblearn_eus import load_model
from tests.cli.shipping import customers, fit_run, pd
from tests.cluster import local_client

__all__ = ["fit_run"]

dask = pytest.importorskip("dask")
dd = pytest.importorskip("dask.dataframe")


def score_files(model_file, pattern, folder):
    def score(part, model):
        column = model.classes_.tolist().index(model.minority_class_)
        probability = model.predict_proba(part)[:, column] if len(part) else 0.0
        return part[["id"]].assign(probability=probability)

    model = dask.delayed(load_model(model_file), traverse=False)
    table = dd.read_csv(pattern, dtype=str, keep_default_na=False)
    scored = table.map_partitions(score, model, meta={"id": str, "probability": float})
    scored.to_parquet(folder, write_index=False)


@pytest.mark.usefixtures("fit_run")
def test_a_cluster_gives_the_probabilities_of_one_machine(tmp_path):
    table = customers(2, 90)
    for number, part in enumerate([table[:40], table[:0], table[40:41], table[41:]]):
        part.to_csv(f"part-{number}.csv", index=False)
    with local_client(n_workers=2, threads_per_worker=1):
        score_files("model.eus", str(tmp_path / "part-*.csv"), tmp_path / "scores")
    found = pd.read_parquet("scores")
    assert found["id"].tolist() == table["id"].tolist()
    expected = load_model("model.eus").predict_proba(table)[:, 0]
    assert_allclose(found["probability"], expected, rtol=0, atol=1e-9)
