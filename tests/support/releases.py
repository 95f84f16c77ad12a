"""Earlier releases, from the repository's history."""

import os
import sys
from pathlib import Path

from tests.support.tools import run

FIRST, LAST = "ebbd742", "a0e1cbf"


async def check_out(commit, folder):
    folder.mkdir(exist_ok=True)
    await run("git", "-C", Path(__file__).parent.parent.parent, "archive", f"--output={folder}/tree.tar", commit)
    await run("tar", "-xf", "tree.tar", cwd=folder)
    return folder


async def moorage(*arguments, checkout=None):
    """Run the command of this checkout, or of another."""
    environment = os.environ | ({"PYTHONPATH": str(checkout / "src")} if checkout else {})
    return await run(sys.executable, "-m", "moorage", *arguments, env=environment)
