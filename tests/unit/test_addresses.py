"""Address arithmetic, against a naive model that keeps every address in a set."""

import ipaddress
from unittest import mock

import pytest
from hypothesis import given
from hypothesis import strategies as st

from moorage.addresses import (
    AddressError,
    Block,
    Holdings,
    Span,
    SpanSet,
    format_address,
    parse_address,
    parse_entry,
    subnet_of,
)
from moorage.api.records import network_slug, record_name

SPACE = 64
spans = st.tuples(st.integers(0, SPACE - 1), st.integers(0, SPACE - 1)).map(lambda ends: Span(*sorted(ends)))
span_lists = st.lists(spans, max_size=6)
sizes = st.integers(0, 3)
blocks = st.builds(lambda point, bits: Block(point >> bits << bits, bits), st.integers(0, SPACE - 1), sizes)
ip_addresses = st.ip_addresses().filter(lambda address: not getattr(address, "ipv4_mapped", None))


def members(some_spans):
    return {address for span in some_spans for address in range(span.first, span.last + 1)}


@given(st.lists(st.tuples(st.booleans(), spans), max_size=12), spans)
def test_a_span_set_behaves_as_a_set(changes, probe):
    actual, model = SpanSet(), set()
    for adding, span in changes:
        (actual.add if adding else actual.remove)(span)
        model = model | members([span]) if adding else model - members([span])

    assert members(actual) == model
    assert actual == SpanSet.of_addresses(model)
    assert [actual.nth(position) for position in range(actual.size)] == sorted(model)
    assert actual.covers(probe) == (members([probe]) <= model)
    assert actual.meets(probe) == bool(members([probe]) & model)
    assert members(actual.within(probe)) == members([probe]) & model
    assert actual.next_from(probe.first) == min((each for each in model if each >= probe.first), default=None)


@given(span_lists, span_lists)
def test_span_sets_combine_as_sets(left, right):
    assert members(SpanSet(left) - SpanSet(right)) == members(left) - members(right)
    assert members(SpanSet(left) | SpanSet(right)) == members(left) | members(right)
    assert SpanSet(left).overlaps(SpanSet(right)) == bool(members(left) & members(right))


@given(span_lists, st.lists(blocks, max_size=14), st.sets(st.integers(0, 13)), sizes, st.integers(0, SPACE), blocks)
def test_the_free_blocks_are_those_a_walk_would_find(allowed, taken, released, host_bits, start, probe):
    holdings = Holdings()
    for holder, block in enumerate(taken):
        holdings.add(block, holder)
    held = dict(enumerate(taken))
    for holder in released & held.keys():
        holdings.remove(held.pop(holder), holder)

    room = members(allowed) - members(block.span for block in held.values())
    candidates = (Block(first, host_bits) for first in range(0, SPACE, 1 << host_bits))
    free = [block for block in candidates if members([block.span]) <= room]
    whole = SpanSet(allowed).whole_blocks(host_bits)
    assert holdings.first_free(whole, host_bits, start) == next((b for b in free if b.first >= start), None)
    assert holdings.free(whole).whole_blocks(host_bits).size >> host_bits == len(free)
    touching = [holder for holder, block in held.items() if members([block.span]) & members([probe.span])]
    assert sorted(holdings.overlapping(probe)) == touching


@given(st.integers(0, 2), st.lists(st.tuples(st.booleans(), st.integers(0, 255)), max_size=60))
def test_a_search_that_is_remembered_misses_no_block_that_has_come_free(host_bits, steps):
    size, holdings, held = 1 << host_bits, Holdings(), []
    firsts = range(0, 64 * size, 2 * size)
    allowed = SpanSet(Span(first, first + size - 1) for first in firsts)
    for frees, number in [(False, 0)] * 12 + steps:
        if frees and held:
            holdings.remove(held.pop(number % len(held)), "claim")
            continue
        start, taken = number % 4 and number, {block.first // size * size for block in held}
        found = holdings.first_free(allowed, host_bits, start)
        assert found == next((Block(each, host_bits) for each in firsts if each >= start and each not in taken), None)
        if found:
            held.append(Block(found.last) if number % 3 else found)
            holdings.add(held[-1], "claim")


@given(span_lists, st.integers(0, 1), st.integers(2, 3), st.lists(st.tuples(st.integers(0, 3), blocks), max_size=40))
def test_a_search_that_spares_larger_blocks_follows_every_change(allowed, host_bits, sparing, steps):
    holdings, held, allowed = Holdings(), [], SpanSet(allowed).whole_blocks(host_bits)
    with mock.patch("moorage.addresses.holdings._STEPS_WORTH_KEEPING", 0):
        for action, block in steps:
            if action == 0 and held:
                holdings.remove(held.pop(block.first % len(held)), "claim")
            elif action == 1:
                held.append(block)
                holdings.add(block, "claim")
            room, start = members(allowed) - members(each.span for each in held), block.first * (action == 2)
            candidates = (Block(first, host_bits) for first in range(0, SPACE, 1 << host_bits) if first >= start)
            free = (each for each in candidates if members([each.span]) <= room)
            broken_up = (each for each in free if not members([each.within(sparing).span]) <= room)
            assert holdings.first_free(allowed, host_bits, start, sparing) == next(broken_up, None)


@given(ip_addresses, st.data())
def test_addresses_and_subnets_agree_with_the_standard_library(address, data):
    number = parse_address(str(address))
    assert format_address(number) == str(address)
    assert parse_address(f" {address.exploded.upper()} ") == number
    network = ipaddress.ip_network((address, data.draw(st.integers(0, address.max_prefixlen))), strict=False)
    subnet = subnet_of(number, network.prefixlen)
    assert (subnet.last - subnet.first + 1, format_address(subnet.first)) == (network.num_addresses, str(network[0]))


@given(st.text(alphabet="0123456789abcdef:./- %", max_size=24) | st.text(max_size=8))
def test_any_text_is_read_or_refused_by_name(text):
    try:
        span = parse_entry(text)
    except AddressError as error:
        message = str(error)
    else:
        message = repr(text)
        assert span.first <= span.last
    assert repr(text) in message


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("010.0.0.1", "not an IP address"),
        ("fe80::1%eth0", "has a zone"),
        ("10.0.0.9-10.0.0.1", "starts above its end"),
        ("10.0.0.1-2001:db8::1", "mixes IPv4 and IPv6"),
        ("10.0.0.1-9", "'9' is not an IP address"),
        ("10.0.0.0/33", "0 to 32"),
        ("10.0.0.0/255.255.255.0", "not a CIDR"),
        ("::/0", "stands for IPv4"),
    ],
)
def test_an_ambiguous_or_broken_entry_is_refused_with_its_cause(text, cause):
    with pytest.raises(AddressError, match=cause):
        parse_entry(text)


@given(st.lists(st.tuples(st.text(min_size=1, max_size=70), ip_addresses, st.integers(0, 32)), max_size=5))
def test_every_network_and_block_has_a_valid_record_name_of_its_own(places):
    named = {}
    for network, address, length in places:
        block = subnet_of(parse_address(str(address)), length)
        name = record_name(network, block)
        assert named.setdefault(name, (network, block)) == (network, block)
        assert len(network_slug(network)) <= 63
        assert all(part == part.strip("-").lower() and part.replace("-", "").isalnum() for part in name.split("."))
