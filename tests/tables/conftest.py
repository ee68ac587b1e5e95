import pytest


@pytest.fixture
def saved(tmp_path):
    """Save text byte for byte, and return its path."""

    def save(content, name="table.csv", encoding="utf-8"):
        path = tmp_path / name
        path.write_bytes(content.encode(encoding))
        return path

    return save
