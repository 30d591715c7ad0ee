#!/bin/sh
# A site's check as an executable. The node's facts arrive as JSON on stdin; this one has no need of them.
folder=${SCRATCH:-/tmp}
needed_gib=${SCRATCH_GIB:-1}

if ! free_kib=$(df -Pk "$folder" 2>/dev/null | awk 'NR == 2 { print $4 }') || [ -z "$free_kib" ]; then
    echo '{"schema": 1, "unknown": "the scratch folder cannot be measured"}'
elif [ "$free_kib" -lt $((needed_gib * 1024 * 1024)) ]; then
    printf '{"schema": 1, "findings": [{"severity": "warn", "owner": "node",
        "message": "The scratch folder has %d GiB free, and checkpoints need %d.",
        "fix": "remove what earlier jobs left there"}]}\n' $((free_kib / 1024 / 1024)) "$needed_gib"
else
    echo '{"schema": 1, "findings": []}'
fi
