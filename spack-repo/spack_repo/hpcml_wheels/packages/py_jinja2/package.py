from spack_repo.hpcml_wheels.build_systems.wheel import WheelPackage, pinned

from spack.package import *


class PyJinja2(WheelPackage):
    """The jinja2 wheel, as pinned by `hpcml pins`."""

    pinned("jinja2")
