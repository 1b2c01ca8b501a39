"""Write the lasting models of a new format: ``python -m tests.saved.write``."""

import pickle
from pathlib import Path

import sklearn

from imblearn_eus import save_model
from imblearn_eus._base.saved import FORMAT_VERSION
from tests.saved.models import MODELS, answers
from tests.saved.table_models import TABLE_MODELS

if __name__ == "__main__":
    folder = Path(__file__).parent / f"format-{FORMAT_VERSION}" / sklearn.__version__
    folder.mkdir(parents=True)  # fails if it exists: these files are never rewritten
    for name, make in (MODELS | TABLE_MODELS).items():
        model, rows = make()
        saved = pickle.dumps((model, rows, answers(model, rows)), protocol=5)
        (folder / f"{name}.pkl").write_bytes(saved)
        save_model(model, folder / f"{name}.eus")
