from spack_repo.hpcml.packages.py_mpi4py.package import PyMpi4py as OnBareMetal

from spack.package import *


class PyMpi4py(OnBareMetal):
    """mpi4py for an image, whose MPICH the host's may replace.

    An ordinary build needs every call of MPI 4, and so cannot be imported with Cray MPICH 8, which
    is MPICH 3.4. This one uses those calls only where they exist.
    """

    requires("^[virtuals=mpi] mpich")

    def setup_build_environment(self, env: EnvironmentModifications) -> None:
        super().setup_build_environment(env)
        env.set("MPI4PY_BUILD_MPIABI", "1")

    @when("^mpich@4.0")
    def patch(self) -> None:
        """This MPICH does not declare one call that mpi4py takes for granted in MPI 4.0."""
        line = "#define PyMPI_HAVE_MPI_Status_set_elements_c 1"
        filter_file(line, "", "src/lib-mpi/config/mpi-40.h", string=True)
