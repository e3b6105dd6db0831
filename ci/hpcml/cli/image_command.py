from argparse import Namespace
from dataclasses import asdict, fields
from functools import partial
from typing import Any

from hpcml.cli.terminal import Terminal, print_json
from hpcml.model.errors import gather
from hpcml.model.project import Project
from hpcml.workflows import image_build, image_check, image_use, lock


def run(project: Project, arguments: Namespace) -> int:
    actions = {"recipe": _recipe, "build": _build, "push": _push, "launcher": _launcher}
    data, lines = actions[arguments.action](project, arguments)
    if arguments.json:
        print_json(data)
    else:
        print(*lines, sep="\n")
    return 0


Result = tuple[dict[str, Any], list[str]]


def _values(kind: Any, arguments: Namespace) -> dict[str, Any]:
    return {field.name: getattr(arguments, field.name) for field in fields(kind)}


def _recipe(project: Project, arguments: Namespace) -> Result:
    names = arguments.names or project.image_names()
    gather(partial(image_check.named, project, name) for name in names)
    done = lock.environments(project, names, Terminal(), force=arguments.force) if names else []
    return {"images": [asdict(one) for one in done]}, [f"{one.name}: {one.action}" for one in done]


def _build(project: Project, arguments: Namespace) -> Result:
    request = image_build.Request(**_values(image_build.Request, arguments))
    built = image_build.build(project, request, Terminal())
    return asdict(built), [one for one in (built.tag, built.sif) if one]


def _push(project: Project, arguments: Namespace) -> Result:
    request = image_use.Push(**_values(image_use.Push, arguments))
    pushed = image_use.push(project, request, Terminal())
    return asdict(pushed), [pushed.reference]


def _launcher(project: Project, arguments: Namespace) -> Result:
    script = image_use.launcher(project, arguments.name, arguments.site, arguments.design)
    return {"script": script}, script.splitlines()
