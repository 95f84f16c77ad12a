"""Today's `repair` acts on a report that a release's `doctor` wrote."""

import asyncio
import json

from tests.compatibility import stored
from tests.compatibility.command_line import moorage


@stored.in_each_format
async def test_repair_frees_what_a_released_report_names(site, user, folder, tmp_path):
    site.tolerate("wrong free", "ClaimWithoutAddress")  # no operator runs to finish the pending bind
    translate = await stored.load(site, stored.read(folder / "in-cluster.yaml"))
    report = translate(json.loads((folder / "doctor-report.json").read_text()))
    (tmp_path / "report.json").write_text(json.dumps(report))
    before = await user.records()

    flags = ["--apply", f"--backup={tmp_path / 'backup.yaml'}", f"--kubeconfig={site.plane.kubeconfig}", "-o", "json"]
    result = await asyncio.to_thread(moorage, "repair", tmp_path / "report.json", *flags)
    output = json.loads(result.stdout)
    assert [each["finding"]["objects"] for each in output["steps"]] == [each["objects"] for each in report["findings"]]
    assert "gone" not in [each["outcome"] for each in output["steps"]]
    freed = before.items() - (await user.records()).items()
    assert (result.status, sorted(state for _, state in freed)) == (0, ["Orphaned", "Stranded"])
