"""What the commands say of zones and names."""

import json

from moorage.api.dns import NameHolder, RecordKey, endpoint_manifest
from tests.support.dns import ZONE, in_zone
from tests.support.saved import as_json, bound, on, pool, run, served


def zoned(zone):
    plain = served(pool(addresses=["10.0.0.0/28"]))
    annotations = plain["metadata"].get("annotations", {}) | in_zone(zone)["annotations"]
    return plain | {"metadata": plain["metadata"] | {"annotations": annotations}}


def test_who_shows_the_name():
    lan = zoned(ZONE)
    holder = NameHolder("IPAddressClaim", lan["metadata"]["namespace"], "a", "10.0.0.5", "default.10-0-0-5")
    endpoint = endpoint_manifest("moorage-system", RecordKey(f"web.{ZONE}", "A"), holder)
    objects = [lan, *bound("a", lan, "10.0.0.5"), *bound("b", lan, "10.0.0.6"), endpoint]
    assert f"  DNS name   web.{ZONE}" in on(objects, "who", "10.0.0.5").stdout.splitlines()
    holders = on(objects, "who", "10.0.0.0/28", read=as_json)["holders"]
    assert [each["dnsName"] for each in holders] == [f"web.{ZONE}", None]


def test_check_and_doctor_report_a_zone_that_is_not_valid():
    said = "'k8s_example.org' is not a DNS zone"
    checked = run("check", "-", stdin=json.dumps(zoned("k8s_example.org")))
    assert (checked.exit_code, said in " ".join(checked.stdout.split())) == (1, True)
    findings = on([zoned("k8s_example.org")], "doctor", read=as_json)["findings"]
    assert [said in each["message"] for each in findings if each["code"] == "InvalidPool"] == [True]
