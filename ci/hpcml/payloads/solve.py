"""Usage: solve.py SPACK_ROOT ENVIRONMENT HOST_JSON

Runs `spack concretize` after telling Spack that it is on another machine, and writes
sources.json beside the lock. It uses private names of the pinned Spack. tests/test_lumi.py
holds its result equal to that of an untouched Spack on an imitation of the machine.
"""

import json
import platform
import sys
from pathlib import Path
from typing import Any


def pretend_cpu(name: str) -> None:
    """This must come before the rest of Spack is imported, and so before any recipe."""
    from spack.vendor.archspec import cpu

    if name not in cpu.TARGETS:
        sys.exit(f"this Spack does not know the CPU {name}; name an older one in the site file")
    target = cpu.TARGETS[name]
    cpu.host = lambda: target
    # Recipes such as cuda and cudnn choose their versions by it.
    platform.machine = lambda: str(target.family.name)


def pretend_system(host: dict[str, str]) -> None:
    import spack.platforms
    import spack.spec
    from spack.compilers.libraries import CompilerPropertyDetector
    from spack.operating_systems import OperatingSystem

    linux = spack.platforms.host()
    linux.default_os = host["os"]
    linux.operating_sys = {host["os"]: OperatingSystem(host["os"], "")}

    def glibc(_detector: Any) -> Any:
        spec = spack.spec.Spec(f"glibc@={host['glibc']}")
        spec.external_path = host["glibc_prefix"]
        return spec

    # Spack drops a compiler that it cannot run, and learns glibc by running it.
    CompilerPropertyDetector.compiler_verbose_output = lambda _detector: "not run"
    CompilerPropertyDetector.default_libc = glibc


def skip_explanation() -> None:
    """Report the solver's own errors at once. Spack's search for their causes can take minutes."""
    from spack.solver import asp

    def raise_if_errors(handler: Any) -> None:
        errors = asp.extract_args(handler.model, "error")
        ranked = sorted(((int(rank), text, args) for rank, text, *args in errors), reverse=True)
        if ranked:
            raise asp.UnsatisfiableSpecError(handler.message(ranked))

    asp.ErrorHandler.raise_if_errors = raise_if_errors


def certain_clashes(folder: Path, target: str) -> list[str]:
    from clashes import Clashes

    import spack.environment

    with spack.environment.Environment(folder) as environment:
        return list(Clashes(target).of_environment(list(environment.user_specs)))


def source_ids(folder: Path) -> dict[str, str]:
    """What Spack will verify each download by; a tag or branch counts as nothing."""
    import spack.environment

    ids = {}
    with spack.environment.Environment(folder) as environment:
        for spec in environment.all_specs():
            if not spec.external and spec.package.has_code:
                fetcher = spec.package.fetcher
                found = getattr(fetcher, "digest", None) or getattr(fetcher, "commit", None)
                ids[spec.name] = found or ""
    return dict(sorted(ids.items()))


def main() -> int:
    root, folder, host = Path(sys.argv[1]), Path(sys.argv[2]), json.loads(sys.argv[3])
    sys.path.insert(0, str(root / "lib/spack"))
    pretend_cpu(host["target"])
    import spack.main

    pretend_system(host)
    skip_explanation()
    if clashes := certain_clashes(folder, host["target"]):
        # Numbered as Spack numbers its own.
        sys.exit("\n".join(f"    {number}. {one}" for number, one in enumerate(clashes, 1)))
    status = int(spack.main.main(["-e", str(folder), "concretize", "--force", "--quiet"]))
    if status == 0:
        (folder / "sources.json").write_text(json.dumps(source_ids(folder)), encoding="utf-8")
    return status


if __name__ == "__main__":
    sys.exit(main())
