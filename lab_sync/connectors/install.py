"""Installs a connector from PyPI on first use. None is bundled: several are under the Elastic licence."""

import hashlib
import os
import shutil
import subprocess
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock
from uv import find_uv_bin

from lab_sync.errors import SyncError
from lab_sync.model import MANIFEST, Source

LOCKS = Path(__file__).parent / "locks"
# A connector is a stranger's code. Of this process's variables, it gets only what reaches the network.
NETWORK_VARIABLES = {
    *("PATH", "LANG", "LC_ALL", "TMPDIR", "HTTP_PROXY", "HTTPS_PROXY", "NO_PROXY"),
    *("SSL_CERT_FILE", "SSL_CERT_DIR", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "AWS_CA_BUNDLE"),
}


class Package(NamedTuple):
    name: str
    version: str
    command: str

    def __str__(self) -> str:
        return f"{self.name} {self.version}"


TESTED = {
    "faker": Package("airbyte-source-faker", "7.2.1", "source-faker"),
    "s3": Package("airbyte-source-s3", "4.16.1", "source-s3"),
    MANIFEST: Package("airbyte-cdk", "7.39.1", "source-declarative-manifest"),
}


def package_of(source: Source) -> Package:
    package = TESTED.get(source.type, Package(f"airbyte-source-{source.type}", "", f"source-{source.type}"))
    if not (version := source.version or package.version):
        raise SyncError(
            f"The source {source.name} names no version.", f"Set `version` to one of {package.name}."
        )
    return package._replace(version=version)


def network_variables() -> dict[str, str]:
    return {name: value for name, value in os.environ.items() if name.upper() in NETWORK_VARIABLES}


def base_python(root: Path) -> str:
    """Connectors need an older Python than this service's. Set-up leaves a link to one in their folder."""
    return str((root / "python").resolve())


def environment_of(root: Path, package: Package) -> Path:
    # A new lock or another Python means a new environment, not a broken one.
    lock = lock_of(package)
    recipe = f"{base_python(root)}{lock.read_text() if lock.exists() else ''}"
    return root / f"{lock.stem}-{hashlib.sha256(recipe.encode()).hexdigest()[:8]}"


def lock_of(package: Package) -> Path:
    return LOCKS / f"{package.name}-{package.version}.lock"


def is_installed(root: Path, package: Package) -> bool:
    return (environment_of(root, package) / ".installed").exists()


def ensure_installed(root: Path, package: Package) -> Path:
    """The environment's Python. An interrupted install starts again, and two at once take turns."""
    folder, lock = environment_of(root, package), lock_of(package)
    if not is_installed(root, package):
        with FileLock(f"{folder}.lock"):
            if not is_installed(root, package):
                shutil.rmtree(folder, ignore_errors=True)
                wanted = (
                    ["--no-deps", "-r", str(lock)]
                    if lock.exists()
                    else [f"{package.name}=={package.version}"]
                )
                uv(root, package, "venv", "--python", base_python(root), str(folder))
                uv(root, package, "pip", "install", "--python", str(folder), *wanted)
                (folder / ".installed").touch()
    return folder / "bin" / "python"


def uv(root: Path, package: Package, *arguments: str) -> None:
    own = {
        name: value
        for name, value in os.environ.items()
        if name.startswith(("UV_", "XDG_")) or name == "HOME"
    }
    environment = network_variables() | own | {"UV_SYSTEM_CERTS": "1"}
    result = subprocess.run(
        [find_uv_bin(), "--quiet", *arguments], env=environment, cwd=root, capture_output=True, text=True
    )
    if result.returncode:
        raise SyncError(
            f"Cannot install {package}: {' '.join(result.stderr.split())[-600:]}",
            "Check its name and version on PyPI, and the network.",
        )
