"""A real Slurm cluster: a head and two simulated H200 nodes, n1 and n2, with the hooks of packaging/slurm."""

import contextlib
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from launchers.cgroups import in_new_cgroups
from launchers.waiting import wait_until
from support import BINARY, PLAIN_ENV, ROOT, run
from support.node import RIG, rig_environment

HERE = Path(__file__).parent
HOOKS = ROOT / "packaging/slurm"
ADDRESSES = {"head": "10.77.0.254", "n1": "10.77.0.1", "n2": "10.77.0.2"}
AS_USER = ("setpriv", "--reuid=65534", "--regid=65534", "--clear-groups")
SITE_FILE = "/etc/ncclpreflight.toml"
# A test may not raise the machine's hard limit, which is often 8 MiB.
SITE_PROFILE = 'schema = 1\nextends = "h200"\n[limits]\nmemlock_warn = 8388608\n'
SITE_DEFAULTS = 'schema = 1\nprofile = "/etc/site-profile.toml"\n'
# srun says this if the job before has not yet freed its nodes, which is a matter of timing.
QUEUED = re.compile(r"^srun: job \d+ (queued and waiting for|has been allocated) resources\n", re.MULTILINE)
CONFIGURATION = """
ClusterName=lab
SlurmctldHost=head
SlurmUser=root
AuthInfo=socket={lab}/munge,cred_expire={credential_seconds}
StateSaveLocation=/run
SlurmdSpoolDir=/run/slurmd
SlurmctldLogFile={lab}/log/slurmctld
SlurmdLogFile={lab}/log/%n
MailProg=/bin/true
SelectType=select/cons_tres
SelectTypeParameters=CR_Core
SlurmdParameters=config_overrides
SchedulerParameters=batch_sched_delay=0,sched_interval=1
GresTypes=gpu
ProctrackType=proctrack/{tracking}
TaskPlugin=task/{tasks}
NodeName=n[1-2] CPUs=16 Sockets=1 CoresPerSocket=16 RealMemory=1000 Gres=gpu:8
PartitionName=gpu Nodes=ALL Default=YES State=UP
"""


