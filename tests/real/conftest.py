import pytest

from support.nvidia import real_nccl


@pytest.fixture
def library_folder(release, tmp_path):
    """A folder that holds only that release's real libnccl.so.2."""
    folder = tmp_path / "lib"
    folder.mkdir()
    (folder / "libnccl.so.2").symlink_to(real_nccl(release))
    return folder
