#!/usr/bin/env bash
# A Slurm cluster of two nodes on this machine, with all its settings and state in a new folder.
# It runs COMMAND with that cluster as the one that sbatch talks to, and then stops it.
# Usage, as root: slurm-cluster.sh COMMAND...
set -euo pipefail
PATH+=:/usr/sbin:/sbin

# Slurm's daemons listen on every address. In a network namespace there is only loopback, and their
# ports are free; in a pid namespace, all that they leave behind ends with this script.
if (($$ != 1)); then
    exec setpriv --pdeathsig KILL unshare --net --pid --mount-proc --fork --kill-child "$0" "$@"
fi
trap 'exit 130' INT TERM
ip link set lo up
# With no address but 127.0.0.1, the C library tells Slurm that the machine has no IPv4.
ip address add 127.0.0.2/8 dev lo

dir=$(mktemp -d /tmp/trajrun-slurm-XXXXXX)
trap 'rm -rf "$dir"' EXIT
chmod 755 "$dir"
mkdir "$dir/state"
export SLURM_CONF=$dir/slurm.conf
cat >"$SLURM_CONF" <<CONF
ClusterName=trajrun
SlurmctldHost=$(hostname -s)(127.0.0.1)
SlurmUser=root
AuthType=auth/munge
# A requeued job waits out its credential, by default for two minutes.
AuthInfo=socket=$dir/munge.socket,cred_expire=5
StateSaveLocation=$dir/state
SlurmdSpoolDir=$dir/spool-%n
SlurmctldPidFile=$dir/slurmctld.pid
SlurmdPidFile=$dir/slurmd-%n.pid
SlurmctldLogFile=$dir/slurmctld.log
SlurmdLogFile=$dir/slurmd-%n.log
PlugStackConfig=/dev/null
MailProg=/bin/true
MpiDefault=none
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
SchedulerParameters=sched_interval=1,batch_sched_delay=0
SlurmdParameters=config_overrides
NodeName=node1 NodeHostname=localhost NodeAddr=127.0.0.1 Port=6821
NodeName=node2 NodeHostname=localhost NodeAddr=127.0.0.1 Port=6822
PartitionName=all Nodes=ALL Default=YES
CONF

# await WHAT COMMAND...
await() {
    local deadline=$((SECONDS + 60))
    while ((SECONDS < deadline)); do
        "${@:2}" && return
        sleep 0.2
    done
    tail -n 20 "$dir"/*.log >&2
    echo "$1 did not start" >&2
    exit 1
}

nodes_are_idle() {
    [[ $(sinfo --noheader --states=idle --responding --format=%D:%t) == 2:idle ]]
}

mungekey --create --keyfile "$dir/munge.key"
munged --foreground --key-file "$dir/munge.key" --socket "$dir/munge.socket" \
    --pid-file "$dir/munged.pid" --seed-file "$dir/munged.seed" >"$dir/munged.log" 2>&1 &
await munged test -S "$dir/munge.socket"
slurmctld -D >/dev/null 2>&1 &
slurmd -D -N node1 >/dev/null 2>&1 &
slurmd -D -N node2 >/dev/null 2>&1 &
await Slurm nodes_are_idle
"$@"
