from support.nvidia import RELEASES


def pytest_generate_tests(metafunc):
    if "release" in metafunc.fixturenames:
        metafunc.parametrize("release", RELEASES if metafunc.config.getoption("full") else [None])
