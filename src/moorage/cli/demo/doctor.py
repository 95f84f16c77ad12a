"""What `doctor` finds where Metal3's own provider has run, and what `repair` makes of it."""

import msgspec

from moorage.audit import HolderTable, codes
from moorage.audit.doctor import Doctor
from moorage.audit.read.live import Reader
from moorage.audit.views.map import usage_map_of
from moorage.cli.demo.stage import Scenario, Stage
from moorage.cli.doctor import show_report
from moorage.cli.map import draw
from moorage.cli.output import Page
from moorage.cli.repair import show_step
from moorage.kube.client import Client
from moorage.repair import Backup, Repairer, SavedReport, carry_out, plan
from moorage.sandbox.control_plane import ControlPlane
from moorage.sandbox.leftovers import Metal3User
from moorage.sandbox.user import User

_LEAKED, _UNCLAIMED = 14, 17


async def _doctor(stage: Stage, _: User) -> None:
    stage.say("Starting a second control plane, with no Moorage, and what Metal3's provider left in it...")
    async with ControlPlane.running() as plane, Client.connect(plane.login) as client:
        await _leave_damage(Metal3User(client, (await User.of(client)).installed))
        page, reader = Page(), Reader(client)
        snapshot = await reader.snapshot()
        (pool,) = snapshot.pools.values()
        page.line(("$ moorage map nodes", "bold"))
        draw(page, pool, usage_map_of(HolderTable(snapshot), pool))

        page.line(("$ moorage doctor", "bold"))
        report = await Doctor(reader).report()
        show_report(page, report)
        found = {each.code for each in report.findings}
        stage.check(
            found == {codes.ORPHANED_ADDRESS, codes.RENDERED_WITHOUT_CLAIM},
            f"doctor finds {' and '.join(sorted(found))}",
        )

        page.line(("$ moorage repair report.json --apply", "bold"))
        repairer = Repairer(client, reader.mapper, Backup(plane.directory / "backup.yaml"))
        for step in plan(msgspec.convert(report.to_json(), SavedReport), await Doctor(reader).report(), ()):
            show_step(page, await carry_out(repairer, step))
        remaining = (await Doctor(reader).report()).findings
        stage.check(not remaining, f"doctor now finds {remaining[0] if remaining else 'nothing'}")


async def _leave_damage(user: Metal3User) -> None:
    entries = [{"start": "192.0.2.10", "end": "192.0.2.199"}]
    spec = {"namePrefix": "nodes", "pools": entries, "prefix": 24, "gateway": "192.0.2.1"}
    pool = await user.create("IPPool", "nodes", spec=spec)
    template = await user.data_template("workers", {"ipAddressFromIPPool": "nodes"})
    for index, number in enumerate(range(10, 22)):
        name, address = f"workers-{index}", f"192.0.2.{number}"
        if number == _LEAKED:
            await user.leave_address(pool, address, f"{name}-nodes")
            continue
        data = await user.render(name, template, address)
        if number != _UNCLAIMED:
            await user.leave_claim(f"{name}-nodes", pool, address, data)


SCENARIOS = (Scenario("doctor", "leaks and lost claims are found and mended, with no Moorage running", _doctor),)
