import pytest

from support import HEMERA


@pytest.fixture(autouse=True)
def own_folder(tmp_path, monkeypatch):
    """Each test works in an empty folder. All share one kernel cache in the build folder."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HEMERA_CACHE", str(HEMERA.parent.parent / "test-cache"))
