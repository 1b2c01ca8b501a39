import pytest

from tests.cli.conftest import text

__all__ = ["text"]


@pytest.fixture
def save(tmp_path):
    """Write text or bytes to a temporary file, and return its path."""
    pytest.importorskip("pandas")

    def save(content, name="saved.csv"):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save
