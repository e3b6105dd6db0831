"""Horovod's patches against its real source, and the check that follows its installation."""

import hashlib
import html
import re
import runpy
import shutil
import subprocess
import sys
from urllib.parse import urljoin
from urllib.request import urlopen

import pytest

from hpcml.model import recipes
from prerequisites import ROOT

VERSION = "0.28.1"
RECIPE = ROOT / recipes.recipe_path(recipes.SOURCE_REPO, "py-horovod")
PATCHES = re.findall(r'^    patch\("(.+)"\)$', RECIPE.read_text(), re.MULTILINE)
faults = runpy.run_path(str(RECIPE.with_name("verify.py")))["faults"]


def needs(*programs):
    absent = [name for name in programs if not shutil.which(name)]
    return pytest.mark.skipif(bool(absent), reason=f"this machine lacks {', '.join(absent)}")


def download(project, file):
    """From pip's index, but not with `pip download`, which would set up a build for metadata."""
    script = (
        "from pip._internal.commands import create_command;"
        "print(create_command('install').parse_args([])[0].index_url)"
    )
    index = subprocess.check_output([sys.executable, "-c", script], text=True).strip()
    with urlopen(f"{index.rstrip('/')}/{project}/", timeout=60) as page:
        link = re.search(rf"""href=["']([^"'#]*{re.escape(file)})["'#]""", page.read().decode())
        assert link, f"{page.url} does not list {file}"
    with urlopen(urljoin(page.url, html.unescape(link[1])), timeout=60) as response:
        return response.read()


def test_the_recipe_lists_every_patch_and_each_says_why():
    assert sorted(PATCHES) == sorted(path.name for path in RECIPE.parent.glob("*.patch"))
    for name in PATCHES:
        assert RECIPE.with_name(name).read_text().split("\n\n--- a/")[0].endswith(".")


@needs("patch", "tar")
def test_every_patch_applies_exactly_to_the_source(tmp_path):
    archive = tmp_path / f"horovod-{VERSION}.tar.gz"
    archive.write_bytes(download("horovod", archive.name))
    checksum = recipes.checksum(ROOT, "py-horovod", VERSION)
    assert hashlib.sha256(archive.read_bytes()).hexdigest() == checksum

    subprocess.run(["tar", "-xf", archive, "-C", tmp_path], check=True)
    for name in PATCHES:
        ran = subprocess.run(
            ["patch", "-p1", "--fuzz=0", "--batch", "--forward", "-i", RECIPE.with_name(name)],
            cwd=tmp_path / f"horovod-{VERSION}",
            capture_output=True,
            text=True,
            check=False,
        )
        assert ran.returncode == 0, f"{name}: {ran.stdout}{ran.stderr}"
        assert "Hunk" not in ran.stdout, f"{name} applies at an offset: {ran.stdout}"


def library(path, *flags):
    command = ["gcc", "-shared", "-fPIC", "-xc", "-", "-o", path, "-Wl,--no-as-needed", *flags]
    subprocess.run(command, input=b"int unused;", check=True)


def imitate(site, linked, built):
    """A horovod.tensorflow that loads an extension linked with `linked`, and reports `built`."""
    folder = site / "horovod" / "tensorflow"
    folder.mkdir(parents=True)
    (folder.parent / "__init__.py").touch()
    for name in linked.split():
        library(site / name, f"-Wl,-soname,{name}")
    extension = folder / "mpi_lib.cpython.so"
    library(extension, f"-L{site}", f"-Wl,-rpath,{site}", *(f"-l:{n}" for n in linked.split()))
    lines = ["import ctypes", f"ctypes.CDLL({str(extension)!r})"]
    for part in ("mpi", "gloo", "nccl", "cuda", "rocm"):
        lines.append(f"def {part}_built(): return {part in built.split()}")
    (folder / "__init__.py").write_text("\n".join(lines))


CUDA = "libmpi.so.40 libnccl.so.2"
ROCM = "libmpi_gnu_123.so.12 librccl.so.1 libamdhip64.so.6"
GTL = "libmpi_gtl_hsa.so.0"


@needs("gcc", "readelf")
@pytest.mark.parametrize(
    ("linked", "built", "asked", "expected"),
    [
        ("libmpich.so.12", "mpi", {}, []),
        (CUDA, "mpi nccl cuda", {"gpu": "cuda"}, []),
        (f"{ROCM} {GTL}", "mpi nccl rocm", {"gpu": "rocm", "gtl": True}, []),
        (GTL, "mpi", {"gtl": True}, ["not linked with MPI"]),
        ("libmpi.so.40", "", {}, ["built without MPI"]),
        ("libmpi.so.40", "mpi gloo", {}, ["built with Gloo"]),
        ("libmpi.so.40", "mpi cuda", {}, ["built with CUDA"]),
        ("libmpi.so.40", "mpi nccl cuda", {"gpu": "cuda"}, ["not linked with libnccl.so"]),
        (CUDA, "mpi cuda", {"gpu": "cuda"}, ["built without NCCL operations"]),
        (ROCM, "mpi nccl rocm", {"gpu": "rocm", "gtl": True}, ["not linked with GTL"]),
        (
            f"{CUDA} libamdhip64.so.6",
            "mpi nccl rocm",
            {"gpu": "rocm"},
            ["not linked with librccl.so"],
        ),
    ],
)
def test_the_check_names_each_part_that_differs(tmp_path, linked, built, asked, expected):
    imitate(tmp_path, linked, built)
    found = faults(sys.executable, str(tmp_path), ["tensorflow"], **asked)
    assert found == [f"tensorflow: {line}" for line in expected]


@needs("gcc", "readelf")
def test_the_check_misses_an_extension(tmp_path):
    imitate(tmp_path, "libmpi.so.40", "mpi")
    found = faults(sys.executable, str(tmp_path), ["tensorflow", "pytorch"])
    assert found == ["pytorch: its extension was not built"]


@needs("gcc", "readelf")
@pytest.mark.parametrize(("absent", "fails"), [("libgone.so.1", True), ("libcuda.so.1", False)])
def test_only_the_drivers_library_may_be_absent(tmp_path, absent, fails):
    imitate(tmp_path, f"{CUDA} {absent}", "mpi nccl cuda")
    (tmp_path / absent).unlink()
    found = faults(sys.executable, str(tmp_path), ["tensorflow"], gpu="cuda")
    assert [f"{absent}: cannot open" in line for line in found] == ([True] if fails else [])
