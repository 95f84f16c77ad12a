"""Follows the vSphere, Proxmox and OpenStack guides, command by command, under real managers or a stand-in.

Moorage is installed as the guide advises, and runs with its webhooks and its default waits. After each step of a
cluster's life, each VM must have the right network settings and bootstrap data, `doctor` must find nothing, and `why`
must show the addresses. Nothing may be held at the end.

No VM boots. What it would boot from is read from `guestinfo.metadata` and the bootstrap Secret on vSphere, from the
uploaded cloud-init image on Proxmox, and from the request that creates the server on OpenStack.
"""
