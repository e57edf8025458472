"""Programs from conda-forge."""

import re
from pathlib import Path

from elt_lab.install.once import NEEDS_NETWORK, install_once
from elt_lab.settings import shared_cache
from lab_spark import LabError


class NoBuildError(LabError):
    """conda-forge answered, but has no such build."""


def conda_prefix(spec: str, platform: str | None = None) -> Path:
    name = re.sub(r"[^\w.]+", "-", f"{spec} {platform or ''}").strip("-")
    return shared_cache() / "conda" / name


def ensure_conda(spec: str, platform: str | None = None) -> Path:
    """The prefix that holds `spec`, such as `python=3.14`, built for this machine or for `platform`."""
    return install_once(conda_prefix(spec, platform), spec, lambda prefix: _install(spec, platform, prefix))


def _install(spec: str, platform: str | None, prefix: Path) -> None:
    import asyncio
    import tempfile

    import rattler
    from rattler.exceptions import GatewayError, InstallerError, SolverError

    async def solve_and_install(downloads: Path) -> None:
        subdir = rattler.Subdir(platform) if platform else rattler.Subdir.current()
        records = await rattler.solve(
            ["conda-forge"],
            [spec],
            gateway=rattler.Gateway(cache_dir=downloads / "index"),
            platforms=[subdir, "noarch"],
            virtual_packages=rattler.VirtualPackage.detect(),
        )
        await rattler.install(records, prefix, cache_dir=downloads, platform=subdir, show_progress=False)

    try:
        with tempfile.TemporaryDirectory(dir=prefix.parent) as downloads:
            asyncio.run(solve_and_install(Path(downloads)))
    except SolverError as error:
        raise NoBuildError(
            f"conda-forge has no {spec} for this machine: {error}",
            "Install it with your system's package manager, or use `lab up --runtime compose`.",
        ) from None
    except (GatewayError, InstallerError) as error:
        raise LabError(f"Could not get {spec} from conda-forge: {error}", NEEDS_NETWORK) from None
