#!/bin/sh
# Slurm's Prolog, and its HealthCheckProgram. Drains this node for a proven node fault, and for nothing else.
# Options, such as the profile, come from /etc/ncclpreflight.toml.
PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin # Slurm sets none; it must hold scontrol too
export PATH
logs=/var/log/ncclpreflight
node_fault=10 # no crash, time-out or usage error exits with this
# Slurm kills a HealthCheckProgram after 60 seconds, and a driver must time out twice to count as hung.
[ -n "${SLURM_JOB_ID:-}" ] || export NCCLPREFLIGHT_TIMEOUT=25

only_ours() { [ -n "$(find "$1" -maxdepth 0 -user "$(id -u)" ! -perm /022)" ]; }
# The folder is tested from inside, where nobody can swap it. It may be a link only if no other user could have made that.
enter_logs() {
    cd -P "${logs%/*}" && parent=$PWD && mkdir -p "${logs##*/}" && cd -P "./${logs##*/}" && only_ours . &&
        { [ "$PWD" = "$parent/${logs##*/}" ] || only_ours "$parent"; }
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
printf '%s\n' "$brief"
exit 1
