"""The forms that a manifest's file may take, and those that cannot be read."""

import json

import pytest

from support import preflight
from workloads import Linted, as_yaml, config_map, job, pod, service, thing, torchrun

OBJECTS = [service(), job(torchrun())]
PLAIN = as_yaml(*OBJECTS)
MERGED = """\
apiVersion: v1
kind: Pod
metadata: {name: t}
x: &usual {image: i, command: [torchrun, --nproc-per-node=gpu, t.py], resources: {limits: {nvidia.com/gpu: 1}}}
spec:
  containers:
    - resources: {limits: {nvidia.com/gpu: 2}}
      <<: [*usual, {command: [other]}]
"""


@pytest.mark.parametrize(
    "text",
    [
        "---\n# nothing\n---\n" + PLAIN + "---\n",
        "\ufeff" + PLAIN.replace("\n", "\r\n"),
        as_yaml(thing("v1", "List", items=OBJECTS)),
        json.dumps(thing("v1", "List", items=OBJECTS, note="\U0001f680"), indent="\t"),
    ],
    ids=["empty documents", "from Windows", "a List", "JSON"],
)
def test_each_form_gives_the_same(text):
    linted = Linted(text)
    assert (linted.ranks, linted.alarms) == ([16], [])


def test_a_key_that_is_written_beats_a_merged_one():
    assert Linted(MERGED).ranks == [2]


def test_a_folded_script_keeps_its_lines():
    text = (
        MERGED
        + "      command:\n      - sh\n      - -c\n      - >\n        echo one\n        two\n\n\n        export NCCL_SOCKET_IFNAM=x;\n        torchrun t.py\n"
    )
    linted = Linted(text)
    assert [linted.line_of(alarm).strip() for alarm in linted.alarms] == ["export NCCL_SOCKET_IFNAM=x;"]


BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}, *a{n}, *a{n}]\n" for n in range(30))


@pytest.mark.parametrize(
    ("text", "line", "cause"),
    [
        ("kind: Pod\nspec:\n  a: 1\n b: 2\n", 4, "not valid YAML"),
        ("kind: Pod\nspec:\n\ta: 1\n", 3, "not valid YAML"),
        ("kind: Pod\nmetadata:\n  name: {{ .Values.name }}\n", 3, "template"),
        ("kind: Pod\n{{- if .Values.x }}\nspec: {}\n{{- end }}\n", 2, "template"),
        ('apiVersion: v1\nkind: Pod\nspec:\n  image: "{{ .Values.image }}"\n', 4, "template"),
        ("apiVersion: batch/v1\nkind: Job\nspec:\n  parallelism: ${NODES}\n", 4, "template"),
        ("apiVersion: batch/v1\nkind: Job\nspec:\n  parallelism: many\n", 4, "parallelism should be a whole number"),
        ("kind: Pod\nspec: *nothing\n", 2, "no anchor"),
        ("a: &a [*a]\n", 1, "no anchor"),
        (BOMB, 8, "aliases expand too far"),
        ("a: " + "[" * 100, 1, "nested too deeply"),
    ],
)
def test_a_bad_file_names_its_line_and_costs_only_itself(tmp_path, text, line, cause):
    (tmp_path / "bad.yaml").write_text(text)
    (tmp_path / "good.yaml").write_text(PLAIN)
    done = preflight("lint", "--format=json", "bad.yaml", "good.yaml", cwd=tmp_path)
    assert done.returncode == 2
    assert f"bad.yaml:{line}: " in done.stderr and cause in done.stderr
    assert json.loads(done.stdout)["plan"]["ranks"] == 16


def test_an_object_may_name_one_in_another_file(tmp_path):
    (tmp_path / "map.yaml").write_text(as_yaml(config_map("m", {"NCCL_SOCKET_IFNAM": "eth0"})))
    (tmp_path / "pod.yaml").write_text(
        as_yaml(pod("torchrun t.py", container={"envFrom": [{"configMapRef": {"name": "m"}}]}))
    )
    report = json.loads(preflight("lint", "--format=json", "pod.yaml", "map.yaml", cwd=tmp_path).stdout)
    (alarm,) = [each for each in report["findings"] if each["severity"] != "info"]
    assert alarm["location"] == {"file": "map.yaml", "line": 6}


@pytest.mark.parametrize("form", ["text", "json", "sarif"])
def test_a_secret_is_neither_read_nor_printed(form):
    secret = thing("v1", "Secret", "s", stringData={"NCCL_DEBUG": "hunter2", "NCCL_SOCKET_IFNAM": "hunter2"})
    env = {
        "NCCL_ALGO": {"valueFrom": {"secretKeyRef": {"name": "s", "key": "NCCL_DEBUG"}}},
        "HF_TOKEN": "hunter2",
        "NCCL_IB_DISABEL": "1",
        "PHRASE": "hunter2",
    }
    text = as_yaml(secret, pod("torchrun t.py", env=env, container={"envFrom": [{"secretRef": {"name": "s"}}]}))
    done = preflight("lint", "--verbose", "--format", form, "-", input=text)
    assert "NCCL_IB_DISABEL" in done.stdout
    assert "hunter2" not in done.stdout + done.stderr and "IFNAM " not in done.stdout


def test_values_that_double_do_not_fill_the_memory():
    env = {"V0": "x"} | {f"V{n + 1}": f"$(V{n})$(V{n})" for n in range(60)}
    assert Linted(as_yaml(pod("torchrun t.py $(V60)", env=env))).ranks == [1]


def test_a_line_that_holds_a_secret_is_not_shown():
    secret = thing("v1", "Secret", "s", stringData={"k": "hunter2"})
    text = json.dumps(thing("v1", "List", items=[secret, pod("torchrun --nproc-per-node 9 t.py")]))
    done = preflight("lint", "-", input=text)
    assert "--> <stdin>:1" in done.stdout and " 1 | " not in done.stdout


def test_an_object_in_the_same_file_beats_one_in_another(tmp_path):
    uses = pod("torchrun --nproc-per-node $N t.py", container={"envFrom": [{"configMapRef": {"name": "m"}}]})
    for count in "24":
        (tmp_path / f"{count}.yaml").write_text(as_yaml(config_map("m", {"N": count}), uses))
    reports = preflight("lint", "--format=json", "2.yaml", "4.yaml", cwd=tmp_path).stdout.splitlines()
    assert [json.loads(report)["plan"]["ranks"] for report in reports] == [2, 4]
