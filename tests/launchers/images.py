"""Builds the packages, then with podman packaging/Dockerfile and the other images that a pod needs."""

import os
import shutil
import tempfile
from pathlib import Path

from support import BUILD, ROOT, run

IMAGE, TRAIN_IMAGE, PAUSE_IMAGE = (f"registry.example.com/{name}" for name in ("ncclpreflight", "train", "pause"))
ARCHIVE, DESCRIPTION = BUILD / "images.tar", BUILD / "image.json"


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
    context = folder / "context"
    context.mkdir()
    shutil.copy("/bin/dash", context / "sh")
    shutil.copy("/usr/bin/catatonit", context)
    (context / "torchrun").write_text('#!/usr/bin/sh\necho "torchrun $*"\n')
    (context / "torchrun").chmod(0o755)
    for image, lines in {
        TRAIN_IMAGE: "COPY sh torchrun /usr/bin/\nUSER 1000\nENTRYPOINT []",
        PAUSE_IMAGE: 'COPY catatonit /\nENTRYPOINT ["/catatonit", "-P"]',
    }.items():
        (context / "Dockerfile").write_text(f"FROM {IMAGE}\n{lines}\n")
        podman(*build, "-t", image, context)
    ARCHIVE.unlink(missing_ok=True)
    podman("save", "--multi-image-archive", "-o", ARCHIVE, IMAGE, TRAIN_IMAGE, PAUSE_IMAGE)
    DESCRIPTION.write_text(podman("image", "inspect", IMAGE).stdout)


if __name__ == "__main__":
    run(ROOT / "scripts/package", check=True, timeout=3000)
    with tempfile.TemporaryDirectory() as scratch:
        build_images(Path(scratch))
