"""podman runs the image and the pods in a virtual machine that has Soft-RoCE and no GPU."""

import json
import os
from pathlib import Path

import pytest
import yaml

from launchers.images import ARCHIVE, DESCRIPTION
from launchers.manifests import workload
from support import BUILD, ROOT, run

WITHOUT_GPU_CHECKS = [{"name": "NCCLPREFLIGHT_SKIP", "value": "gpu,binding"}]


def write_pod(folder, name, manifest, env):
    """Adds what a kubelet would: a file mounted at /dev/termination-log."""
    pod = workload(manifest)
    pod["metadata"]["name"] = name
    spec = pod["spec"]
    spec["hostNetwork"] = True  # the guest has no pod network
    spec["volumes"].append({"name": "message", "hostPath": {"path": "/mnt/termination-log", "type": "File"}})
    for container in spec["initContainers"] + spec["containers"]:
        container |= {"imagePullPolicy": "Never", "env": env}
        container["volumeMounts"].append({"name": "message", "mountPath": "/dev/termination-log"})
    (folder / f"{name}.yaml").write_text(yaml.safe_dump(pod))


@pytest.fixture(scope="module")
def guest(tmp_path_factory):
    """Gives the lines that the guest printed under a label."""
    folder = tmp_path_factory.mktemp("pods")
    (folder / "images.tar").symlink_to(ARCHIVE)
    for place in ("init", "main"):
        write_pod(folder, f"{place}-go", f"check-in-{place}", WITHOUT_GPU_CHECKS)
        write_pod(folder, f"{place}-no-go", f"check-in-{place}", [])
    (folder / "job").write_text(f"{Path(__file__).with_name('pod-guest.sh')} {folder}\n")
    env = os.environ | {"CACHE": str(BUILD / "pod-vm"), "TIMEOUT": "900"}
    done = run(ROOT / "tests/real/softroce-vm.sh", folder / "job", env=env, timeout=1200, check=True)
    print(done.stdout)
    rows = [line.partition(": ") for line in done.stdout.splitlines()]
    return lambda label: "\n".join(text for name, _, text in rows if name == label)


def test_the_image_is_small_and_not_roots():
    (image,) = json.loads(DESCRIPTION.read_text())
    assert image["User"] == "65532:65532" and image["Size"] < 20e6


def test_the_image_opens_a_real_rdma_device(guest):
    (device,) = json.loads(guest("snapshot"))["verbs"]["devices"]
    assert (device["name"], device["error"]) == ("rxe0", None)


@pytest.mark.parametrize("place", ["init", "main"])
def test_a_go_starts_torchrun(guest, place):
    assert guest(f"{place}-go message").startswith("GO ") and guest(f"{place}-go status") == "0"
    assert "torchrun --n" in guest(f"{place}-go output")


@pytest.mark.parametrize("place", ["init", "main"])
def test_a_no_go_leaves_its_reason_and_starts_nothing(guest, place):
    assert guest(f"{place}-no-go message").startswith("NO-GO gpu.")
    assert "torchrun --n" not in guest(f"{place}-no-go output")
    assert guest(f"{place}-no-go status") == ("11" if place == "main" else "")  # else it never started
