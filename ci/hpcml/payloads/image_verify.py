"""Fails unless every library of an image's stack resolves, and the stack can be imported.

It is the last step of a build. Run in the image with a site's binds, it tests those too.
"""

import argparse
import fnmatch
import os
import re
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path

#: NVIDIA's driver brings these.
FROM_THE_DRIVER = ("libcuda.so.1", "libnvidia-ml.so.1")


def is_dynamic(path: Path) -> bool:
    if path.is_symlink() or not path.is_file():
        return False
    with path.open("rb") as stream:
        head = stream.read(18)
    return head[:4] == b"\x7fELF" and head[16:] in (b"\2\0", b"\3\0")


def unresolved(folders: list[Path], excused: list[str]) -> Iterator[str]:
    paths = [path for folder in folders for path in sorted(folder.rglob("*"))]
    # A wheel's extension may need a library that its package has loaded by then.
    in_wheels = {path.name for path in paths if "site-packages" in path.parts}
    for path in filter(is_dynamic, paths):
        if not any(fnmatch.fnmatch(path.name, pattern) for pattern in excused):
            listed = subprocess.run(["ldd", path], capture_output=True, text=True, check=False)
            missing = set(re.findall(r"(\S+) => not found", listed.stdout))
            missing -= {*FROM_THE_DRIVER, *(in_wheels if "site-packages" in path.parts else ())}
            missing |= set(re.findall(r"version `(\S+)' not found", listed.stdout + listed.stderr))
            if missing:
                yield f"{path} needs {', '.join(sorted(missing))}"


def failing(what: str, program: str) -> Iterator[str]:
    # No launcher and no GPU are here.
    env = {**os.environ, "MPI4PY_RC_INITIALIZE": "0"}
    command = [sys.executable, "-B", "-c", program]
    done = subprocess.run(command, env=env, capture_output=True, text=True, check=False)
    if done.returncode:
        yield f"cannot {what} ({(done.stderr.strip().splitlines() or ['it crashed'])[-1]})"


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("folders", nargs="*", type=Path, default=[Path("/opt/software")])
    add("--import", dest="modules", action="append", default=[], metavar="MODULE")
    add("--load", action="append", default=[], metavar="LIBRARY", help="open it by this name")
    add("--excuse", action="append", default=[], metavar="PATTERN", help="files to pass over")
    arguments = parser.parse_args()
    faults = list(unresolved(arguments.folders, arguments.excuse))
    for name in arguments.load:
        faults += failing(f"load {name}", f"import ctypes; ctypes.CDLL({name!r})")
    for name in arguments.modules:
        faults += failing(f"import {name}", f"__import__({name!r})")
    if not faults:
        print("Every library resolves")
        return 0
    print(*faults, sep="\n", file=sys.stderr)
    more = f", and {len(faults) - 1} more" * (len(faults) > 1)
    fix = "add what is missing under `packages` in the image's definition"
    print(f"hpcml-build: in the final stage, {faults[0]}{more}; {fix}", file=sys.stderr)
    return 1


if __name__ == "__main__":
    sys.exit(main())
