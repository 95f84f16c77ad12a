"""A pytest kit that checks a backend against its real outside system. It needs the extra `moorage[testing]`."""

import pytest

pytest.register_assert_rewrite("moorage.testing.conformance")

from moorage.testing.conformance import BackendCase, BackendConformance  # noqa: E402

__all__ = ["BackendCase", "BackendConformance"]
