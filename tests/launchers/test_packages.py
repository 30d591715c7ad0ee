"""Each package is installed on a simulated node, which forgets it afterwards, and does the main job there."""

import re
import sys

import pytest

from support import ROOT, run

DIST = ROOT / "build/dist"
SYSROOT = str(ROOT / "build/portable/toolchain/{}-conda-linux-gnu/sysroot")
JOB = "--mesh 4x2:32 --apply -- sh -c 'echo started with NVLS $NCCL_NVLS_ENABLE'"
INSTALLS = {
    "deb": ("dpkg --install {dist}/*_amd64.deb", "/usr"),
    # This is not an rpm system, so its database has no glibc.
    "rpm": ("rpm --install --nodeps {dist}/*.x86_64.rpm", "/usr"),
    "tarball": ("tar -xf {dist}/*-x86_64.tar.gz --strip-components=1 -C /usr/local", "/usr/local"),
    "wheel": ("{python} -m venv /opt/job; /opt/job/bin/pip install --no-index -f {dist} ncclpreflight", "/opt/job"),
}
CONTENTS = (
    "test -x slurm/prolog.sh -a -x slurm/task-prolog.sh -a -s slurm/train.sbatch -a -s kubernetes/indexed-job.yaml",
    "ls ../man/man1/ncclpreflight.1* ../bash-completion/completions/ncclpreflight ../zsh/*/_ncclpreflight",
    "ls slurm/requeue.sbatch monitoring/{alerts.yml,ncclpreflight.service,ncclpreflight.timer}",
    "ls ../doc/ncclpreflight/{LICENSE,THIRD-PARTY-NOTICES,slurm.md,report.schema.json}",
)


def assert_works(node, prefix, install="true"):
    steps = ["set -e", "cd /", "touch /run/before", install, "test -z $(find /etc -type f -newer /run/before)"]
    steps += [f"cd {prefix}/share/ncclpreflight", *CONTENTS, f"{prefix}/bin/ncclpreflight {JOB}"]
    done = node().shell("\n".join(steps))
    assert done.returncode == 0 and done.stdout.endswith("started with NVLS 0\n"), done.stdout + done.stderr


@pytest.mark.parametrize(("install", "prefix"), INSTALLS.values(), ids=INSTALLS)
def test_a_package_installs_and_works(node, install, prefix):
    assert_works(node, prefix, install.format(dist=DIST, python=sys.executable))


IMPORT = "PATH= {}/bin/python -c 'import ncclpreflight; assert ncclpreflight.check()[\"go\"]'"


def test_the_wheels_module_finds_the_wheels_binary(node):
    install, prefix = INSTALLS["wheel"]
    assert_works(node, prefix, f"{install.format(dist=DIST, python=sys.executable)}; {IMPORT.format(prefix)}")


def test_pip_builds_it_from_the_repository(node, tmp_path):
    """This builds the last commit, not the working tree."""
    run(sys.executable, "-m", "venv", tmp_path / "job", check=True)
    run(tmp_path / "job/bin/pip", "install", f"git+file://{ROOT}", check=True, timeout=3000)
    assert_works(node, tmp_path / "job", IMPORT.format(tmp_path / "job"))


@pytest.fixture(params=["x86_64", "aarch64"])
def unpacked(request, tmp_path):
    (tarball,) = DIST.glob(f"*-{request.param}.tar.gz")
    run("tar", "-xf", tarball, "--strip-components=1", "-C", tmp_path, check=True)
    return request.param, tmp_path / "bin/ncclpreflight"


def test_the_binary_needs_only_an_old_glibc(unpacked):
    linkage = run("readelf", "--dynamic", "--version-info", unpacked[1], check=True).stdout
    needed = re.findall(r"Shared library: \[(\w+)", linkage)
    assert "libc" in needed and set(needed) <= {"libc", "libm", "libdl", "libpthread", "librt", "ld"}
    assert max(map(int, re.findall(r"GLIBC_2\.(\d+)", linkage))) <= 28 and "PATH)" not in linkage


def test_the_binary_works_with_glibc_2_28_under_qemu(node, unpacked):
    architecture, binary = unpacked
    emulated = f"qemu-{architecture}-static -L {SYSROOT.format(architecture)} -E LD_LIBRARY_PATH=/lib64 {binary}"
    judged = run(*emulated.split(), "--from", ROOT / "examples/too-many-communicators.json")
    assert judged.returncode == 1 and "export NCCL_NVLS_ENABLE=0" in judged.stdout, judged.stderr
    # The stand-in drivers are for this machine only, so the emulated probes are tried on the network.
    probed = node('base = "cpu"\nenv.NCCL_SOCKET_IFNAME = "bond0"').shell(
        f"{emulated} --only socket --apply -- sh -c 'echo started with ${{NCCL_SOCKET_IFNAME-nothing}}'"
    )
    assert probed.stdout.startswith("started with") and "bond0" not in probed.stdout, probed.stderr


def test_the_arm_packages_hold_the_arm_binary():
    def digest(command):
        return run("bash", "-o", "pipefail", "-c", command + " | sha256sum", cwd=DIST, check=True).stdout

    from_wheel = (
        "import sys, zipfile as z; w = z.ZipFile(sys.argv[1]); sys.stdout.buffer.write(w.read(w.namelist()[0]))"
    )
    assert (
        digest("tar -xOf *-aarch64.tar.gz --wildcards '*/bin/ncclpreflight'")
        == digest("dpkg-deb --fsys-tarfile *_arm64.deb | tar -xO ./usr/bin/ncclpreflight")
        == digest("rpm2cpio *.aarch64.rpm | cpio -i --quiet --to-stdout ./usr/bin/ncclpreflight")
        == digest(f"{sys.executable} -c '{from_wheel}' *_aarch64.whl")
    )
