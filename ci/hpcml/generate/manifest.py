"""An environment's spack.yaml."""

from typing import Any

import yaml

from hpcml.model.environment import Environment
from hpcml.model.pins import Pins, spack_name
from hpcml.model.recipes import REPOS
from hpcml.model.site import RUNTIMES, External, Site

#: The sections that the solver does not read. A change to them needs no new lock.
UNSOLVED = ("env_vars", "view")


def build(env: Environment, pins: Pins, root: str = "../..") -> dict[str, Any]:
    """The `spack:` section. `root` leads from the manifest's folder to the project's."""
    variables = {
        name: one.value for name, one in env.variables.items() if one.scope == "activation"
    }
    return {
        "specs": _roots(env, pins),
        "repos": {repo: f"{root}/{REPOS}/{repo}" for repo in env.repos},
        # Without `reuse: false`, what the solving machine has installed would shape the lock.
        "concretizer": {"unify": True, "reuse": False, "static_analysis": True},
        "packages": _packages(env, pins),
        # The second colon replaces Spack's default mirror, which is out of reach too.
        **({"mirrors:": {}} if env.site.offline else {}),
        "env_vars": {"set": dict(sorted(variables.items()))},
        "view": {"default": {"root": ".spack-env/view", "link": "run"}},
    }


def solver_part(manifest: dict[str, Any]) -> dict[str, Any]:
    return {key: value for key, value in manifest.items() if key not in UNSOLVED}


def render(env: Environment, manifest: dict[str, Any]) -> str:
    header = f"# Generated from the site, its platforms and the stack by `hpcml lock {env.name}`.\n"
    return header + yaml.safe_dump({"spack": manifest}, sort_keys=False, width=200)


def _roots(env: Environment, pins: Pins) -> list[str]:
    roots = sorted(spack_name(project) for project in (*pins.roots, *env.line.compiled))
    site = env.site
    if site.gpu and site.fabric and site.slingshot:
        version = f"@{site.fabric.plugin}" if site.fabric.plugin else ""
        vendor = "".join(f"{'+' if one == site.gpu.runtime else '~'}{one}" for one in RUNTIMES)
        roots.append(f"aws-ofi-nccl{version} {vendor}")
    return roots


def _packages(env: Environment, pins: Pins) -> dict[str, Any]:
    site = env.site
    everywhere: dict[str, Any] = {"require": [f"target={site.cpu.target}"]}
    if site.gpu:
        # Spack does not pass a GPU target down to dependencies.
        arch = ",".join(sorted(site.gpu.arch))
        everywhere["variants"] = f"{RUNTIMES[site.gpu.runtime].arch_variant}={arch}"
    packages: dict[str, Any] = {"all": everywhere, **_externals(site)}
    required = [
        ("mpi", site.mpi),
        *((spack_name(name), f"@={pin.spack_version}") for name, pin in pins.wheels.items()),
        *((spack_name(name), f"@={version}") for name, version in env.line.compiled.items()),
        *env.line.require.items(),
        *site.require.items(),
    ]
    for name, constraint in sorted(required):
        # A package's own requirements replace those of `all`, so the target is repeated.
        first = [] if name == "mpi" else list(everywhere["require"])
        packages.setdefault(name, {}).setdefault("require", first).append(constraint)
    return packages


def _externals(site: Site) -> dict[str, Any]:
    entries = {site.compiler.name: _compiler(site)}
    for name, external in site.externals.items():
        for component in external.components or [name]:
            package, _, variants = component.partition(" ")
            entries[package] = _external(package, external, variants.strip())
    return {name: {"buildable": False, "externals": [entries[name]]} for name in sorted(entries)}


def _external(name: str, external: External, variants: str) -> dict[str, Any]:
    spec = " ".join(filter(None, [f"{name}@{external.version}", external.variants, variants]))
    entry: dict[str, Any] = {"spec": spec, "prefix": external.prefix}
    if external.modules:
        entry["modules"] = list(external.modules)
    if external.needs:
        entry["dependencies"] = [
            {"spec": need, "deptypes": ["build", "link"]} for need in sorted(external.needs)
        ]
    return entry


def _compiler(site: Site) -> dict[str, Any]:
    compiler = site.compiler
    programs = compiler.model_dump(include={"c", "cxx", "fortran"}, exclude_none=True)
    languages = ",".join(language.replace("cxx", "c++") for language in programs)
    return {
        "spec": f"{compiler.name}@{compiler.version} languages:={languages}",
        "prefix": compiler.prefix,
        **({"modules": list(compiler.modules)} if compiler.modules else {}),
        "extra_attributes": {"compilers": programs},
    }
