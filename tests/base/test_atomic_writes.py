import os
import stat

import pytest

from imblearn_eus._base.atomic_writes import replacing, write_text

pytestmark = pytest.mark.skipif(os.name != "posix", reason="needs POSIX modes")


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


@pytest.mark.parametrize("old_mode", [0o600, 0o640, 0o666])
def test_a_replaced_file_keeps_its_mode_and_its_draft_is_private(tmp_path, old_mode):
    (path := tmp_path / "list.csv").write_text("old")
    path.chmod(old_mode)
    with replacing(path) as draft:
        draft.write_text("new")
        assert mode(draft.parent) == 0o700
    assert (path.read_text(), mode(path)) == ("new", old_mode)
    assert list(tmp_path.iterdir()) == [path]


def test_a_new_file_gets_the_usual_mode(tmp_path):
    (plain := tmp_path / "plain").write_text("")
    write_text("", tmp_path / "new")
    assert mode(tmp_path / "new") == mode(plain)
