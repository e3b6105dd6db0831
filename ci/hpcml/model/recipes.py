"""Reads our Spack recipes without running them.

Spack's own hash of a package leaves out its base classes and its directives, and checking it
needs Spack. The digests here cover all code, and leave out comments, docstrings and layout.
"""

import ast
import functools
import hashlib
from collections.abc import Collection, Iterable, Iterator
from pathlib import Path
from typing import Any

from hpcml.model.document import digest, read_text, read_yaml
from hpcml.model.errors import Problem, UserError

SOURCE_REPO, WHEEL_REPO, OFFLINE_REPO = "hpcml", "hpcml_wheels", "hpcml_offline"
#: These go before the wheels, so that what they hold is built from source.
FRAMEWORK_REPO, BLAS_REPO = "hpcml_source", "hpcml_blas"
#: What an image with MPICH builds differently.
IMAGE_REPO = "hpcml_image"
REPOS = Path("spack-repo/spack_repo")


def recipe_path(repo: str, package: str) -> Path:
    """Relative to the project's root."""
    folder = package.replace("-", "_")
    return REPOS / repo / "packages" / f"{'_' * folder[0].isdigit()}{folder}" / "package.py"


def digests(root: Path, repos: Iterable[str], packages: Collection[str]) -> dict[str, str]:
    """Each file of `repos` that a build of `packages` reads, with its digest.

    A recipe that now shadows one of `packages` counts, even if the lock has Spack's own.
    """
    found: dict[str, str] = {}
    pending: list[Path] = []
    for repo in repos:
        config = REPOS / repo / "repo.yaml"
        found[str(config)] = file_digest(root, str(config))
        for package in packages:
            if (recipe := root / recipe_path(repo, package)).is_file():
                pending += [path for path in recipe.parent.rglob("*") if _is_source(path)]
    while pending:
        path = pending.pop()
        name = str(path.relative_to(root))
        if name in found:
            continue
        found[name] = file_digest(root, name)
        if path.suffix == ".py":
            tree, _ = _parse(read_text(path, name), name)
            pending += [module for module in _imports(root, path, tree) if module.is_file()]
    return dict(sorted(found.items()))


def file_digest(root: Path, file: str) -> str:
    if file.endswith(".py"):
        return _parse(read_text(root / file, file), file)[1]
    if file.endswith("/repo.yaml"):
        return digest(read_yaml(root / file, file).data)
    return hashlib.sha256((root / file).read_bytes()).hexdigest()


def checksum(root: Path, package: str, version: str) -> str:
    """The sha256 that our recipe of a compiled package gives for `version`."""
    path = recipe_path(SOURCE_REPO, package)
    for call in ast.walk(_parse(read_text(root / path, str(path)), str(path))[0]):
        match call:
            case ast.Call(func=ast.Name(id="version"), args=[ast.Constant(value=listed)]):
                for keyword in call.keywords:
                    if listed == version and keyword.arg == "sha256":
                        return str(ast.literal_eval(keyword.value))
    fix = "add a version(..., sha256=...) line, or change the stack"
    raise UserError(Problem(f"has no checksum for version {version}", fix, str(path)))


def _is_source(path: Path) -> bool:
    litter = path.name.startswith((".", "#")) or path.name.endswith(("~", ".pyc", ".bak", ".orig"))
    return path.is_file() and not litter


@functools.cache
def _parse(text: str, shown: str) -> tuple[ast.Module, str]:
    """The tree and the digest of its code. Most recipes are in many environments."""
    try:
        tree = ast.parse(text)
        return tree, digest(_code(tree))
    except (SyntaxError, ValueError) as error:
        cause, line = getattr(error, "msg", str(error)), getattr(error, "lineno", 0) or 0
        raise UserError(Problem(f"not Python ({cause})", "correct it", shown, line)) from error


def _imports(root: Path, path: Path, tree: ast.Module) -> Iterator[Path]:
    """Each file in our repos that an import might mean."""
    for node in ast.walk(tree):
        base = (root / REPOS).parent
        if isinstance(node, ast.Import):
            modules = [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom):
            parent = node.module or ""
            modules = [parent, *(f"{parent}.{alias.name}" for alias in node.names)]
            base = path.parents[node.level - 1] if node.level else base
        else:
            continue
        for module in filter(None, modules):
            stem = base / module.strip(".").replace(".", "/")
            yield from (stem.with_name(stem.name + ".py"), stem / "__init__.py")


def _code(node: Any) -> Any:
    """The syntax tree as JSON data that is the same on every Python, which ast.dump is not."""
    if isinstance(node, list):
        return [_code(item) for item in node if not _is_docstring(item)]
    if isinstance(node, ast.Constant):
        return ascii(node.value)
    if isinstance(node, ast.AST):
        fields = {name: _code(value) for name, value in ast.iter_fields(node)}
        return [type(node).__name__, {name: value for name, value in fields.items() if value}]
    return node


def _is_docstring(node: Any) -> bool:
    return isinstance(node, ast.Expr) and isinstance(node.value, ast.Constant)
