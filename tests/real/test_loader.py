"""The predicted libnccl against the one that glibc's loader maps, on random layouts."""

import os
import random
import shutil

from support import assert_agreement, preflight, report_of, run
from support.namespaces import in_namespaces, private_etc

LAYOUTS, SETTINGS_EACH = 50, 6
FOLDERS = ["a", "b", "c", "d", "cached"]
NCCL = """
__attribute__((used)) static const char release[] = "NCCL version 2.28.9+cuda13.0";
int ncclGetVersion(void) { return release[0]; }
"""
FRAMEWORK = """
#define _GNU_SOURCE
#include <dlfcn.h>
int ncclGetVersion(void);
const char* where(void) { Dl_info found; dladdr(ncclGetVersion, &found); return found.dli_fname; }
"""
MIDDLE = "const char* where(void); const char* ask(void) { return where(); }"
MAIN = "#include <stdio.h>\nconst char* ask(void); int main(void) { puts(ask()); }"


def compile_parts(folder):
    for name, source in {"nccl": NCCL, "framework": FRAMEWORK, "middle": MIDDLE, "main": MAIN}.items():
        run("cc", "-fPIC", "-c", "-xc", "-o", folder / f"{name}.o", "-", input=source, check=True)
    run("cc", "-shared", "-Wl,-soname,libnccl.so.2", "-o", folder / "libnccl.so.2", folder / "nccl.o", check=True)


def search_options(rng, root):
    """RPATH, RUNPATH or neither, of absolute and $ORIGIN folders."""
    if rng.random() < 0.3:
        return []
    spellings = [f"{root}/{{}}", "$ORIGIN/../{}", "${{ORIGIN}}/../{}/", "{}"]
    path = ":".join(rng.choice(spellings).format(name) for name in rng.sample(FOLDERS, rng.randint(1, 2)))
    return [f"-Wl,--{rng.choice(['enable', 'disable', 'disable'])}-new-dtags,-rpath,{path}"]


def place_copies(rng, root, parts):
    for name in FOLDERS:
        folder = root / name / rng.choice([""] * 7 + ["glibc-hwcaps/x86-64-v2"] * (name != "cached"))
        folder.mkdir(parents=True)
        kind = rng.choice(["good"] * 6 + ["absent"] * 3 + ["foreign"])
        if kind != "absent":
            shutil.copy(parts / "libnccl.so.2", folder)
        if kind == "foreign":
            with open(folder / "libnccl.so.2", "r+b") as file:
                file.seek(18)
                file.write(b"\x15\x00")  # built for PowerPC


def compare_on_one_layout(seed, root, parts):
    rng = random.Random(seed)
    place_copies(rng, root, parts)
    for name in ("bin", "own", "links/deeper"):
        (root / name).mkdir(parents=True)
    framework, middle, program = root / "own/libframework.so", root / "own/libmiddle.so", root / "bin/program"
    link = ["cc", "-Wl,--no-as-needed", f"-Wl,-rpath-link,{parts}", "-o"]
    run(
        *link,
        framework,
        "-shared",
        parts / "framework.o",
        parts / "libnccl.so.2",
        *search_options(rng, root),
        check=True,
    )
    run(*link, middle, "-shared", parts / "middle.o", framework, *search_options(rng, root), check=True)
    also = [parts / "libnccl.so.2"] * (rng.random() < 0.2)
    run(*link, program, parts / "main.o", middle, *also, *search_options(rng, root), check=True)
    (root / "links/deeper/program").symlink_to(program)

    etc = private_etc(root)
    (etc / "ld.so.conf").write_text(f"{root}/cached\n")
    run("mount", "-t", "tmpfs", "none", "/var/cache", check=True)
    run("ldconfig", "-X", "-c", rng.choice(["new", "compat"]), check=True)
    results = []
    for _ in range(SETTINGS_EACH):
        env = {}
        if rng.random() < 0.6:
            spellings = [f"{root}/{{}}", "{}", "$ORIGIN/../{}"]
            folders = [rng.choice(spellings).format(name) for name in rng.sample([*FOLDERS, "none"], rng.randint(1, 3))]
            env["LD_LIBRARY_PATH"] = rng.choice([":", ";", "::"]).join(folders)
        if rng.random() < 0.25:
            names = [f"{root}/{name}/libnccl.so.2" for name in FOLDERS] + ["libnccl.so.2", "libabsent.so"]
            env["LD_PRELOAD"] = rng.choice([":", " "]).join(rng.sample(names, rng.randint(1, 2)))
        started = rng.choice([program, root / "links/deeper/program"])
        mapped = run(started, env=env, cwd=root).stdout.strip()
        nccl = report_of(preflight("--format", "json", "--program", started, env=env, cwd=root))["plan"]["nccl"]
        paths = [path and os.path.realpath(root / path) for path in (nccl["path"] if nccl else "", mapped)]
        results.append((*paths, f"seed {seed}: {env}"))
    return results


def test_the_predicted_library_is_the_one_that_the_loader_maps(tmp_path):
    compile_parts(tmp_path)
    results = []
    for seed in range(LAYOUTS):
        results += in_namespaces(compare_on_one_layout, seed, tmp_path / str(seed), tmp_path)
    assert_agreement(results)
    assert {os.path.basename(os.path.dirname(real)) for _, real, _ in results} >= {*FOLDERS, ""}
