"""On a real API server, an install has rights on Secrets only where it is given them, and needs no more."""

import re
import shlex

import pytest

from moorage.install import rbac
from moorage.install.components import components
from moorage.install.parts import Choices
from moorage.kube import errors
from moorage.kube.client import Client
from moorage.kube.login import Login
from moorage.kube.secrets import SECRET_GRANTS, SECRETS, SECRETS_ROLE
from moorage.manager.auditor import Auditor
from moorage.manager.metrics import registry_for
from moorage.sandbox.leftovers import Metal3User
from moorage.sandbox.waiting import until
from tests.sim.rights import withdraw
from tests.support.address_sets import DRAINING, HOST, SET, wiring
from tests.support.doctor import Clinic
from tests.support.site import Site, control_plane, narrowed
from tests.support.tester import CLAIM, KEY, POOL, owner
from tests.support.tools import run

pytestmark = pytest.mark.slow
LISTED = ("doomed-too", "site-a")
FROM_POOL = {"fromPoolRef": {"apiGroup": "ipam.cluster.x-k8s.io", "kind": POOL, "name": "pool"}}


@pytest.fixture(scope="module")
async def narrow_plane():
    """Rights on every Secret, and then those for `LISTED` applied over them, as in an upgrade."""
    async with control_plane() as (plane, user):
        for name in ("doomed", "doomed-too", "idle", "late", "unbound"):
            await user.create("Namespace", name)
        await plane.apply(rbac.manifests(Choices(secret_namespaces=LISTED)))
        yield plane, user


@pytest.fixture
async def site(narrow_plane, clock, dialect, families, system):
    plane, user = narrow_plane
    async with Site.opened(plane, narrowed(user, *families), clock, dialect, system) as opened:
        opened.tolerate("Denied")
        yield opened
        await opened.judge()


@pytest.fixture
async def operator(site):
    return await site.start_operator(outside_timeout=2)


def needless_requests(operator, lacking):
    """Return the refusals, but for those in the namespace that lacks a binding which it needs."""
    return [said for said in operator.proxy.denied if not re.search(rf"namespace \W*{lacking}\W", said)]


async def advice_to(user, reason, kind="rolebinding"):
    """Return the message of the claim `node`, once it gives the command for that kind of binding."""

    async def given():
        message = await user.waiting("node", reason)
        return f"kubectl create {kind} " in message and message

    return await until(given, "the claim to say what to do", 60)


async def do_as_it_says(site, message):
    program, *arguments = shlex.split(message.partition("Run: ")[2])
    assert program == "kubectl"
    plane = site.plane
    await run(plane.binaries.kubectl, f"--kubeconfig={plane.kubeconfig}", f"--cache-dir={plane.directory}", *arguments)


async def finalizers_of_grant(user):
    return (await user.client.get(SECRET_GRANTS, user.namespace, SECRETS_ROLE)).metadata.finalizers


async def test_the_account_has_no_right_on_a_secret_elsewhere(site):
    async with Client.connect(Login(site.plane.operator_kubeconfig)) as client:
        assert (await client.list(SECRETS, "site-a")).items == []
        for namespace in ("", "site-b", "kube-system", "moorage-system"):
            with pytest.raises(errors.Refused):
                await client.list(SECRETS, namespace)
        with pytest.raises(errors.Refused):
            await client.get(SECRETS, "site-b", "any")


@pytest.mark.parametrize("dialect", ["sets"])
async def test_a_set_elsewhere_says_what_to_do_and_holds_up_no_other(site, user, operator):
    there = user.within("site-b")
    entries = [each | {"interface": "eno1"} for each in await there.pools("front")]
    await there.address_set("node", entries, of=await there.host())
    assert "kubectl create rolebinding moorage-secrets -n site-b " in await there.says("node", "RequestRefused")
    await there.create(SET, "bare", spec={"addresses": entries})
    await there.says("bare", "Rendered")
    assert wiring(await there.get(HOST, "host")) == (None, {})

    await user.address_set("node", await user.pools("front"))
    assert await user.rendered("node") == {"front": "10.0.0.12"}
    await user.delete("Secret", "node")
    await until(lambda: user.secret("node"), "the Secret to be put back")

    await there.delete(HOST, "host")
    await there.gone(SET, "node")
    await there.gone(CLAIM, "node-front")
    assert needless_requests(operator, "site-b") == []


