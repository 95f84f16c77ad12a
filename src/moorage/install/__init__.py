"""What installs Moorage. The manifests, the clusterctl release, the chart and the Dockerfile all come from here."""
