"""A node in namespaces of its own: containerd, and a network with no route out.

Its root is an unprivileged user of this machine, so the kubelet cannot change the kernel's settings as it would like.
"""

import contextlib
import json
import os
import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path

import psutil

from moorage.install.parts import IMAGE
from moorage.sandbox.processes import Process
from moorage.sandbox.waiting import until
from tests.pods import images
from tests.support.tools import run

ADDRESS, SERVICE_ADDRESS = "10.244.0.1", "10.96.0.1"
SOCKET = "/run/containerd/containerd.sock"
VARIABLE = "MOORAGE_TEST_NODE"
_FIRST_ID = 2_000_000
_LONGEST_LIFE = "1h"
_BARE = ["env", "-i", "PATH=/usr/sbin:/usr/bin:/sbin:/bin"]

_CONTAINERD = """
version = 2
root = "{state}/containerd"
disabled_plugins = {unused}
[plugins."io.containerd.grpc.v1.cri"]
sandbox_image = "{pause}"
disable_cgroup = true
disable_apparmor = true
disable_hugetlb_controller = true
restrict_oom_score_adj = true
[plugins."io.containerd.grpc.v1.cri".cni]
bin_dir = "/usr/lib/cni"
conf_dir = "{state}/cni"
"""
_BRIDGE = {
    "type": "bridge",
    "bridge": "cni0",
    "isGateway": True,
    "ipMasq": False,
    "ipam": {"type": "host-local", "ranges": [[{"subnet": "10.244.0.0/24"}]], "routes": [{"dst": "10.96.0.0/24"}]},
}


@dataclass(frozen=True)
class Node:
    pid: int
    """Of its first process."""
    state: Path
    """A folder that its root owns."""

    @classmethod
    def from_environment(cls):
        pid, state = os.environ[VARIABLE].split(":", 1)
        return cls(int(pid), Path(state))

    @property
    def environment(self):
        return {VARIABLE: f"{self.pid}:{self.state}"}

    def inside(self, *command):
        """Return the command as the node's root would run it."""
        return [
            "nsenter",
            f"--target={self.pid}",
            *["-U", "-n", "-m", "-p", "-u", "-i", "-C", "-S0", "-G0"],
            *_BARE,
            *command,
        ]

    def processes_of(self, pod):
        """Return the operator's processes in the pod of this name."""
        found = []
        for each in psutil.Process(self.pid).children(recursive=True):
            with contextlib.suppress(psutil.NoSuchProcess):
                found += [each] if each.name() == "moorage" and each.environ().get("HOSTNAME") == pod else []
        return found

    def ctr(self, *arguments):
        return self.inside("ctr", "--namespace=k8s.io", *arguments)


@contextlib.asynccontextmanager
async def running():
    """Run a node that has the images."""
    with tempfile.TemporaryDirectory(prefix="moorage-node-") as folder, contextlib.ExitStack() as cleanup:
        state = _prepared(Path(folder))
        holder = Process("the user namespace", ["unshare", "--user", "sleep", _LONGEST_LIFE], state / "node.log")
        holder.start()
        cleanup.callback(holder.kill)

        async def has_unshared():
            holder.require_running()
            return psutil.Process(holder.pid).name() == "sleep"

        await until(has_unshared, "the user namespace")
        for name in ("uid_map", "gid_map"):
            Path(f"/proc/{holder.pid}/{name}").write_text(f"0 {_FIRST_ID} 65536\n")
        # A change of user clears the signal that ends a process with its parent, so it is set again.
        entered = ["nsenter", f"--target={holder.pid}", "-U", "-S0", "-G0", *_BARE, "setpriv", "--pdeathsig=KILL"]
        unshared = ["unshare", "-nmpuiC", "--fork", "--kill-child", "--mount-proc", "timeout", _LONGEST_LIFE]
        first = Process("the node", [*entered, *unshared, "sh", state / "node.sh", state], state / "node.log")
        first.start()
        cleanup.callback(first.kill)

        async def serving():
            first.require_running()
            for child in psutil.Process(first.pid).children():
                # Until containerd runs, that path may still lead to the socket of this machine's own.
                with contextlib.suppress(psutil.NoSuchProcess):
                    runs = any(each.name() == "containerd" for each in child.children(recursive=True))
                    return runs and Path(f"/proc/{child.pid}/root{SOCKET}").exists() and child
            return None

        init = await until(serving, "containerd to listen", 60)
        cleanup.callback(init.wait)
        cleanup.callback(init.kill)
        node = Node(init.pid, state)
        for image in (images.PAUSE, images.LAST_IMAGE, IMAGE):
            with images.archive_of(image).open("rb") as archive:
                await run(*node.ctr("images", "import", "-"), stdin=archive)
        yield node


def _prepared(state):
    unused = json.dumps([f"io.containerd.snapshotter.v1.{each}" for each in ("aufs", "btrfs", "devmapper", "zfs")])
    (state / "containerd.toml").write_text(_CONTAINERD.format(state=state, unused=unused, pause=images.PAUSE))
    (state / "cni").mkdir()
    network = {"cniVersion": "1.0.0", "name": "pods", "plugins": [_BRIDGE]}
    (state / "cni" / "pods.conflist").write_text(json.dumps(network))
    shutil.copy(Path(__file__).with_name("node.sh"), state)
    give_to_node(state, *state.rglob("*"))
    state.chmod(0o755)
    return state


def give_to_node(*paths):
    for each in paths:
        os.chown(each, _FIRST_ID, _FIRST_ID)


async def kill_container(node, container_id):
    await run(*node.ctr("tasks", "kill", "--signal=KILL", container_id.rpartition("/")[2]))
