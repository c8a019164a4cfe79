#!/usr/bin/env bash
# Installs the daemons that slurm-cluster.sh runs, which only root can use.
set -euo pipefail
# shellcheck source=scripts/common.sh
source "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")/../../scripts/common.sh"

((EUID != 0)) || need_packages slurmctld slurmd slurm-client munge iproute2
