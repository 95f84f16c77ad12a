"""The simulator: the shipped controllers on virtual time, against servers that live in memory.

It replaces only the client's transport, the clock, and the thread in which a backend is called. `test_api_behaviour.py`
runs on its API server and on the real one. The conformance kit and `tests/outside` do the same for Neutron and NetBox.
`report.py` lists the kinds of seeded run, and `seeded.py` has what they share.
"""
