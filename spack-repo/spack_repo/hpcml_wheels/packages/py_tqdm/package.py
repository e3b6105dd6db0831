from spack_repo.hpcml_wheels.build_systems.wheel import WheelPackage, pinned

from spack.package import *


class PyTqdm(WheelPackage):
    """The tqdm wheel, as pinned by `hpcml pins`."""

    pinned("tqdm")
