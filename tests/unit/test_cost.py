"""How work grows with size, counted in lines of Python run, so that a busy machine changes nothing."""

import sys
from types import SimpleNamespace

from moorage.addresses import Block, Holdings, SpanSet, parse_entry
from moorage.api.references import ClaimKey
from moorage.lifecycle.ledger import Ledger
from tests.support.pools import read


def lines_run(work):
    lines = 0

    def count(_frame, event, _argument):
        nonlocal lines
        lines += event == "line"
        return count

    tracer = sys.gettrace()
    sys.settrace(count)
    try:
        work()
    finally:
        sys.settrace(tracer)
    return lines


def test_a_48_costs_no_more_than_a_24():
    def cost(entry):
        allowed, holdings = SpanSet([parse_entry(entry)]), Holdings()

        def fill():
            for holder in range(200):
                holdings.add(holdings.first_free(allowed, 0), holder)
            holdings.count_free(allowed, 0)

        return lines_run(fill)

    assert 0 < cost("2001:db8::/48") <= cost("10.0.0.0/24")


def test_a_search_skips_any_mixture_of_records_offers_and_unrecorded_addresses_at_once():
    span = parse_entry("10.0.0.0/16")

    def cost(taken):
        ledger = Ledger(SimpleNamespace(pools={"pool": SimpleNamespace(network="net")}))
        for first in range(span.first, span.first + taken, 3):
            ledger.add_record("net", Block(first), str(first))
            ledger.add_offer("net", Block(first + 1), ClaimKey("", "", str(first)))
            ledger.place_address(None, SimpleNamespace(block=Block(first + 2), pool="pool", uid=str(first)))
        allowed = SpanSet([span])
        assert ledger.first_free("net", allowed, 0) == Block(span.first + taken)
        return lines_run(lambda: ledger.first_free("net", allowed, 0))

    assert cost(3000) == cost(3)


def test_reading_a_metal3_pool_grows_in_step_with_its_entries():
    def cost(entries):
        pools = [{"subnet": f"10.{number // 256}.{number % 256}.0/24"} for number in range(entries)]
        return lines_run(lambda: read("IPPool", namePrefix="net", prefix=24, pools=pools))

    assert cost(400) < 11 * cost(40)
