"""DLIO's patches against its real source."""

import ast
import hashlib
import html
import re
import runpy
import shutil
import subprocess
import sys
from types import SimpleNamespace
from urllib.parse import urljoin
from urllib.request import urlopen

import pytest
from packaging.requirements import Requirement

from clone import REPOS
from prerequisites import ROOT

FOLDER = ROOT / REPOS / "hpcml/packages/py_dlio_benchmark"
RECIPE = (FOLDER / "package.py").read_text()
VERSION, SHA256 = re.search(r'version\("(.+)", sha256="(\w+)"', RECIPE).groups()
PATCHES = re.findall(r'^    patch\("(.+?)"', RECIPE, re.MULTILINE)


def download(project, file):
    """From pip's index. `pip download` would also set up a build, to read the metadata."""
    ask = "import pip._internal.commands as c; print(c.create_command('install').parse_args([])[0]"
    index = subprocess.check_output([sys.executable, "-c", ask + ".index_url)"], text=True).strip()
    with urlopen(f"{index.rstrip('/')}/{project}/", timeout=60) as page:
        link = re.search(rf"""href=["']([^"'#]*{re.escape(file)})""", page.read().decode())
    assert link, f"the index does not list {file}"
    with urlopen(urljoin(page.url, html.unescape(link[1])), timeout=60) as response:
        return response.read()


@pytest.fixture(scope="module")
def patched(tmp_path_factory):
    """The patched source, and what `patch` printed."""
    if not shutil.which("patch"):
        pytest.skip("this machine lacks patch")
    scratch, name = tmp_path_factory.mktemp("dlio"), f"dlio_benchmark-{VERSION}"
    archive = download("dlio-benchmark", f"{name}.tar.gz")
    assert hashlib.sha256(archive).hexdigest() == SHA256
    subprocess.run(["tar", "-xz"], input=archive, cwd=scratch, check=True)
    printed = ""
    for patch in PATCHES:
        command = ["patch", "-p1", "--fuzz=0", "--batch", "--forward", "-i", FOLDER / patch]
        ran = subprocess.run(
            command, cwd=scratch / name, capture_output=True, text=True, check=False
        )
        assert ran.returncode == 0, f"{patch}: {ran.stdout}{ran.stderr}"
        printed += ran.stdout
    return SimpleNamespace(source=scratch / name, printed=printed)


def test_the_recipe_lists_every_patch_and_each_says_why():
    assert sorted(PATCHES) == sorted(path.name for path in FOLDER.glob("*.patch"))
    for patch in PATCHES:
        assert (FOLDER / patch).read_text().split("\n\n--- a/")[0].endswith(".")


def test_every_patch_applies_with_no_fuzz_or_offset(patched):
    assert {line.rsplit(" ", 1)[0] for line in patched.printed.splitlines()} == {"patching file"}


def test_the_recipe_meets_every_requirement_of_the_metadata(patched, monkeypatch):
    declared = {}
    setuptools = SimpleNamespace(setup=declared.update, find_namespace_packages=dict)
    monkeypatch.setitem(sys.modules, "setuptools", setuptools)
    runpy.run_path(str(patched.source / "setup.py"))
    oldest = dict(re.findall(r'depends_on\("py-([\w-]+)@([\d.]+)', RECIPE))
    for line in declared["install_requires"] + declared["extras_require"]["profiler"]:
        wanted = Requirement(line)
        assert oldest[wanted.name.lower()] in wanted.specifier


def test_the_stand_in_for_the_profiler_leaves_code_working(patched, monkeypatch):
    monkeypatch.setitem(sys.modules, "dftracer", None)
    module = ast.parse((patched.source / "dlio_benchmark/utils/utility.py").read_text())
    module.body = [node for node in module.body if isinstance(node, ast.Try)]
    names = {}
    exec(compile(module, "utility.py", "exec"), names)
    profile = names["Profile"]("category")
    with profile:
        assert profile.log(sum)(profile.iter([1, 2])) == profile.log_init(abs)(-3) == 3