class Cluster(contextlib.ExitStack):
    def __init__(self, n1="", n2="", confined=False, health_interval=0, hooks=True, requeue_seconds=120):
        """`n1` and `n2` are lines for those nodes' case files. A requeued job waits for `requeue_seconds`."""
        super().__init__()
        self.lab = Path(self.enter_context(tempfile.TemporaryDirectory()))
        self.out = self.lab / "out"
        self.env = PLAIN_ENV | {"HOME": str(self.out)}
        try:
            self._configure(confined, health_interval, hooks, requeue_seconds)
            cases = {"head": 'base = "cpu"', "n1": f'base = "h200"\n{n1}', "n2": f'base = "h200"\n{n2}'}
            self.hosts = {name: self._boot(name, case, confined) for name, case in cases.items()}
            self._connect()
            for host in self.hosts.values():
                print(file=host.stdin, flush=True)
                assert host.stdout.readline() == "started\n", self.logs()
            wait_until(lambda: not self.admin("sinfo", "-h", "-t", "unknown,no_respond", "-o", "%N").strip())
        except BaseException:
            self.close()
            raise

    def _configure(self, confined, health_interval, has_hooks, requeue_seconds):
        self.lab.chmod(0o755)
        (self.lab / "log").mkdir()
        self.out.mkdir()
        self.out.chmod(0o1777)
        plugins = {"tracking": "cgroup", "tasks": "cgroup"} if confined else {"tracking": "linuxproc", "tasks": "none"}
        hooks = (HOOKS / "hooks.conf").read_text().replace("Interval=300", f"Interval={health_interval}")
        if not health_interval:  # slurmd would run it once as it starts, and so drain before any Prolog does
            hooks = hooks.replace("\nHealthCheck", "\n#HealthCheck")
        configuration = CONFIGURATION.format(lab=self.lab, credential_seconds=requeue_seconds, **plugins)
        (self.lab / "slurm.conf").write_text(configuration + hooks * has_hooks)
        (self.lab / "gres.conf").write_text("Name=gpu File=/dev/nvidia[0-7]\n")
        (self.lab / "cgroup.conf").write_text("CgroupPlugin=cgroup/v1\nConstrainDevices=yes\n")
        if confined:
            shim = HERE / "confined_gpus.c"
            run("cc", "-D_GNU_SOURCE", "-shared", "-fPIC", "-o", self.lab / "confined_gpus.so", shim, check=True)

    def _boot(self, name, case, confined):
        files = {f"/usr/share/ncclpreflight/slurm/{path.name}": path.read_text() for path in HOOKS.iterdir()}
        files |= {SITE_FILE: SITE_DEFAULTS, "/etc/site-profile.toml": SITE_PROFILE}
        prefix = []
        if confined and name != "head":
            files |= {"/etc/ld.so.preload": f"{self.lab}/confined_gpus.so\n", "/sys/fs/cgroup/mount-point": ""}
            prefix = in_new_cgroups(self, f"{self.lab.name}-{name}")
        hosts = "127.0.0.1 localhost\n" + "".join(f"{address} {host}\n" for host, address in ADDRESSES.items())
        lines = [case, f'hostname = "{name}"', f"hosts = {json.dumps(hosts)}"]
        lines += [f"files.{json.dumps(path)} = {json.dumps(text)}" for path, text in files.items()]
        case_file = self.lab / f"{name}.toml"
        case_file.write_text("\n".join(lines))
        command = [*prefix, sys.executable, RIG / "simnode", "--timeout=600", f"--share={self.lab}", case_file]
        command += ["--", HERE / "slurm-node.sh", self.lab, BINARY]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        return self.enter_context(subprocess.Popen(command, env=rig_environment(), text=True, **pipes))

    def _connect(self):
        for host in self.hosts.values():
            assert host.stdout.readline() == "ready\n"
        for name, address in ADDRESSES.items():
            in_host = ["nsenter", f"--target={self.hosts[name].pid}", "--net", "ip", "-batch", "-"]
            if name == "head":
                commands = ["link add eth0 type bridge"]
                for node in ("n1", "n2"):
                    commands.append(f"link add {node} type veth peer name eth0 netns {self.hosts[node].pid}")
                    commands.append(f"link set {node} master eth0 up")
            else:
                commands = []
            commands += [f"address add {address}/24 dev eth0", "link set eth0 up"]
            run(*in_host, input="\n".join(commands), check=True)

    def _init_of(self, host):
        pid = self.hosts[host].pid
        return Path(f"/proc/{pid}/task/{pid}/children").read_text().split()[0]

    def _on_head(self, *command, env=None):
        enter = ["nsenter", f"--target={self._init_of('head')}", "--all", "env", f"--chdir={self.out}"]
        return run(*enter, *command, env=self.env | (env or {}), timeout=90, stdin=subprocess.DEVNULL)

    def admin(self, *command):
        done = self._on_head(*command)
        assert done.returncode == 0, done.stderr + self.logs()
        return done.stdout

    def user(self, line, env=None):
        """Runs a line of shell on the head, without privilege."""
        done = self._on_head(*AS_USER, "bash", "-c", line, env=env)
        done.stderr = QUEUED.sub("", done.stderr)
        return done

    def path(self, host, path):
        return Path(f"/proc/{self._init_of(host)}/root{path}")

    @contextlib.contextmanager
    def replaced(self, host, path, text):
        file = self.path(host, path)
        kept = shutil.copy(file, f"{file}.kept")
        file.write_text(text)
        try:
            yield
        finally:
            os.replace(kept, file)

    def drained(self):
        """The reason of each node that is out of service."""
        return dict(row.split(" ", 1) for row in self.admin("sinfo", "-R", "-h", "-o", "%n %E").splitlines())

    def logs(self):
        return "".join(f"\n{log.name}:\n{log.read_text()[-2000:]}" for log in (self.lab / "log").iterdir())
