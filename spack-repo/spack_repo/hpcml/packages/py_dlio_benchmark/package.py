from spack_repo.builtin.build_systems.python import PythonPackage
from spack_repo.hpcml.build_systems.host_guard import HostGuard
from spack_repo.hpcml.build_systems.package_index import FromIndex

from spack.package import *


class PyDlioBenchmark(HostGuard, FromIndex, PythonPackage):
    """An I/O benchmark that reads and writes as deep learning applications do.

    It has the PyTorch, TensorFlow and synthetic loaders. The DALI loaders need NVIDIA DALI, which
    this recipe does not install.
    """

    homepage = "https://github.com/argonne-lcf/dlio_benchmark"

    license("Apache-2.0")

    version("2.0.0", sha256="ab3bdb1304c4893c72ed4d310fc08ab97b16cb77732c77a2ee5ac7ccdb974783")

    variant("profiler", default=True, description="Trace I/O with DFTracer if DFTRACER_ENABLE=1")

    patch("requirements.patch", when="@2.0.0")
    patch("without-dali.patch", when="@2.0.0")
    patch("without-profiler.patch", when="@2.0.0")

    depends_on("py-setuptools@61:", type="build")

    # The bounds are those of setup.py.
    with default_args(type=("build", "run")):
        depends_on("py-h5py@3.11:")
        depends_on("py-hydra-core@1.3.2:")
        depends_on("py-mpi4py@3.1.4:")
        depends_on("py-numpy@1.23.5:")
        depends_on("py-omegaconf@2.2:")
        depends_on("py-pandas@1.5.1:")
        depends_on("py-pillow@9.3:")
        depends_on("py-psutil@5.9.8:")
        depends_on("py-pydftracer@1.0.2", when="+profiler")
        depends_on("py-pyyaml@6:")
        # DLIO imports TensorFlow for a PyTorch workload too.
        depends_on("py-tensorflow@2.11:")
        depends_on("py-torch@2.2:")

    # The other modules start MPI or need DALI.
    import_modules = ["dlio_benchmark"]
