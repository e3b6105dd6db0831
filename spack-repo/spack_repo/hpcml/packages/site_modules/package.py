import json
import os
import re

from spack_repo.builtin.build_systems.bundle import BundlePackage
from spack_repo.hpcml.build_systems import modules
from spack_repo.hpcml.build_systems.host_guard import HostGuard

from spack.package import *

#: The module system's own records. With them it would believe that it had loaded the modules.
_RECORDS = re.compile(r"_|LMOD_|MODULE|LOADEDMODULES$|SHLVL$|(OLD)?PWD$")


class SiteModules(HostGuard, BundlePackage):
    """Gives an activated environment the variables of the site's modules.

    Spack loads an external's modules only while it builds, and an MPI or a Python that EasyBuild
    made does not run without them. What they set is recorded once, so activation needs no module
    command and can be undone.
    """

    version("1")
    variant("load", default="none", values=str, description="Modules in order, joined by colons")

    @property
    def record(self) -> str:
        return os.path.join(self.prefix, ".spack", "modules.json")

    def install(self, spec: Spec, prefix: Prefix) -> None:
        with modules.loaded(modules.of_site([spec])) as before:
            changed = {
                name: (before.get(name, ""), value)
                for name, value in os.environ.items()
                if value != before.get(name) and not _RECORDS.match(name)
            }
        mkdirp(os.path.dirname(self.record))
        with open(self.record, "w", encoding="utf-8") as stream:
            json.dump({"format": 1, "changed": changed}, stream, indent=2)
        # Spack takes an empty prefix for a failed install.
        touch(os.path.join(prefix, ".site-modules"))

    def setup_run_environment(self, env: EnvironmentModifications) -> None:
        if not os.path.exists(self.record):
            return
        with open(self.record, encoding="utf-8") as stream:
            changed = json.load(stream)["changed"]
        for name, (old, new) in sorted(changed.items()):
            if not name.endswith(("PATH", "_DIRS")):
                env.set(name, new)
                continue
            added = [one for one in new.split(":") if one and one not in old.split(":")]
            # The environment's own libraries and packages come before a module's.
            if name in ("LD_LIBRARY_PATH", "PYTHONPATH"):
                for folder in added:
                    env.append_path(name, folder)
            else:
                for folder in reversed(added):
                    env.prepend_path(name, folder)
        # And so do its programs: Spack turns this into the view's folder.
        env.prepend_path("PATH", self.prefix.bin)
