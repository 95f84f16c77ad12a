"""An IP address manager for Kubernetes Cluster API."""
