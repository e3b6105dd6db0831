from argparse import Namespace

from hpcml.cli.terminal import Terminal, print_json
from hpcml.model.project import Project
from hpcml.workflows import install


def run(project: Project, arguments: Namespace) -> int:
    env = install.environment(project, arguments.name, Terminal(), arguments.archives)
    if arguments.json:
        print_json({"environment": env.name, "installer": "spack"})
    else:
        print(f"{env.name} is installed. To use it:")
        print(f"  . ./setup-env.sh && spack env activate {env.name}")
    return 0
