import pytest

from support import HEMERA


@pytest.fixture(autouse=True)
def minuit():
    if not (HEMERA.parent.parent / "lib/libhemera_minuit.so").exists():
        pytest.skip("Hemera was built without Minuit2")
