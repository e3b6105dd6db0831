"""Fetches from the Python package index that the user's pip is set to use.

Spack tries its cache and mirrors first, then `<index>/<project>/<file>`, and only then asks the
index where the file is. So a solve, or an install from a mirror, never needs the index. Whichever
copy answers, Spack verifies its checksum.
"""

import configparser
import html
import os
import re
from pathlib import Path
from typing import Any, Dict, List, Optional
from urllib.parse import unquote, urldefrag, urljoin

from spack_repo.builtin.packages.py_pip.package import PyPip as UpstreamPip

import spack.util.web
from spack.package import PackageBase, SpackError, run_after, tty


def _pip_files() -> List[str]:
    """pip's configuration files, weakest first."""
    chosen = os.environ.get("PIP_CONFIG_FILE", "")
    if chosen == os.devnull:
        return []
    shared = (os.environ.get("XDG_CONFIG_DIRS") or "/etc/xdg").split(":")
    files = [*(f"{folder}/pip/pip.conf" for folder in shared), "/etc/pip.conf"]
    if os.path.exists(chosen):
        return [*files, chosen]
    own = os.environ.get("XDG_CONFIG_HOME") or os.path.expanduser("~/.config")
    return [*files, os.path.expanduser("~/.pip/pip.conf"), f"{own}/pip/pip.conf"]


def _pip_setting(name: str) -> List[str]:
    value = os.environ.get("PIP_" + name.upper().replace("-", "_"), "")
    config = configparser.RawConfigParser(strict=False)
    config.read(_pip_files(), encoding="utf-8")
    for section in ("install", "global"):
        for key in (name, name.replace("-", "_")):
            value = value or config.get(section, key, fallback="")
    return value.split()


def project_pages(project: str) -> List[str]:
    """The project's page on each configured index. The default is the one Spack's recipes use."""
    indexes = _pip_setting("index-url") or [urljoin(UpstreamPip.list_url, "..")]
    return [f"{url.rstrip('/')}/{project}/" for url in indexes + _pip_setting("extra-index-url")]


def links(page: str) -> Dict[str, str]:
    """File name to address, for each link on a PEP 503 project page."""
    address, _, response = spack.util.web.read_from_url(
        page + "index.html" if page.startswith("file:") else page
    )
    with response:
        targets = re.findall(r"""href=["']([^"']+)""", response.read().decode("utf-8", "replace"))
    urls = [urldefrag(urljoin(address, html.unescape(target))).url for target in targets]
    return {unquote(url.rsplit("/", 1)[-1]): url for url in urls}


class FromIndex(PackageBase):
    """Mixin for a `py-` recipe whose files are on the package index. List it before the base."""

    url = None

    @property
    def project(self) -> str:
        return str(self.name)[len("py-") :]

    def index_file(self, version: Any) -> str:
        """The name of the file for `version`; by default the source archive."""
        return f"{self.project.replace('-', '_')}-{version}.tar.gz"

    @property
    def list_url(self) -> str:
        return project_pages(self.project)[0]

    def url_for_version(self, version: Any) -> str:
        return self.list_url + self.index_file(version)

    def all_urls_for_version(self, version: Any) -> List[str]:
        return [self.url_for_version(version)]

    def fetch_remote_versions(self, concurrency: Optional[int] = None) -> Dict[Any, str]:
        found: Dict[Any, str] = {}
        wanted = {version: self.index_file(version) for version in self.versions}
        errors = []
        for page in project_pages(self.project):
            try:
                files = links(page)
            except (OSError, SpackError) as error:
                errors.append(str(error))
                continue
            found = {**{v: files[name] for v, name in wanted.items() if name in files}, **found}
            if len(found) == len(wanted):
                break
        if errors and not found:
            tty.warn("cannot read the package index", *errors)
        return found

    @run_after("install")
    def forget_the_stage(self) -> None:
        """pip records the file that it installed, and `pip freeze` gives that for the version."""
        for origin in Path(self.prefix).glob("lib*/*/site-packages/*.dist-info/direct_url.json"):
            origin.unlink()
            record, entry = origin.with_name("RECORD"), b".dist-info/direct_url.json,"
            lines = record.read_bytes().splitlines(keepends=True)
            record.write_bytes(b"".join(line for line in lines if entry not in line))
