from spack_repo.builtin.packages.py_pydftracer.package import PyPydftracer as Upstream
from spack_repo.hpcml.build_systems.host_guard import HostGuard
from spack_repo.hpcml.build_systems.package_index import FromIndex

from spack.package import *


class PyPydftracer(HostGuard, FromIndex, Upstream):
    """DFTracer, formerly the DLIO Profiler: it traces POSIX calls and Python functions."""

    # The release that DLIO 2.0.0 asks for, from the package index instead of git.
    version("1.0.2", sha256="a6713dbc5ea3aef24e0a822271cf841b8cc08165f7b92816683e817eb197c44b")

    # setup.py runs CMake with its default generator.
    depends_on("gmake", type="build")

    @run_before("install", when="@1.0.2")
    def limit_jobs(self) -> None:
        filter_file('"--", "-j"]', f'"--", "-j{make_jobs}"]', "setup.py", string=True)

    @run_before("install")
    def make_site_packages(self) -> None:
        """CMake links the extension into this folder before pip makes it, and ignores a failure."""
        mkdirp(python_purelib)

    @run_after("install", when="@1.0.2")
    def verify_extension(self) -> None:
        """DLIO runs on without a profiler that it cannot import, and says nothing."""
        python("-I", "-c", f"import sys; sys.path.insert(0, {python_purelib!r}); import pydftracer")
