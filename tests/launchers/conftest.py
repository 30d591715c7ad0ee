import pytest

from support import ROOT, run


@pytest.fixture(scope="session")
def dist():
    run(ROOT / "scripts/package", check=True, timeout=3000)
    return ROOT / "build/dist"
