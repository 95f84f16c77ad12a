"""Builds the images with buildah, into archives in the cache. It needs no daemon, and pulls nothing."""

import hashlib
import json
import shutil
import ssl
import tarfile
from pathlib import Path

from moorage.install.parts import IMAGE
from moorage.sandbox.environments import cache_directory, made_once
from tests.support import releases
from tests.support.tools import run

ROOT = Path(__file__).parents[2]
FOLDER = cache_directory() / "pods"
LAST_RELEASE = FOLDER / releases.LAST
"""A checkout of the last release."""
BASE, PAUSE, LAST_IMAGE = "localhost/base:1", "localhost/pause:1", f"localhost/moorage:{releases.LAST}"

_CONTEXT = ("Dockerfile", ".dockerignore", "pyproject.toml", "README.md", "LICENSE", "image", "src")
_PACKAGES = "python3,python3-venv,python-is-python3,ca-certificates,netbase,tzdata"
_PAUSE_SOURCE = """
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>
static void stop(int number) { _exit(0); }
static void reap(int number) { while (waitpid(-1, 0, WNOHANG) > 0); }
int main(void) { signal(SIGTERM, stop); signal(SIGINT, stop); signal(SIGCHLD, reap); for (;;) pause(); }
"""


async def build():
    """Build whichever image is missing or outdated."""
    async with made_once(FOLDER / "base", "Building the base images") as missing:
        if missing:
            await _build_base(FOLDER / "base")
    async with made_once(LAST_RELEASE, "Building the image of the last release") as missing:
        if missing:
            await releases.check_out(releases.LAST, LAST_RELEASE)
            await _build(LAST_IMAGE, LAST_RELEASE)
    built_from, digest = FOLDER / "built-from", _digest_of_context()
    if not (built_from.exists() and built_from.read_text() == digest):
        print(f"Building {IMAGE}...", flush=True)
        built_from.unlink(missing_ok=True)
        await _build(IMAGE, ROOT)
        await _buildah("rmi", "--prune")
        built_from.write_text(digest)


def archive_of(image):
    return FOLDER / f"{image.rpartition('/')[2].replace(':', '-')}.tar"


def inspect(image):
    """Return the image's configuration, and the size of each of its layers, which are not compressed."""
    with tarfile.open(archive_of(image), "r:") as archive:
        (manifest,) = json.load(archive.extractfile("manifest.json"))
        sizes = [archive.getmember(each).size for each in manifest["Layers"]]
        return json.load(archive.extractfile(manifest["Config"]))["config"], sizes


async def _build_base(folder):
    """Stand in for Python's slim image: Debian, with pip in /usr/local and no bytecode. And the pods' pause image."""
    tree = folder / "python" / "tree"
    tree.parent.mkdir()
    await run(
        "unshare", "-m", "mmdebstrap", "--mode=root", "--variant=essential", f"--include={_PACKAGES}", "bookworm", tree
    )
    next(tree.glob("usr/lib/python3*/EXTERNALLY-MANAGED")).unlink()
    wheel = "/" / next(tree.glob("usr/share/python-wheels/pip-*.whl")).relative_to(tree)
    await run("chroot", tree, "/usr/bin/python", "-I", wheel / "pip", "--isolated", "install", "--no-index", wheel)
    for each in list(tree.rglob("__pycache__")):
        shutil.rmtree(each)
    settings = "ENV PATH=/usr/local/bin:/usr/bin:/bin LANG=C.UTF-8"
    (tree.parent / "Dockerfile").write_text(f"FROM scratch\nCOPY tree /\n{settings}\n")
    await _build(BASE, tree.parent)
    shutil.rmtree(tree)

    await run("gcc", "-static", "-x", "c", "-o", folder / "pause", "-", input=_PAUSE_SOURCE)
    (folder / "Dockerfile").write_text('FROM scratch\nCOPY pause /\nUSER 65535:65535\nENTRYPOINT ["/pause"]\n')
    await _build(PAUSE, folder)


async def _build(image, context):
    # pip trusts what this machine trusts, which matters behind a proxy.
    (FOLDER / "pip.conf").write_text("[global]\ncert = /run/trusted.pem\n")
    lent = {FOLDER / "pip.conf": "/etc/pip.conf", ssl.get_default_verify_paths().cafile: "/run/trusted.pem"}
    volumes = [f"--volume={here}:{there}:ro" for here, there in lent.items()]
    flags = ["--isolation=chroot", "--pull-never", f"--build-arg=BASE={BASE}", f"--tag={image}"]
    await _buildah("build", *flags, *volumes, context)
    archive_of(image).unlink(missing_ok=True)
    await _buildah("push", "--quiet", image, f"docker-archive:{archive_of(image)}:{image}")


async def _buildah(*arguments):
    """Run buildah. It keeps a cache in its system folder whatever it is told, so that folder is hidden from it."""
    hidden = 'mkdir -p /var/lib/containers && mount -t tmpfs none /var/lib/containers && exec "$@"'
    storage = [f"--root={FOLDER}/storage", f"--runroot={FOLDER}/run", "--storage-driver=overlay"]
    return await run("unshare", "-m", "sh", "-c", hidden, "-", "buildah", *storage, *arguments)


def _digest_of_context():
    paths = (each for name in _CONTEXT for each in (ROOT / name, *sorted((ROOT / name).rglob("*"))))
    files = (each for each in paths if each.is_file() and "__pycache__" not in each.parts)
    return hashlib.sha256(b"\0".join(bytes(each.relative_to(ROOT)) + each.read_bytes() for each in files)).hexdigest()
