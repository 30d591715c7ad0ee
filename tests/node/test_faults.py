"""Whatever befalls the run, it ends in time and leaves nothing behind."""

import pytest


@pytest.mark.parametrize("signal", ["TERM", "INT", "KILL"])
def test_a_signal_leaves_no_child_and_no_file(node, signal):
    script = f"""mkdir /out; env --default-signal "$0" --output json=/out/report & sleep 0.5; kill -{signal} $!; wait $!
    echo $?; sleep 0.3; ls -A /out; grep -l ncclpreflight /proc/.kernel/[0-9]*/comm"""
    done = node('base = "h200"\nnvml.init = "hang"\ncuda.init = "hang"').shell(script)
    assert done.stdout == {"TERM": "143\n", "INT": "130\n", "KILL": "137\n"}[signal]


@pytest.mark.parametrize(
    ("script", "expected"),
    [
        ('{ sleep 0.2; "$0" --verbose; echo $? >/status; } | true; cat /status', "0"),
        (
            'mkdir /full; mount -t tmpfs -o size=4k none /full; echo old >/full/r; "$0" --quiet --output json=/full/r; echo $? $(cat /full/r) $(ls -A /full)',
            "2 old r",
        ),
        ('mount -o remount,ro,bind /; "$0" --quiet --nnodes 2; echo $?', "0"),
        ('umount -l /proc; mount -t tmpfs none /proc; "$0" --quiet --nnodes 2; echo $?', "0"),
        ('env -i "$0" --quiet --nnodes 2; echo $?', "0"),
        ('"$0" <&- >&- 2>&- --quiet -- true; echo $?', "0"),
        (
            '"$0" install /opt/bin >/dev/null; setpriv --reuid=65534 --clear-groups /opt/bin/ncclpreflight --quiet --nnodes 1; echo $?',
            "0",
        ),
        (
            'mkdir /out; for i in $(seq 64); do "$0" --quiet --output brief=/out/r & done; wait; cut -c1-2 /out/r | head -1; ls -A /out',
            "GO\nr",
        ),
    ],
    ids=[
        "closed-pipe",
        "full-disk",
        "read-only-root",
        "no-proc",
        "no-environment",
        "no-descriptors",
        "unprivileged",
        "64-copies",
    ],
)
def test_hard_places(node, script, expected):
    done = node().shell(script)
    assert done.stdout.strip() == expected, done.stderr


def test_the_command_inherits_the_callers_state_and_none_of_ours(node):
    state = "grep -E '^Sig(Blk|Ign|Pnd)' /proc/self/status; WRAPPER ls /proc/self/fd/"
    odd = "env --ignore-signal=CHLD,USR1 --block-signal=TERM"
    script = f"exec 7</dev/null; {odd} WRAPPER {state}"
    wrapped = node().shell(script.replace("WRAPPER", '"$0" --output json=/report --')).stdout
    assert wrapped == node().shell(script.replace("WRAPPER", "")).stdout
    assert "\n7\n" in wrapped
