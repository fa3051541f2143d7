#!/bin/sh
# The servers that scripts/ starts for the tests of the remote cache and of Slurm.
set -eu
apt-get install -y -qq --no-install-recommends slurmctld slurmd slurm-client munge curl iproute2 >/dev/null
[ -x "$RTML_TEST_VENV/seaweedfs/bin/weed" ] ||
  micromamba create --quiet --yes --prefix "$RTML_TEST_VENV/seaweedfs" --channel conda-forge seaweedfs
