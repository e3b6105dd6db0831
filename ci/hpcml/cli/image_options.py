"""The command line of `hpcml image`."""

from argparse import ArgumentParser
from pathlib import Path

_ACTIONS = {
    "recipe": "bring the lock, Dockerfile and singularity.def up to date",
    "build": "build the image with the first engine that is here",
    "push": "push a built image to an OCI registry",
    "launcher": "print a script that runs a command in the image on a site",
}
_ENGINES = ("buildah", "podman", "docker", "apptainer", "singularity")


def add_to(parser: ArgumentParser) -> None:
    actions = parser.add_subparsers(dest="action", metavar="ACTION", required=True)
    sub = {
        name: actions.add_parser(name, help=text, description=text)
        for name, text in _ACTIONS.items()
    }
    for name, one in sub.items():
        one.add_argument("--json", action="store_true", help="print the result as JSON")
        if name != "recipe":
            one.add_argument("name", metavar="NAME", help="an image of `hpcml list`")
        if name in ("build", "push"):
            one.add_argument("--engine", choices=_ENGINES, help="default: the first that is here")
            one.add_argument("--tag", help="its name in the engine; default: localhost/hpcml/NAME")

    add = sub["recipe"].add_argument
    add("names", nargs="*", metavar="NAME", help="default: every image")
    add("--force", action="store_true", help="solve even if fresh, and discard edits made by hand")

    add = sub["build"].add_argument
    add("--sif", metavar="FILE", type=Path, help="write a SIF; Apptainer's default is NAME.sif")
    add("--force", action="store_true", help="replace the SIF if it exists")
    text = (
        "start from this image, or with Apptainer a .tar or .sif; in both stages if they share one"
    )
    add("--base", metavar="IMAGE", help=text)
    add("--final-base", metavar="IMAGE", help="start the final stage from this one")

    add = sub["push"].add_argument
    add(
        "target",
        metavar="REGISTRY/REPOSITORY[:TAG]",
        help="default tag: from the lock and the content",
    )
    add("--sif", metavar="FILE", type=Path, help="push this SIF, by ORAS")
    add("--insecure", action="store_true", help="allow a registry that has no TLS")

    add = sub["launcher"].add_argument
    add("--site", required=True, help="whose binds and variables to use")
    designs = ("self-contained", "host-libraries")
    add("--design", choices=designs, default=designs[0], help="default: %(default)s")
