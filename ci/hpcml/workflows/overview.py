"""`hpcml list` and `hpcml show`, as the data that --json prints."""

from functools import partial
from typing import Any

from hpcml.checks import freshness
from hpcml.generate.listing import origin
from hpcml.model.environment import Environment
from hpcml.model.project import Project, gather
from hpcml.model.site import LOCAL, Site


def status(env: Environment) -> str:
    """The most that the files in the environment's folder show."""
    lock, evidence = env.lock(), env.evidence()
    if lock is None:
        return "not solved"
    if any(freshness.findings(env)):
        return "stale"
    return "installed" if evidence and evidence.lock == lock.digest else "solved"


def _gpu(site: Site) -> str:
    if site.gpu is None:
        return "CPU"
    return (
        f"{','.join(site.gpu.arch)}, {site.gpu.runtime} {site.externals[site.gpu.runtime].version}"
    )


def _summary(env: Environment) -> dict[str, Any]:
    pins = env.pins()
    framework = pins.wheels.get(env.stack_name) if pins else None
    return {
        "name": env.name,
        "site": env.site_name,
        "stack": env.stack_name,
        "version": framework.version if framework else None,
        "gpu": _gpu(env.site),
        "mpi": f"{env.site.mpi} {env.site.externals[env.site.mpi].version}",
        "status": status(env),
    }


def matrix(project: Project) -> dict[str, Any]:
    def row(name: str, site: str, stack: str) -> dict[str, Any]:
        if site != LOCAL or project.local_detected:
            return _summary(project.environment(name))
        unknown = {"version": None, "gpu": "CPU", "mpi": None, "status": "not solved"}
        return {"name": name, "site": site, "stack": stack, **unknown}

    rows = gather(partial(row, name, *pair) for name, pair in project.environment_names().items())
    sites = {name: project.site(name) for name in project.site_names()}
    return {
        "environments": rows,
        "sites": [
            {"name": name, "title": site.title, "status": site.status, "stacks": list(site.stacks)}
            for name, site in sites.items()
        ],
    }


def details(project: Project, name: str) -> dict[str, Any]:
    env = project.environment(name)
    site, lock = env.site, env.lock()
    facts = {"title", "status", "os", "cpu", "gpu", "fabric", "scheduler", "containers"}
    return {
        **_summary(env),
        "title": env.stack.title,
        "target": site.cpu.target,
        "machine": site.model_dump(mode="json", include=facts),
        "packages": [
            {
                "name": node.name,
                "version": node.version,
                "origin": origin(node),
                "prefix": node.prefix,
                "root": lock is not None and node.hash in lock.roots,
            }
            for node in (lock.nodes if lock else ())
        ],
        "variables": [
            {"name": key, **one.model_dump(exclude={"when"}), "source": site.sources[one.source]}
            for key, one in env.variables.items()
        ],
        "notes": list(env.line.notes),
        "unverified": site.unverified,
    }
