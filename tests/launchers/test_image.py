"""podman builds packaging/Dockerfile, and runs the pods in a virtual machine that has Soft-RoCE and no GPU."""

import json
import os
import shutil
from pathlib import Path

import pytest
import yaml

from launchers.manifests import workload
from support import BUILD, ROOT, run

IMAGE, TRAIN_IMAGE = "registry.example.com/ncclpreflight", "registry.example.com/train"
WITHOUT_GPU_CHECKS = [{"name": "NCCLPREFLIGHT_SKIP", "value": "gpu,binding"}]


def debian_root():
    """In place of the base image, so that no registry is needed."""
    archive = BUILD / "debian-12.tar"
    if not archive.exists():
        run("mmdebstrap", "--variant=apt", "bookworm", archive.with_stem("part"), check=True)
        archive.with_stem("part").rename(archive)
    return archive


def build_images(folder):
    storage = folder / "storage.conf"
    storage.write_text(f'[storage]\ndriver="vfs"\ngraphroot="{folder}/store"\nrunroot="{folder}/run"\n')

    def podman(*arguments):
        env = os.environ | {"CONTAINERS_STORAGE_CONF": str(storage)}
        return run("podman", "--cgroup-manager=cgroupfs", "--events-backend=none", *arguments, env=env, check=True)

    build = ("build", "--isolation=chroot", "--network=host", "--pull=never", "--layers=false")
    podman("import", debian_root(), "docker.io/library/debian:12-slim")
    podman(*build, "-f", ROOT / "packaging/Dockerfile", "-t", IMAGE, ROOT)
    train = folder / "train"
    train.mkdir()
    shutil.copy("/bin/dash", train / "sh")
    (train / "torchrun").write_text('#!/usr/bin/sh\necho "torchrun $*"\n')
    (train / "torchrun").chmod(0o755)
    (train / "Dockerfile").write_text(f"FROM {IMAGE}\nCOPY sh torchrun /usr/bin/\nUSER 1000\nENTRYPOINT []\n")
    podman(*build, "-t", TRAIN_IMAGE, train)
    podman("save", "--multi-image-archive", "-o", folder / "images.tar", IMAGE, TRAIN_IMAGE)
    (image,) = json.loads(podman("image", "inspect", IMAGE).stdout)
    shutil.rmtree(folder / "store")
    return image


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
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("pods")


@pytest.fixture(scope="module")
def image(dist, folder):
    return build_images(folder)


@pytest.fixture(scope="module")
def guest(image, folder):
    """Gives the lines that the guest printed under a label."""
    for place in ("init", "main"):
        write_pod(folder, f"{place}-go", f"check-in-{place}", WITHOUT_GPU_CHECKS)
        write_pod(folder, f"{place}-no-go", f"check-in-{place}", [])
    (folder / "job").write_text(f"{Path(__file__).with_name('pod-guest.sh')} {folder}\n")
    env = os.environ | {"CACHE": str(BUILD / "pod-vm"), "TIMEOUT": "900"}
    done = run(ROOT / "tests/real/softroce-vm.sh", folder / "job", env=env, timeout=1200, check=True)
    print(done.stdout)
    rows = [line.partition(": ") for line in done.stdout.splitlines()]
    return lambda label: "\n".join(text for name, _, text in rows if name == label)


def test_the_image_is_small_and_not_roots(image):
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
