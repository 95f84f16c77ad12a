"""etcd is restored, and the operator's containers are killed and started again, as at a reboot of their node."""

import asyncio
import gzip
import json
import signal

from moorage.sandbox.waiting import until
from tests.pods import steps
from tests.pods.node import kill_container
from tests.support.doctor import MOORAGE
from tests.support.tester import CLAIM
from tests.support.tools import run


def containers(pods):
    return {pod["metadata"]["uid"]: pod["status"]["containerStatuses"][0] for pod in pods}


async def test_no_lost_address_is_given_again_and_each_is_reported(cluster):
    await cluster.reset()
    await steps.apply(cluster)
    user = await steps.user_of(cluster)
    pool = await user.pool("nodes", "10.4.0.10-10.4.0.39")
    await user.claim("old", pool)
    await until(lambda: user.address_of("old"), "a leader to serve", 90)
    pods = await cluster.rolled_out()
    backup = await cluster.plane.back_up()
    lost = {await user.bind(f"lost-{number}", pool) for number in range(10)}

    async def both_have_saved():
        files = cluster.node.state.glob("kubelet-root/pods/*/volumes/kubernetes.io~empty-dir/state/*.gz")
        try:
            texts = [gzip.decompress(file.read_bytes()).decode() for file in files]
        except EOFError:
            return False
        return len(texts) == 2 and all(f'"{address}"' in text for address in lost for text in texts)

    await until(both_have_saved, "both replicas to save the addresses", 60)
    # Frozen, so that they can neither notice the restore nor write anything from memory.
    for pod in pods:
        (process,) = cluster.node.processes_of(pod["metadata"]["name"])
        process.send_signal(signal.SIGSTOP)
    await cluster.plane.restore(backup, bump=True)
    assert await user.get(CLAIM, "lost-0") is None
    assert len(await user.records()) == 1
    await asyncio.gather(*(kill_container(cluster.node, status["containerID"]) for status in containers(pods).values()))

    async def have_restarted():
        now = containers(await cluster.pods())
        return now.keys() == containers(pods).keys() and all(c["restartCount"] and c["ready"] for c in now.values())

    await until(have_restarted, "the same pods' containers to start again", 240)
    await steps.user_of(cluster)
    names = [f"new-{number}" for number in range(10)]
    for name in names:
        await user.claim(name, pool)
    given = {await until(lambda name=name: user.address_of(name), "the pool to open", 180) for name in names}

    assert len(given) == 10
    assert given.isdisjoint(lost)
    assert {address for address, state in (await user.records()).items() if state == "Stranded"} == lost
    messages = [event["message"] for event in await user.events("EtcdRestored")]
    assert any(all(address in message for address in lost) for message in messages)
    doctor = await run(*MOORAGE, "doctor", "-ojson", f"--kubeconfig={cluster.plane.kubeconfig}", check=False)
    findings = json.loads(doctor.stdout)["findings"]
    assert {finding["address"] for finding in findings if "etcd was restored" in finding["message"]} == lost
    assert sum("writing back from the state file" in text for text in cluster.logs().values()) == 2
