"""The behaviour that Moorage relies on in a backend, written as tests."""

import contextlib
import uuid
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Any

import msgspec
import pytest
import requests

from moorage.addresses import SpanSet, parse_address, subnet_of
from moorage.api.schema import part_schema
from moorage.backends import Allocation, Backend, BackendError, Exhausted, Refused, Request, Unavailable
from moorage.backends.endpoints import Endpoints
from moorage.backends.http import GuardedSession
from moorage.backends.interface import block_of

_TIMEOUT_SECONDS = 30
_LARGEST_POOL = 32
_MOST_STEPS = 8


@dataclass(frozen=True)
class BackendCase:
    backend: type[Backend[Any]]
    spec: Mapping[str, Any]
    """The pool's spec, as in a manifest. It must have between 4 and 32 free addresses, and nothing to lend."""
    secret: Mapping[str, str]
    wrong_secret: Mapping[str, str]
    """A Secret that is well formed, but whose credentials the system refuses."""
    prefix_length: int | None = None
    """If set, every request is for a block of this length, and the pool must have between 4 and 32 of those free."""


class _Session(GuardedSession):
    """A session that can lose the answer to a write, or to every request."""

    loses: Callable[[requests.PreparedRequest], bool] = staticmethod(lambda _: False)

    def send(self, request: requests.PreparedRequest, **options: Any) -> requests.Response:
        response = super().send(request, **options)
        if self.loses(request):
            raise Unavailable("the answer was lost")
        return response


@dataclass
class _Bench:
    case: BackendCase
    tokens: list[str] = field(default_factory=list)

    def connect(self, secret: Mapping[str, str] | None = None) -> Backend[Any]:
        """Return a new instance of the backend. Like that of a restarted operator, it remembers nothing."""
        secret = secret or self.case.secret
        spec = msgspec.convert(self.case.spec, self.case.backend.spec_type)
        return self.case.backend(spec, secret, _Session(secret, Endpoints(), _TIMEOUT_SECONDS), None)

    def request(self, **details: Any) -> Request:
        self.tokens.append(token := str(uuid.uuid4()))
        return Request(token, "node", **{"prefix_length": self.case.prefix_length, **details})


def _identity(allocation: Allocation) -> tuple[object, ...]:
    given = allocation.address, allocation.prefix, allocation.gateway, allocation.is_block
    return allocation.id, *given, allocation.token, allocation.unfinished


def _are_apart(allocations: Sequence[Allocation]) -> bool:
    blocks = [block for block in map(block_of, allocations) if block]
    return SpanSet(block.span for block in blocks).size == sum(block.size for block in blocks)


