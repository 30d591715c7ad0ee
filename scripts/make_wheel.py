"""Usage: make_wheel.py PREFIX VERSION ARCHITECTURE DIR

Writes a wheel into DIR that holds the portable build installed under PREFIX.
"""

import base64
import hashlib
import stat
import sys
import tomllib
import zipfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]


def record_line(name: str, content: bytes) -> str:
    digest = base64.urlsafe_b64encode(hashlib.sha256(content).digest()).rstrip(b"=").decode()
    return f"{name},sha256={digest},{len(content)}\n"


def main(prefix: str, version: str, architecture: str, folder: str) -> None:
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
    release = f"{project['name']}-{version}"
    tag = f"py3-none-manylinux_2_28_{architecture}"

    files: dict[str, bytes] = {}
    programs = set()
    for path in sorted(filter(Path.is_file, Path(prefix).rglob("*"))):
        place = f"scripts/{path.name}" if path.parent == Path(prefix, "bin") else f"data/{path.relative_to(prefix)}"
        files[f"{release}.data/{place}"] = path.read_bytes()
        if path.stat().st_mode & stat.S_IXUSR:
            programs.add(f"{release}.data/{place}")
    files[f"{release}.dist-info/METADATA"] = (
        f"Metadata-Version: 2.1\nName: {project['name']}\nVersion: {version}\n"
        f"Summary: {project['description']}\nLicense: {project['license']['text']}\n"
    ).encode()
    files[f"{release}.dist-info/WHEEL"] = (
        f"Wheel-Version: 1.0\nGenerator: make_wheel.py\nRoot-Is-Purelib: false\nTag: {tag}\n"
    ).encode()
    record = f"{release}.dist-info/RECORD"
    files[record] = ("".join(record_line(*item) for item in files.items()) + f"{record},,\n").encode()

    with zipfile.ZipFile(Path(folder, f"{release}-{tag}.whl"), "w") as wheel:
        for name, content in files.items():
            entry = zipfile.ZipInfo(name)
            entry.external_attr = (stat.S_IFREG | (0o755 if name in programs else 0o644)) << 16
            wheel.writestr(entry, content, zipfile.ZIP_DEFLATED)


if __name__ == "__main__":
    main(*sys.argv[1:])
