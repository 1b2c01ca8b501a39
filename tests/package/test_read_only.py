import os
import shutil
from pathlib import Path

import imblearn_eus
from tests.samples import needs_numba, run_python

FIT = """
import imblearn_eus

X, y = imblearn_eus.datasets.make_checkerboard(random_state=0)
model = imblearn_eus.EUSClassifier(n_jobs=2).fit(X, y)
print(imblearn_eus.__file__, model.solver_, len(model.predict(X)), sep="\\n")
"""


@needs_numba
def test_the_solver_runs_where_no_cache_can_be_written(tmp_path):
    # Permissions do not stop root, so a file stands where each folder would be made.
    source, copy = Path(imblearn_eus.__file__).parent, tmp_path / "imblearn_eus"
    shutil.copytree(source, copy, ignore=shutil.ignore_patterns("__pycache__"))
    for file in list(copy.rglob("__init__.py")):
        file.with_name("__pycache__").touch()
    (home := tmp_path / "home").touch()
    env = os.environ | {"HOME": str(home), "XDG_CACHE_HOME": str(home / "cache")}
    env.pop("NUMBA_CACHE_DIR", None)
    before = set(tmp_path.rglob("*"))

    printed = run_python(FIT, cwd=tmp_path, env=env).splitlines()

    assert printed == [str(copy / "__init__.py"), "smo", "880"]
    assert set(tmp_path.rglob("*")) == before
