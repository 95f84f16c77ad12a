"""Stands in for `clusterctl generate cluster`. Its first argument is the provider."""

import argparse
import os
import string
from pathlib import Path

parser = argparse.ArgumentParser()
parser.add_argument("words", nargs=4)
for flag in ("-n", "--kubernetes-version", "--worker-machine-count", "--flavor"):
    parser.add_argument(flag)
given = parser.parse_args()
provider, _, _, cluster = given.words
template = Path(__file__).with_name("templates") / f"{'-'.join(filter(None, [provider, given.flavor]))}.yaml"
own = {"CLUSTER_NAME": cluster, "WORKER_MACHINE_COUNT": given.worker_machine_count}
print(string.Template(template.read_text()).substitute(os.environ | own))
