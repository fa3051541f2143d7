#!/usr/bin/env bash
# A Slurm cluster of one node on the loopback address, apart from any other here. For trials and tests.
#
#   eval "$(scripts/slurm-cluster.sh start DIR)"    sets SLURM_CONF
#   scripts/slurm-cluster.sh stop DIR               cancels its jobs first
#
# Needs Debian's slurmctld, slurmd, slurm-client and munge, and `ss`.
set -euo pipefail
# shellcheck source=scripts/server.sh
. "$(dirname "$0")/server.sh"
PATH=$PATH:/usr/sbin

start() {
    local port host address user
    for program in munged slurmctld slurmd sbatch; do
        command -v $program >/dev/null || fail "there is no $program; install slurmctld, slurmd, slurm-client and munge"
    done
    port=$(first_port)
    user=$(id -un)
    # Slurm can listen on every address, or on that of this machine's name.
    host=$(uname -n)
    address=$(getent -s files ahostsv4 "$host" | awk 'NR == 1 { print $1 }') || true
    [[ $address == 127.* ]] || fail "/etc/hosts must give $host a loopback address, or Slurm would listen on the network"

    mkdir -p "$dir/state" "$dir/spool"
    [ -s "$dir/munge.key" ] || (umask 077 && head -c 128 /dev/urandom >"$dir/munge.key")
    export SLURM_CONF=$dir/slurm.conf
    cat >"$SLURM_CONF" <<CONF
ClusterName=trial
SlurmctldHost=${host%%.*}($address)
SlurmctldPort=$port
SlurmdPort=$((port + 1))
CommunicationParameters=NoCtldInAddrAny,NoInAddrAny
SlurmUser=$user
SlurmdUser=$user
AuthInfo=socket=$dir/munge.socket
StateSaveLocation=$dir/state
SlurmdSpoolDir=$dir/spool
SlurmctldPidFile=$dir/slurmctld.pid
SlurmdPidFile=$dir/slurmd.pid
ProctrackType=proctrack/linuxproc
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU
SchedulerParameters=batch_sched_delay=0,sched_interval=1
SlurmdParameters=config_overrides
ReturnToService=2
KillWait=5
NodeName=node NodeHostname=${host%%.*} NodeAddr=$address CPUs=4 RealMemory=8000
PartitionName=main Nodes=node Default=YES State=UP
PartitionName=short Nodes=node MaxTime=10 State=UP
CONF
    launch munged munged --foreground --force --socket="$dir/munge.socket" --key-file="$dir/munge.key" \
        --pid-file="$dir/munged.pid" --seed-file="$dir/munged.seed" --origin="$address"
    await munge --no-input --socket="$dir/munge.socket"
    launch slurmctld slurmctld -D -c
    launch slurmd slurmd -D -c -N node
    is_idle() { [ "$(sinfo --noheader --partition=main --format=%t)" = idle ]; }
    await is_idle
    printf 'export SLURM_CONF=%q\n' "$SLURM_CONF" >"$dir/env"
}

stop() {
    export SLURM_CONF=$dir/slurm.conf
    if is_running "$dir/slurmctld.process"; then
        scancel --user="$(id -un)" || true
        for _ in {1..100}; do
            [ -n "$(squeue --noheader)" ] || break
            sleep 0.2
        done
    fi
    halt slurmd TERM
    halt slurmctld TERM
    halt munged TERM
}

main "$@"
