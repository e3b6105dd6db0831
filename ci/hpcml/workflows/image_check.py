"""The part of `hpcml check` that is for images."""

from collections.abc import Iterator

from hpcml.checks import hosting, parity, recipe
from hpcml.model.environment import Environment
from hpcml.model.errors import Problem, UserError
from hpcml.model.findings import Finding
from hpcml.model.hosting import Host
from hpcml.model.lock import Lock
from hpcml.model.project import Project, site_file


def findings(project: Project, env: Environment, lock: Lock) -> Iterator[Finding]:
    hosts = project.hosts()
    yield from recipe.freshness(env, lock, hosts)
    yield from recipe.completeness(env, lock)
    names = [f"{one.name}-{env.stack_name}" for one in hosts if env.stack_name in one.site.stacks]
    alike = [one for one in map(project.environment, names) if one.line_name == env.line_name]
    yield from parity.findings(env, alike)
    meant = [host for host in hosts if host.is_meant_for(env.image)]
    for host in meant:
        yield from hosting.findings(env, lock, host, project.drivers(), host.hosting.offered)
    if env.site.gpu and not meant:
        message = "it was held against no driver: no site here has its GPUs and fabric"
        yield Finding("gpu-driver-too-old", "note", env.name, message, "add your site")


def on_site(project: Project, env: Environment, host: Host, design: str | None) -> list[Finding]:
    """With no design: all that the site offers."""
    if host.site.containers == "none":
        fix = "set `containers` to singularity or apptainer"
        raise UserError(Problem("the site runs no containers", fix, site_file(host.name)))
    if (lock := env.lock()) is None:
        raise UserError(Problem(f"{env.name} has no lock", f"run `hpcml image recipe {env.name}`"))
    designs = [design] if design else list(host.hosting.offered)
    return list(hosting.findings(env, lock, host, project.drivers(), designs))
