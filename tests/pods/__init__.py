"""Builds the Dockerfile, and runs the image under a real kubelet, containerd and scheduler, with no registry.

It differs from a real cluster in four ways:

- The base image is Debian with Python and pip, built locally, in place of `python:3.11-slim`.
- No cgroup is written, so requests and the memory limit are not enforced. It has run only on a machine with cgroup v1.
- There is no kube-proxy. The API server calls one of a Service's ready pods directly.
- A loop stands in for cert-manager.
"""
