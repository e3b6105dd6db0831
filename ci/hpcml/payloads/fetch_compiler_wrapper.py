"""Usage: spack python fetch_compiler_wrapper.py

Puts the source of Spack's compiler wrapper in the source cache, or fails. `spack fetch` would
need a solve first.
"""

import spack.repo
import spack.spec
import spack.stage
from spack.fetch_strategy import for_package_version
from spack.mirrors.layout import default_mirror_layout
from spack.mirrors.mirror import MirrorCollection

recipe = spack.repo.PATH.get_pkg_class("compiler-wrapper")
spec = spack.spec.Spec(f"compiler-wrapper@={max(recipe.versions)}")
fetcher = for_package_version(recipe(spec))
layout = default_mirror_layout(fetcher, f"{spec.name}/{spec.name}-{spec.version}")
mirrors = MirrorCollection(source=True).values()
with spack.stage.Stage(fetcher, mirror_paths=layout, mirrors=mirrors) as stage:
    stage.fetch()
    stage.check()
    stage.cache_local()
