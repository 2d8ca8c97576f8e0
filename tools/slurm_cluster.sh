#!/usr/bin/env bash
# A one-node Slurm cluster for tests, in a network namespace of its own. Needs root on Debian.
#
#   tools/slurm_cluster.sh start DIR            install Slurm if it is missing, and start it
#   tools/slurm_cluster.sh run DIR COMMAND...   run a command that can reach the cluster
#   tools/slurm_cluster.sh stop DIR             cancel its jobs and stop it
#
# DIR holds the configuration, the state and the logs; DIR/completed.log is the job completion log.
# `start` appends $SLURM_EXTRA_CONF and DIR/extra.conf to slurm.conf. Slurm looks for job_submit.lua
# and cli_filter.lua in DIR too. The partitions are `cae` (the default) and `long`.
set -euo pipefail
PATH=$PATH:/usr/sbin:/sbin

fail() {
    echo "$*" >&2
    exit 2
}

install() {
    type -P slurmctld slurmd sbatch ip >/dev/null && return
    apt-get update -qq
    DEBIAN_FRONTEND=noninteractive apt-get install -y -qq slurmctld slurmd slurm-client iproute2
}

configure() {
    mkdir -p "$dir/state" "$dir/spool"
    printf 'CgroupPlugin=cgroup/v1\nCgroupAutomount=no\n' >"$dir/cgroup.conf"
    cat >"$SLURM_CONF" <<EOF
ClusterName=test
SlurmctldHost=$(hostname -s)(127.0.0.1)
SlurmUser=root
AuthType=auth/none
CredType=cred/none
ProctrackType=proctrack/pgid
TaskPlugin=task/none
MpiDefault=none
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_CPU_Memory
DefMemPerCPU=100
SlurmdParameters=config_overrides
ReturnToService=2
KillWait=2
StateSaveLocation=$dir/state
SlurmdSpoolDir=$dir/spool
SlurmctldPidFile=$dir/state/slurmctld.pid
SlurmdPidFile=$dir/state/slurmd.pid
JobCompType=jobcomp/filetxt
JobCompLoc=$dir/completed.log
NodeName=node1 NodeHostname=$(hostname -s) NodeAddr=127.0.0.1 CPUs=8 RealMemory=16000
PartitionName=cae Nodes=node1 Default=YES MaxTime=INFINITE
PartitionName=long Nodes=node1 MaxTime=INFINITE
${SLURM_EXTRA_CONF:-}
EOF
    if [[ -f $dir/extra.conf ]]; then cat "$dir/extra.conf" >>"$SLURM_CONF"; fi
}

# A process id may be reused, so the process must also carry this cluster's configuration.
is_running() {
    [[ -f $dir/$1.pid ]] && grep -qszxF "SLURM_CONF=$SLURM_CONF" "/proc/$(<"$dir/$1.pid")/environ"
}

inside() {
    is_running namespace || fail "No cluster is running in $dir. Start it first."
    nsenter --net --target "$(<"$dir/namespace.pid")" -- "$@"
}

launch() {
    local name=$1
    shift
    setsid "$@" </dev/null >"$dir/$name.log" 2>&1 &
    echo $! >"$dir/$name.pid"
}

wait_for() {
    for _ in {1..150}; do
        "$@" && return
        sleep 0.2
    done
    return 1
}

is_isolated() { [[ $(cat "/proc/$(<"$dir/namespace.pid")/comm") == sleep ]]; }
node_is_up() { [[ $(inside sinfo -h -p cae -o %t 2>/dev/null) == idle ]]; }
queue_is_empty() { [[ -z $(inside squeue -h 2>/dev/null) ]]; }
has_stopped() { ! is_running "$1"; }

start() {
    is_running namespace && fail "A cluster is already running in $dir."
    unshare --net true || fail "Cannot make a network namespace. Run this as root."
    install
    configure
    trap 'stop; tail "$dir"/*.log >&2' EXIT
    launch namespace unshare --net sleep infinity
    wait_for is_isolated
    # Slurm cannot resolve addresses while loopback is the only interface. Both ends stay inside.
    inside sh -ec 'ip link set lo up; ip link add near type veth peer name far
        ip address add 192.0.2.1/24 dev near; ip link set near up; ip link set far up'
    local enter=(nsenter --net --target "$(<"$dir/namespace.pid")" --)
    launch slurmctld "${enter[@]}" slurmctld -D -c
    launch slurmd "${enter[@]}" slurmd -D -N node1
    wait_for node_is_up || fail "The node did not come up."
    trap - EXIT
}

stop() {
    if is_running slurmctld; then
        inside squeue -h -o %F | sort -u | inside xargs -r scancel || true
        wait_for queue_is_empty || true
    fi
    for name in slurmd slurmctld namespace; do
        if is_running $name; then
            kill "$(<"$dir/$name.pid")"
            wait_for has_stopped $name || kill -KILL "$(<"$dir/$name.pid")"
        fi
        rm -f "$dir/$name.pid"
    done
}

(($# >= 2)) || fail "Usage: $0 start DIR | run DIR COMMAND... | stop DIR"
action=$1
dir=$(realpath -m "$2")
shift 2
export SLURM_CONF=$dir/slurm.conf

case $action in
start) start ;;
run) inside "$@" ;;
stop) stop ;;
*) fail "Unknown action '$action'. Choose from: start, run, stop." ;;
esac
