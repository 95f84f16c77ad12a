"""Finds what makes a set or a template invalid, beyond what their schemas refuse."""

from collections.abc import Iterator

from moorage.addresses import is_ipv4, parse_address, parse_subnet
from moorage.api import keys
from moorage.api.address_sets import LONGEST_NAME, AddressSet, Content, Entry, Route
from moorage.api.clusters import CLUSTERS
from moorage.api.set_templates import AddressSetTemplate
from moorage.controllers.address_sets.links import Links
from moorage.kube.fields import SPEC, Field, FieldError
from moorage.pools.layout import FieldErrors

_LONGEST_LABEL = 63


def set_faults(address_set: AddressSet) -> list[FieldError]:
    faults = _content_faults(SPEC, address_set.spec)
    for entry in address_set.spec.addresses:
        if len(name := address_set.claim_name(entry.name)) > LONGEST_NAME:
            said = (
                f"the claim for entry {entry.name} would have a name of {len(name)} characters, and "
                f"{LONGEST_NAME} is the limit; shorten claimPrefix or the entry's name"
            )
            faults.append(FieldError(SPEC, said))
        faults += _changes(address_set, entry)
    return faults


def template_faults(template: AddressSetTemplate) -> list[FieldError]:
    faults = template.selector.faults(SPEC / "target" / "selector")
    if len(template.name) > _LONGEST_LABEL:
        said = f"the name goes in the label {keys.TEMPLATE}, so it can have {_LONGEST_LABEL} characters at most"
        faults.append(FieldError(SPEC, said))
    return faults + _content_faults(SPEC / "template", template.spec.template) + list(_role_faults(template))


def _role_faults(template: AddressSetTemplate) -> Iterator[FieldError]:
    for index, entry in enumerate(template.spec.template.addresses):
        here = SPEC / "template" / "addresses" / index / "role"
        if entry.role is None:
            continue
        if template.target_kind != CLUSTERS[0].kind:
            yield here.error(f"it is for a Cluster's address, and this template is for the kind {template.target_kind}")
        elif entry.name != template.endpoint_entries[0]:
            yield here.error(
                f"entry {template.endpoint_entries[0]} has this role, and only one entry in a namespace may"
            )
        elif entry.prefix_length:
            yield here.error("an endpoint is one address, so take prefixLength out")
        elif "." in template.name:
            yield here.error("it stands for a placeholder, so the template's name cannot have dots")


def _content_faults(path: Field, content: Content) -> list[FieldError]:
    problems = FieldErrors()
    for index, link in enumerate(content.links):
        for number, route in enumerate(link.routes):
            here = path / "links" / index / "routes" / number
            is_of_ipv4 = _check_route(problems, here, route, content)
            if is_of_ipv4 is not None and not (link.dhcp4 if is_of_ipv4 else link.dhcp6 or link.slaac):
                needed = "dhcp4" if is_of_ipv4 else "dhcp6 or slaac"
                problems.errors.append(here.error(f"it needs {needed}; a static address has its routes in its entry"))
            if route.via is None and route.gateway_of is None:
                problems.errors.append(here.error("it needs via or gatewayOf"))
    for index, entry in enumerate(content.addresses):
        here = path / "addresses" / index
        problems.address(here / "requestedAddress", entry.requested_address)
        for number, server in enumerate(entry.dns_servers):
            problems.parse(here / "dnsServers" / number, parse_address, server)
        for number, route in enumerate(entry.routes):
            _check_route(problems, here / "routes" / number, route, content)
        if not entry.has_link and (entry.vlan or entry.mtu or entry.default_route or entry.routes):
            problems.errors.append(here.error("vlan, mtu, defaultRoute and routes need an interface or a macAddress"))
        if entry.prefix_length and entry.has_link:
            problems.errors.append((here / "prefixLength").error("a block cannot be put on an interface"))
    return problems.errors + Links(content, path).faults


def _check_route(problems: FieldErrors, here: Field, route: Route, content: Content) -> bool | None:
    """Note the route's faults. Returns whether it leads to IPv4 addresses, if that can be read."""
    destination = problems.parse(here / "to", parse_subnet, route.to)
    if route.via is not None:
        problems.parse(here / "via", parse_address, route.via)
    for number, server in enumerate(route.dns_servers):
        problems.parse(here / "dnsServers" / number, parse_address, server)
    if route.gateway_of is not None and route.via is not None:
        problems.errors.append(here.error("give only one of via and gatewayOf"))
    elif route.gateway_of is not None and all(each.name != route.gateway_of for each in content.addresses):
        problems.errors.append((here / "gatewayOf").error(f"there is no entry {route.gateway_of}"))
    return is_ipv4(destination.first) if destination else None


def _changes(address_set: AddressSet, entry: Entry) -> Iterator[FieldError]:
    rendered = address_set.rendered.get(entry.name)
    if rendered and (difference := rendered.differs_from(entry)):
        unless = ", which does not have that address or cannot give it" if rendered.may_serve(entry) else ""
        yield FieldError(
            SPEC,
            f"entry {entry.name} has {rendered.text} from {rendered.pool_ref.seen_from(address_set.namespace)}, "
            f"but now {difference}{unless}. Undo that, and add an entry with another name to get a new address",
        )
