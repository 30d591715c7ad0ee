"""Root follows no link, and trusts no file, that another user controls."""

import pytest

# /srv is root's alone, /srv/user belongs to nobody, and /srv/shared is like /tmp.
PLACE = """mkdir -p /srv; mount -t tmpfs -o mode=755 none /srv; cd /srv
as_user() { setpriv --reuid=65534 --regid=65534 --clear-groups "$@"; }
grant() { # as setfacl -m u:nobody:$1 $2, with a mask of rwx
    /usr/bin/python3 -c 'import os, struct, sys
entries = [(1, 7, -1), (2, int(sys.argv[1]), 65534), (4, 5, -1), (16, 7, -1), (32, 5, -1)]
os.setxattr(sys.argv[2], "system.posix_acl_access", struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *e) for e in entries))' "$@"
}
mkdir user own; chown 65534 user; mkdir -m 1777 shared
"""
CHECK = '"$0" --quiet --only limits.stack'


def test_output_follows_no_link_of_another_user(node):
    paths = {
        "user/last": "as_user ln -s /srv/own/precious user/last",
        "user/midway/precious": "as_user ln -s /srv/own user/midway",
        "shared/last": "as_user ln -s /srv/own/precious shared/last",
        "own/hop": "ln -s /srv/user/last own/hop",
        "user/roots": "ln -s /srv/own/precious user/roots",
        "user/stdout": "as_user ln -s /proc/self/fd/7 user/stdout",
        "user/nowhere": "as_user ln -s /srv/own/new user/nowhere",
    }
    script = PLACE + "echo kept >own/precious; exec 7<>own/precious\n"
    script += "".join(f"{making}; {CHECK} --output json={path}; echo $?\n" for path, making in paths.items())
    done = node().shell(script + '"$0" install user/midway/bin; echo $?; cat own/precious; ls own')
    assert done.stdout.split() == ["2"] * (len(paths) + 1) + ["kept", "hop", "precious"], done.stderr
    assert done.stderr.count("another user controls the link") == len(paths) + 1


def test_output_keeps_mode_owner_and_acl_and_follows_roots_own_links(node):
    script = f"""touch user/report own/real own/granted; chown 65534:100 user/report; chmod 640 user/report
    ln -s ../own/real own/link; grant 4 own/granted; echo kept >own/precious; ln own/precious user/hard
    for path in user/report own/link own/granted user/hard user/new; do {CHECK} --output brief=$path; done
    stat -c %a:%u:%g user/report user/new; head -qc 2 user/report own/real; echo; cat own/precious; readlink own/link
    /usr/bin/python3 -c 'import os; print(*os.listxattr("own/granted"))'; {CHECK} --output brief=/dev/stdout | head -c 2"""
    done = node().shell(PLACE + "umask 022\n" + script)
    expected = ["640:65534:100", "644:0:0", "GOGO", "kept", "../own/real", "system.posix_acl_access", "GO"]
    assert (done.stdout.split(), done.stderr) == (expected, "")


def test_a_user_keeps_the_owner_of_a_file_that_they_may_write(node):
    script = """"$0" install /opt/bin --quiet; install -m 666 /dev/null user/roots; ln -s real user/link
    for path in user/roots user/link; do as_user /opt/bin/ncclpreflight profile list --quiet --output text=$path; done
    stat -c %u user/roots user/real; cmp user/roots user/real && test -s user/real && echo written"""
    assert node().shell(PLACE + script).stdout.split() == ["0", "65534", "written"]


def test_root_in_a_rootless_container_follows_the_hosts_links(node):
    script = """"$0" install /opt/bin --quiet; ln -s /srv/user own/home
    as_user unshare --map-root-user /opt/bin/ncclpreflight profile list --quiet --output text=own/home/list; ls user"""
    done = node().shell(PLACE + script)
    if "unshare: " in done.stderr:
        pytest.skip("a user cannot make a user namespace here")
    assert done.stdout == "list\n", done.stderr


def test_root_runs_only_what_no_other_user_can_change(node):
    folders = {
        "plain": ("program plain/x", True),
        "linked": ("program own/x; ln -s ../own/x linked/x", True),
        "readable": ("program readable/x; grant 5 readable/x", True),
        "shared/below": ("program shared/below/x", True),
        "acl": ("program acl/x; grant 7 acl/x", False),
        "folder-acl": ("program folder-acl/x; grant 7 folder-acl", False),
        "hop": ("as_user ln -s /srv/own/x user/current; ln -s /srv/user/current hop/x", False),
        "group": ("program group/x; chgrp 100 group; chmod g+w group", False),
        "user/below": ("program user/below/x", False),
    }
    script = PLACE + """program() { printf '#!/bin/sh\\ntouch /srv/ran\\n' >$1; chmod 755 $1; }\n"""
    for folder, (making, _) in folders.items():
        script += (
            f'mkdir {folder}; {making}; "$0" --only site --checks-dir {folder} &>/dev/null; rm ran && echo {folder}\n'
        )
    assert node().shell(script).stdout.split() == [folder for folder, (_, runs) in folders.items() if runs]


def test_a_planted_file_does_not_turn_a_prolog_off(node):
    script = 'as_user cp /bin/true shared/x; as_user touch shared/y.toml; "$0" --context prolog --checks-dir shared'
    done = node('base = "h200"\ngpu.3.lost = true').shell(PLACE + script)
    assert (done.returncode, "FAIL gpu.lost" in done.stdout) == (1, True), done.stderr
    assert " ".join(done.stdout.split()).count("another user can write") == 2


@pytest.mark.parametrize(
    ("making", "logged"),
    [
        ("", True),
        ("chmod 755 .; mkdir /srv/own/logs; ln -s /srv/own/logs ncclpreflight", True),
        ("as_user mkdir ncclpreflight; as_user ln -s /srv/own/precious ncclpreflight/history.log", False),
        ("as_user ln -s /srv/own ncclpreflight", False),
    ],
)
def test_the_prolog_script_logs_only_into_roots_own_folder(node, making, logged):
    script = f"""echo kept >own/precious; cp "$0" /srv/binary; mount -t tmpfs none /usr/local/bin; cd /usr/local/bin
    mv /srv/binary ncclpreflight; echo 'echo idle' >sinfo; echo 'echo drained >/srv/calls' >scontrol; chmod +x s*
    mount -t tmpfs -o mode=777 none /var/log; cd /var/log; {making or ":"}
    sh "$script" >/dev/null; cat /srv/calls /srv/own/precious; grep -c 'FAIL gpu.lost' ncclpreflight/history.log"""
    done = node('base = "h200"\ngpu.3.lost = true').shell("script=$PWD/packaging/slurm/prolog.sh\n" + PLACE + script)
    assert done.stdout.split()[:2] == ["drained", "kept"], done.stderr
    assert (done.stdout.split()[2:] == ["1"], "nothing is logged" in done.stderr) == (logged, not logged)
