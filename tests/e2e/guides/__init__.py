"""Follows the vSphere, Proxmox and OpenStack guides, command by command, under real managers or a stand-in."""
