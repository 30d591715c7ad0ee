import importlib.machinery
from unittest import mock


class StandIns:
    """Imports each of these modules, and all below it, as a mock: they train, and play no part in the launch."""

    def __init__(self, names):
        self.names = names.split()

    def find_spec(self, name, *_):
        is_listed = any(f"{name}.".startswith(f"{listed}.") for listed in self.names)
        return importlib.machinery.ModuleSpec(name, self, is_package=True) if is_listed else None

    def create_module(self, spec):
        return mock.MagicMock(__path__=[], __name__=spec.name, __spec__=spec)

    def exec_module(self, _):
        pass
