import pytest

from support.node import Node


def pytest_addoption(parser):
    parser.addoption("--full", action="store_true", help="test against every supported NCCL release")


@pytest.fixture
def node(tmp_path):
    """Makes a simulated node from the text of a case file."""
    return lambda case='base = "h200"': Node(case, tmp_path)
