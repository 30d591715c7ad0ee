import pytest

from support.nvidia import RELEASES, real_nccl


def pytest_generate_tests(metafunc):
    if "release" in metafunc.fixturenames:
        metafunc.parametrize("release", RELEASES if metafunc.config.getoption("full") else [None])


@pytest.fixture
def library_folder(release, tmp_path):
    """A folder that holds only that release's real libnccl.so.2."""
    folder = tmp_path / "lib"
    folder.mkdir()
    (folder / "libnccl.so.2").symlink_to(real_nccl(release))
    return folder