@pytest.mark.parametrize("dialect", ["sets"])
async def test_the_command_that_a_set_and_doctor_give_mends_it_without_a_restart(site, user, operator, tmp_path):
    def refused():
        registry = registry_for(user.client, operator.operator, Auditor(user.client, operator.operator))
        samples = (sample for metric in registry.collect() for sample in metric.samples)
        return [sample.labels["secret_namespace"] for sample in samples if sample.name == "moorage_secrets_refused"]

    async def advice():
        report = await Clinic(user.client, tmp_path).doctor()
        return [finding.fix for finding in report.findings if finding.code == "SecretsRefused"]

    await site.plane.apply([each for each in components(Choices()) if each["kind"] == "Deployment"])
    assert (refused(), await advice()) == ([], [])
    there = user.within("late")
    await there.address_set("node", await there.pools("front"))
    message = await there.says("node", "RequestRefused")
    await site.rest()
    assert (refused(), await advice()) == (["late"], [message[message.index("Run: ") :]])
    assert operator.working

    await do_as_it_says(site, message)
    assert await there.rendered("node", timeout=10) == {"front": "10.0.0.10"}
    await there.delete("Secret", "node")
    await until(lambda: there.secret("node"), "the Secret to be put back", 10)
    assert (refused(), await advice()) == ([], [])
    await there.delete(SET, "node")
    await there.gone(CLAIM, "node-front")
    await there.delete(POOL, "front")


@pytest.mark.parametrize("dialect", ["sets"])
async def test_a_namespace_with_a_set_goes_although_its_binding_went_first(site, user, operator):
    there = user.within("doomed-too")
    await there.address_set("node", await there.pools("front"), of=await there.host(metadata=DRAINING))
    await there.rendered("node")
    await user.delete("Namespace", "doomed-too")

    async def has_lost_its_rights():
        return await user.client.get(SECRET_GRANTS, "doomed-too", SECRETS_ROLE) is None

    await until(has_lost_its_rights, "the RoleBinding to go", 60)
    await there.patch(HOST, "host", {"metadata": {"finalizers": None}})
    await user.gone("Namespace", "doomed-too", timeout=90)
    assert await user.records() == {}
    assert operator.working


async def test_what_was_rendered_is_read_only_where_it_may_be(site, user, operator):
    here, there = user.speaking(Metal3User), user.within("site-b").speaking(Metal3User)
    await user.pool()
    pool = await user.within("site-b").pool(addresses="10.0.0.10-10.0.0.11")
    await here.render("data", await here.data_template("workers", FROM_POOL), "10.0.0.15")
    assert await user.bound("data-pool") == "10.0.0.15"

    # Elsewhere, the record that a lost claim left tells which address was rendered.
    data = await there.render("data", await there.data_template("workers", FROM_POOL), "10.0.0.10")
    owned = {"ownerReferences": [owner(data, controller=True)]}
    await user.within("site-b").plant("data-pool", pool, "10.0.0.10", metadata=owned)
    await site.rest()
    await user.within("site-b").force_delete(CLAIM, "data-pool")
    assert await user.within("site-b").bound("data-pool") == "10.0.0.10"

    async with site.plane.connect(operator.proxy, 20) as client:
        await (auditor := Auditor(client, operator.operator))._audit()
    assert any("no rights on the Secrets" in each for each in auditor.latest[1].skipped)
    assert [said for said in operator.proxy.denied if "cannot list" not in said] == []
    assert needless_requests(operator, "site-b") == []


@pytest.mark.parametrize("dialect", ["neutron"])
async def test_a_pool_elsewhere_says_what_to_do(site, user, operator):
    there = user.within("site-b")
    await there.claim("node", await there.pool())
    assert "kubectl create rolebinding moorage-secrets -n site-b " in await advice_to(there, "PoolNotReady")
    await there.release("node")
    assert needless_requests(operator, "site-b") == []