class BackendConformance:
    """The tests that a backend must pass. Subclass it under a name that begins with Test, with a fixture `case`."""

    @pytest.fixture
    def bench(self, case: BackendCase) -> Iterator[_Bench]:
        bench = _Bench(case)
        yield bench
        backend = bench.connect()
        for allocation in (each for token in bench.tokens for each in backend.find(token)):
            if allocation.token in bench.tokens:
                backend.release(allocation)

    @pytest.fixture
    def backend(self, bench: _Bench) -> Backend[Any]:
        return bench.connect()

    def test_the_spec_makes_a_crd_and_names_a_secret(self, case: BackendCase) -> None:
        spec = msgspec.convert(case.spec, case.backend.spec_type)
        assert set(case.spec) <= set(part_schema(case.backend.spec_type)["properties"])
        assert not case.backend.faults(spec)
        assert case.backend.secret_name(spec)
        assert case.backend.gives_blocks or case.prefix_length is None

    def test_what_is_created_is_found_by_its_token_alone(self, bench: _Bench, backend: Backend[Any]) -> None:
        request, other = bench.request(), bench.request()
        made = backend.create(request)
        backend.create(other)
        assert (made.token, made.usable, type(made.id)) == (request.token, True, str)
        subnet_of(parse_address(made.address), made.prefix)
        assert made.address != made.gateway
        assert request.accepts(made)
        if made.is_block:
            assert subnet_of(parse_address(made.address), made.prefix).first == parse_address(made.address)
        assert [_identity(each) for each in bench.connect().find(request.token)] == [_identity(made)]

    def test_a_token_that_is_unknown_or_only_alike_finds_nothing(self, bench: _Bench, backend: Backend[Any]) -> None:
        request = bench.request()
        backend.create(request)
        for token in (str(uuid.uuid4()), request.token[:-1], request.token[1:]):
            assert not backend.find(token)

    def test_every_bearer_of_a_token_is_found_and_goes_by_itself(self, bench: _Bench, backend: Backend[Any]) -> None:
        """Check two creates with one token, as when one lands after its retry. A system may refuse the second."""
        request = bench.request()
        first, second = backend.create(request), backend.create(request)
        assert {each.id for each in backend.find(request.token)} == {first.id, second.id}
        backend.release(second)
        assert {each.id for each in backend.find(request.token)} == {first.id} - {second.id}

    def test_the_list_has_every_token(self, bench: _Bench, backend: Backend[Any]) -> None:
        made = {_identity(backend.create(bench.request())) for _ in range(2)}
        listed = [_identity(each) for each in bench.connect().list()]
        assert made <= set(listed)
        assert len(listed) == len(set(listed))

    def test_a_release_takes_one_and_can_be_repeated(self, bench: _Bench, backend: Backend[Any]) -> None:
        going, staying = (backend.create(bench.request()) for _ in range(2))
        bench.connect().release(going)
        heir = backend.create(bench.request())
        backend.release(going)
        listed = {each.token for each in backend.list()}
        assert going.token not in listed
        assert {staying.token, heir.token} <= listed

    def test_a_create_whose_answer_is_lost_is_not_sent_again(self, bench: _Bench, backend: Backend[Any]) -> None:
        request, sent = bench.request(), []

        def bears_the_token(each: requests.PreparedRequest) -> bool:
            body = each.body.decode() if isinstance(each.body, bytes) else str(each.body)
            sent.extend([each] * (each.method != "GET" and request.token in f"{each.url} {body}"))
            return each in sent

        _session_of(backend).loses = bears_the_token
        with contextlib.suppress(Unavailable):
            backend.create(request)
        assert len(sent) <= 1
        assert len(bench.connect().find(request.token)) == 1

    def test_silence_is_not_taken_for_absence(self, bench: _Bench, backend: Backend[Any]) -> None:
        backend.create(request := bench.request())
        _session_of(backend).loses = lambda _: True
        for question in _questions(backend, request.token):
            with contextlib.suppress(BackendError):
                assert request.token in {each.token for each in question()}

    def test_concurrent_creates_get_different_addresses(self, bench: _Bench) -> None:
        """Check creates that race. A system may fail one of them, as a database does to end a deadlock."""

        def create(request: Request) -> Allocation | None:
            with contextlib.suppress(Unavailable):
                return bench.connect().create(request)
            return None

        with ThreadPoolExecutor(4) as threads:
            made = list(threads.map(create, [bench.request() for _ in range(4)]))
        usable = [allocation for allocation in made if allocation and allocation.usable]
        assert usable
        assert _are_apart(usable)

    def test_a_block_and_a_single_address_never_overlap(self, bench: _Bench, backend: Backend[Any]) -> None:
        lengths = (None, bench.case.prefix_length, None, bench.case.prefix_length)
        assert _are_apart([backend.create(bench.request(prefix_length=length)) for length in lengths])

    def test_a_create_that_is_cut_short_at_any_write_leaves_only_what_a_release_takes(self, bench: _Bench) -> None:
        """Check a backend that creates in several steps. What is left must be found, and create must go on from it."""
        before = {allocation.id for allocation in bench.connect().list()}
        for step in range(1, _MOST_STEPS + 1):
            backend, request = bench.connect(), bench.request()
            _session_of(backend).loses = _from_write(step)
            try:
                backend.create(request)
            except Unavailable:
                is_through = False
            else:
                is_through = True
            backend = bench.connect()
            if not any(map(request.accepts, backend.find(request.token))):
                assert request.accepts(backend.create(request))
            for allocation in backend.find(request.token):
                backend.release(allocation)
            assert {allocation.id for allocation in backend.list()} == before
            if is_through:
                return

    def test_a_requested_address_is_given_or_refused(self, bench: _Bench, backend: Backend[Any]) -> None:
        taken, freed = (backend.create(bench.request()) for _ in range(2))
        backend.release(freed)
        with pytest.raises(Refused):
            backend.create(refused := bench.request(address=taken.address))
        assert not backend.find(refused.token)
        with contextlib.suppress(Refused):
            assert backend.create(bench.request(address=freed.address)).address == freed.address

    def test_a_full_pool_says_so_and_recovers(self, bench: _Bench, backend: Backend[Any]) -> None:
        made: list[Allocation] = []

        def fill() -> None:
            while len(made) <= _LARGEST_POOL:
                made.append(backend.create(bench.request(in_use=len(made))))

        with pytest.raises(Exhausted, match=r"\w"):
            fill()
        assert _are_apart(made)
        assert not backend.find(bench.tokens[-1])
        backend.release(made.pop())
        assert backend.create(bench.request(in_use=len(made))).token == bench.tokens[-1]

    def test_wrong_credentials_are_an_error_and_not_an_empty_answer(self, bench: _Bench, case: BackendCase) -> None:
        backend = bench.connect(case.wrong_secret)
        for question in _questions(backend, str(uuid.uuid4())):
            with pytest.raises(BackendError, match=r"\w"):
                question()


def _questions(backend: Backend[Any], token: str) -> list[Callable[[], Sequence[Allocation]]]:
    return [lambda: backend.find(token), backend.list]


def _from_write(number: int) -> Callable[[requests.PreparedRequest], bool]:
    """Return a test that is true for this write, counted from 1, and for every request after it."""
    writes = 0

    def is_lost(request: requests.PreparedRequest) -> bool:
        nonlocal writes
        if request.method != "GET":
            writes += 1
        return writes >= number

    return is_lost


def _session_of(backend: Backend[Any]) -> _Session:
    assert isinstance(backend.http, _Session)
    return backend.http
