#!/bin/sh
# Slurm's Prolog, and its HealthCheckProgram. Drains this node for a proven node fault, and for nothing else.
# The job that met the fault is told why, and goes back into the queue.
# Options, such as the profile, come from /etc/ncclpreflight.toml.
PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin # Slurm sets none; it must hold scontrol too
export PATH
logs=/var/log/ncclpreflight
node_fault=10 # no crash, time-out or usage error exits with this
most_drains=3 # then the job is held, so that under a wrong profile it cannot drain one node after another
# Slurm kills a HealthCheckProgram after 60 seconds, and a driver must time out twice to count as hung.
[ -n "${SLURM_JOB_ID:-}" ] || export NCCLPREFLIGHT_TIMEOUT=25

only_ours() { [ -n "$(find "$1" -maxdepth 0 -user "$(id -u)" ! -perm /022)" ]; }
# The folder is tested from inside, where nobody can swap it. It may be a link only if no other user could have made that.
enter_logs() {
    cd -P "${logs%/*}" && parent=$PWD && mkdir -p "${logs##*/}" && cd -P "./${logs##*/}" && only_ours . &&
        { [ "$PWD" = "$parent/${logs##*/}" ] || only_ours "$parent"; }
}

# Slurm would requeue the job too, but hold it. It leaves alone one that is back in the queue already.
hand_job_back() {
    # An array's last task has the array's own id, so only the form 12_3 names one task.
    job=$(squeue --noheader --jobs="$SLURM_JOB_ID" --states=all --format='%A %i' | sed -n "s/^$SLURM_JOB_ID //p")
    [ -n "$job" ] || return
    earlier=$(scontrol show job "$job" | sed -n 's/ *$//; s/^ *AdminComment=//p' | head -n 1)
    scontrol notify "$SLURM_JOB_ID" "$1"
    scontrol update jobid="$job" admincomment="${earlier:+$earlier }$1"
    drains=$(printf '%s\n' "$earlier" | grep -o 'ncclpreflight drained' | wc -l)
    [ "$drains" -ge "$most_drains" ] || scontrol requeue "$job"
}

umask 022
history=history.log
report=.report.$$
# A full or read-only disk must not keep a broken node from being drained.
if ! { enter_logs && true >>"$history" && true >"$report"; } 2>/dev/null; then
    echo "ncclpreflight: nothing is logged, because $logs cannot be written, or another user controls it" >&2
    history=/dev/null report=/dev/null
    cd / || exit 0
fi
brief=$(timeout --kill-after=5 120 ncclpreflight --context prolog --format brief --fail-exit "node=$node_fault" \
    --output "text=$report" 2>&1)
status=$?
[ "$status" -eq 0 ] || [ "$status" -eq "$node_fault" ] || brief="$brief
ncclpreflight: ended with status $status; that says nothing about the node"

printf '%s\n' "$brief" | grep -E '^(FAIL |WARN |ncclpreflight: )' |
    sed "s/^/$(date +%FT%T) job ${SLURM_JOB_ID:-none} /" >>"$history"
if [ -f "$report" ] && [ -s "$report" ]; then
    printf '%s\n' "$brief" | grep -q '^FAIL ' && cp "$report" last-fault.txt
    mv "$report" latest.txt
elif [ -f "$report" ]; then
    rm "$report"
fi
[ "$status" -eq "$node_fault" ] || exit 0

node=${SLURMD_NODENAME:-$(hostname -s)}
reason=$(printf '%s\n' "$brief" | sed -n 's/^NO-GO //p' | head -n 1)
# An administrator's own reason stays.
sinfo --noheader --nodes="$node" --format=%T | grep -q ^drain ||
    scontrol update nodename="$node" state=drain reason="ncclpreflight: $reason" 2>>"$history"
[ -z "${SLURM_JOB_ID:-}" ] || hand_job_back "ncclpreflight drained $node: $reason" 2>/dev/null # srun cannot be requeued
printf '%s\n' "$brief"
exit 1
