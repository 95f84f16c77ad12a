"""Scales, rolls and deletes MachineDeployments on Metal3 hosts, under the real managers or their stand-ins.

Moorage runs as a `moorage run` process, with its webhooks and rights on one namespace's Secrets. `boots.py` reads the
Secrets that a provisioned host names, as the host would. A test fails if one is missing, or if two running hosts have
one address.

The tests register the Nodes, and the management cluster's API server also serves as the workload cluster's. So a
control plane has one replica, and only workers are rolled.
"""
