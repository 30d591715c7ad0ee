"""Reads packaging/kubernetes."""

import shlex

import yaml

from support import ROOT

FOLDER = ROOT / "packaging/kubernetes"
NAMES = sorted(path.stem for path in FOLDER.glob("*.yaml"))


def objects(name):
    return list(yaml.safe_load_all((FOLDER / f"{name}.yaml").read_text()))


def workload(name):
    return objects(name)[-1]


def pod_specs(name):
    """Of every template, in the file's order."""

    def within(value):
        if isinstance(value, dict):
            return [value] if "containers" in value else within(list(value.values()))
        return [spec for item in value for spec in within(item)] if isinstance(value, list) else []

    return within(objects(name))


def pod_spec(name):
    return pod_specs(name)[-1]


def shell_line(container):
    """A container with no command has the tool's image, and the tool is $0."""
    program = shlex.join(container["command"]) if "command" in container else "$0"
    return f"{program} {shlex.join(container['args'])}"