@pytest.mark.parametrize("dialect", ["neutron"])
async def test_the_binding_is_kept_only_while_a_pool_or_its_secret_needs_it(site, user, operator):
    pool = await user.pool()
    await user.bind("node", pool)
    await until(lambda: finalizers_of_grant(user), "the RoleBinding to be protected")
    assert await finalizers_of_grant(user) == (KEY + "credentials",)
    await user.release("node")
    await user.delete(pool["kind"], "pool")
    await user.delete("Secret", "credentials")

    async def is_let_go():
        return not await finalizers_of_grant(user)

    await until(is_let_go, "the RoleBinding to lose its finalizer")
    assert await user.get("Secret", "credentials") is None


@pytest.mark.parametrize("dialect", ["neutron"])
async def test_a_binding_gets_its_finalizer_back_and_loses_it_under_a_limit(site, user, operator):
    path, binding = SECRET_GRANTS.path("site-a", SECRETS_ROLE), rbac.secrets_binding(Choices().namespace, "site-a")
    pool = await user.pool()
    await user.bind("node", pool)
    await user.release("node")
    await site.rest()
    await user.client.request("PUT", path, binding)
    await until(lambda: finalizers_of_grant(user), "the RoleBinding to be protected again")

    await user.delete(pool["kind"], "pool")
    await user.gone(pool["kind"], "pool")
    await operator.crash()
    await user.client.request("DELETE", path)
    assert await finalizers_of_grant(user), "the released token still needs the Secret"
    await site.start_operator(secret_namespaces=())

    async def is_gone():
        return await user.client.get(SECRET_GRANTS, "site-a", SECRETS_ROLE) is None

    await until(is_gone, "the rights to end")
    await site.plane.apply([binding])


@pytest.mark.parametrize("dialect", ["neutron"])
async def test_a_namespace_that_is_deleted_while_the_operator_is_down_gives_everything_back(
    site, user, operator, system
):
    there = user.within("doomed")
    await there.claim("node", await there.pool())
    await do_as_it_says(site, await advice_to(there, "PoolNotReady"))
    await there.bound("node")
    await until(lambda: finalizers_of_grant(there), "the RoleBinding to be protected")
    await operator.crash()
    await user.delete("Namespace", "doomed")

    async def is_deleted():
        return (await user.client.get(SECRET_GRANTS, "doomed", SECRETS_ROLE)).terminating

    await until(is_deleted, "the RoleBinding to be deleted", 60)
    await operator.start()
    await user.gone("Namespace", "doomed", timeout=90)
    assert await system.holdings() == []


@pytest.mark.parametrize("dialect", ["neutron"])
async def test_a_namespace_that_is_deleted_with_no_binding_says_what_gives_everything_back(
    site, user, operator, system
):
    there = user.within("unbound")
    await site.plane.allow_secrets_in("unbound")
    await there.bind("node", await there.pool())
    await operator.crash()
    await withdraw(user.client, "unbound")
    await user.delete("Namespace", "unbound")
    await operator.start()
    message = await advice_to(there, "ReleaseBlocked", "clusterrolebinding")
    assert len(await system.holdings()) == 1
    await do_as_it_says(site, message)
    await user.gone("Namespace", "unbound", timeout=120)
    await user.client.request("DELETE", rbac.CLUSTER_BINDINGS.path("", SECRETS_ROLE))
    assert await system.holdings() == []


@pytest.mark.parametrize("dialect", ["neutron"])
async def test_a_namespace_that_only_a_secret_holds_goes_with_the_command_that_doctor_gives(
    site, user, operator, tmp_path
):
    async def advice():
        report = await Clinic(user.client, tmp_path).doctor()
        return [found.fix for found in report.findings if (found.code, found.namespace) == ("SecretsRefused", "idle")]

    await site.plane.apply([part for part in components(Choices()) if part["kind"] == "Deployment"])
    protected = {"labels": {KEY + "credentials": "moorage"}, "finalizers": [KEY + "credentials"]}
    await user.within("idle").create("Secret", "left", protected)
    await user.delete("Namespace", "idle")
    (fix,) = await until(advice, "doctor to say what to do", 60)
    await do_as_it_says(site, fix)
    await user.gone("Namespace", "idle", timeout=120)
    await user.client.request("DELETE", rbac.CLUSTER_BINDINGS.path("", SECRETS_ROLE))
