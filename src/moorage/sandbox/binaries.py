"""Finding the control plane's programs, and fetching them on first use."""

import os
import shutil
import sys
from dataclasses import dataclass
from pathlib import Path

import platformdirs
from filelock import AsyncFileLock

from moorage.sandbox.processes import SandboxError

KUBERNETES_VERSION = "1.34"
_PACKAGES = (f"kubernetes-server {KUBERNETES_VERSION}.*", f"kubernetes-client {KUBERNETES_VERSION}.*", "etcd")


@dataclass(frozen=True)
class Binaries:
    etcd: Path
    api_server: Path
    controller_manager: Path | None
    """It collects garbage. The assets that `setup-envtest` provides lack it."""
    kubectl: Path | None


def cache_directory() -> Path:
    return Path(os.environ.get("MOORAGE_CACHE") or platformdirs.user_cache_dir("moorage")).absolute()


async def find_binaries() -> Binaries:
    """From `KUBEBUILDER_ASSETS`, with no download, if that is set. Otherwise from the cache."""
    prefix = cache_directory() / f"kubernetes-{KUBERNETES_VERSION}"
    if assets := os.environ.get("KUBEBUILDER_ASSETS"):
        folders = [Path(assets).absolute(), prefix / "bin"]
        for name in ("etcd", "kube-apiserver"):
            if not _program(name, folders[:1]):
                raise SandboxError(f"KUBEBUILDER_ASSETS names {assets}, which has no executable {name}")
    else:
        await _fetch(prefix)
        folders = [prefix / "bin"]
    return Binaries(
        folders[0] / "etcd",
        folders[0] / "kube-apiserver",
        _program("kube-controller-manager", folders),
        _program("kubectl", folders),
    )


def _program(name: str, folders: list[Path]) -> Path | None:
    found = shutil.which(name, path=os.pathsep.join(map(str, folders)))
    return Path(found) if found else None


async def _fetch(prefix: Path) -> None:
    complete = prefix / ".complete"
    if complete.exists():
        return
    import rattler  # slow to load, and needed once

    try:
        prefix.parent.mkdir(parents=True, exist_ok=True)
        async with AsyncFileLock(prefix.parent / "fetch.lock"):
            if complete.exists():
                return
            print(f"Fetching Kubernetes {KUBERNETES_VERSION} and etcd into {prefix}, once...", file=sys.stderr)
            gateway = rattler.Gateway(cache_dir=prefix.parent / "index", show_progress=True)
            system = rattler.VirtualPackage.detect()
            packages = await rattler.solve(["conda-forge"], _PACKAGES, gateway, virtual_packages=system)
            await rattler.install(packages, prefix, cache_dir=prefix.parent / "packages", show_progress=True)
            complete.touch()
    except Exception as error:  # rattler's errors share no base class
        cause = " ".join(str(error).split())
        raise SandboxError(
            f"cannot fetch the control plane from conda-forge: {cause}. "
            "To use programs you already have, set KUBEBUILDER_ASSETS"
        ) from error
