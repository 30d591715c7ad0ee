"""For each check that the rig's cases leave out: a fault, and beside it the near miss that must stay quiet.

A row is the node (a base, then lines of its case file), the options, and exactly the alarms that it must raise.
"""

import pytest

from support import alarms, status

ONE, TWO = "--nnodes 1", "--nnodes 2"
TORCH = 'venv = { torch = "2.11.0", cuda = "13.0", requires_nccl = "2.28.9" }'
SITE = "/opt/venv/lib/python3.11/site-packages"
TORCHRUN = "--dry-run -- torchrun"
STEP = 'env.SLURM_JOB_ID = "1"; env.SLURM_STEP_ID = "0"; env.SLURM_NNODES = "1"; env.SLURM_NODEID = "0"'
NOW = 2**50  # a time in the kernel's log that is not in the past


def nccl(release, cuda="12.8"):
    return f'nccl.system = {{ version = "{release}", cuda = "{cuda}" }}'


def kernel_log(*texts):
    return 'files."/dev/kmsg" = "' + "".join(f"4,1,{NOW},-\\u003b{text}\\n" for text in texts) + '"'


def warn(check):
    return {check: "warn"}


def fail(check):
    return {check: "fail"}


QUIET = {}
GPUS = [
    ("h200", "--profile h100", fail("gpu.wrong-model")),
    ("h200", "--profile dgx-h200 --nnodes 2", QUIET),
    ("aws-p5", "--profile aws-p5 --nnodes 2", QUIET),
    ("gb200", "--profile gb200 --nnodes 2", QUIET),
    ("a100", "--profile dgx-a100 --nnodes 2", QUIET),
    ("pcie-2gpu", "--profile pcie", QUIET),
    ("cpu", "--context prolog", QUIET),
    ("h200; container = true; nvml.present = false; cuda.present = false", ONE, fail("gpu.driver-unavailable")),
    ("h200; gpu.1.remap_pending = true", ONE, warn("gpu.needs-reset")),
    ("h200; gpu.1.remap_pending = true", ONE + " --nproc-per-node 1", QUIET),
    ('h200; gpu.1.recovery_action = "gpu_reset"', ONE, fail("gpu.needs-reset")),
    ('pcie-2gpu; gpus.compute_capability = "7.5"; gpu.0.retire_pending = true', ONE, warn("gpu.needs-reset")),
    ('pcie-2gpu; gpus.compute_capability = "7.5"; gpu.0.retired_pages = 61', ONE, warn("gpu.retired-pages")),
    ('pcie-2gpu; gpus.compute_capability = "7.5"; gpu.0.retired_pages = 3', ONE, QUIET),
    ('h200; gpu.0.throttle = ["hw_power_brake"]', ONE, warn("gpu.slowed-down")),
    ('h200; gpu.0.throttle = ["sw_power_cap", "application_clocks"]', ONE, QUIET),
    ('h200; gpu.7.memory_used = "100G"', ONE, warn("gpu.in-use")),
    ('h200; gpu.7.memory_used = "100G"', ONE + " --nproc-per-node 4", QUIET),
    ('h200; gpu.0 = { memory_used = "300M", processes = [{ pid = 9, memory = "300M" }] }', ONE, QUIET),
    ('h200; gpus.compute_mode = "exclusive_process"', ONE, QUIET),
    ('h200; gpu.3.compute_mode = "prohibited"', ONE, fail("gpu.cannot-be-opened")),
    ("h200; gpu.3.mig = true", ONE + " --nproc-per-node 8", fail("gpu.mig-enabled")),
    ("h200; gpu.3.mig = true", ONE + " --nproc-per-node 2", QUIET),
    ("h200; gpus.persistence = false", ONE, QUIET),
    ("h200; " + kernel_log("NVRM: Xid (PCI:0000:18:00): 119, pid=1, Timeout"), ONE, warn("gpu.recent-xid")),
    (
        "h200; " + kernel_log("nvidia-nvswitch0: SXid (PCI:0000:05:00.0): 20034, Fatal, Link 30"),
        ONE,
        warn("gpu.recent-xid"),
    ),
    (
        "h200; "
        + kernel_log("NVRM: Xid (PCI:0000:18:00): 31, pid=1", "x: SXid (PCI:0000:05:00.0): 12028, Non-fatal, y"),
        ONE,
        QUIET,
    ),
]
FABRIC = [
    ("h200; gpus.fabric_status = 999", ONE, fail("topology.fabric-not-ready")),
    ('gb200; gpu.1.fabric_health = "unhealthy"', TWO, fail("topology.fabric-not-ready")),
    ("gb200; gpu.1.fabric_clique = 7", TWO, warn("topology.fabric-split")),
    ("gb200; driver.imex_channels = []", ONE, QUIET),
    ('gb200; driver.imex_channels = []; env.NCCL_MNNVL_ENABLE = "0"', TWO, QUIET),
    ("gb200; processes = []", TWO, warn("topology.imex-missing")),
    ("gb200; processes = []; container = true", TWO, QUIET),
    ("h200; gpus.nvlinks_down = [0, 1]", ONE, warn("topology.nvlink-down")),
    ("h200; gpu.7.nvlinks_down = [0]", ONE + " --nproc-per-node 4", QUIET),
    ('pcie-2gpu; gpus = { nvlinks = 12, nvlink_peer = "gpu", nvlinks_down = "all" }', ONE, QUIET),
    ("h200; gpu.2.nvlink_errors = { 3 = 5000 }", ONE, warn("topology.nvlink-errors")),
    ("h200; gpu.2.nvlink_errors = { 3 = 2 }", ONE, QUIET),
    ("h200; pci.nvswitches = 3", "--profile h200", fail("topology.nvswitch-missing")),
    ('h200; gpu.4.p2p = "disabled"', ONE, warn("topology.unequal-paths")),
    ('pcie-2gpu; gpus.p2p = "chipset"', ONE, QUIET),
    ("h200; gpu.1.pcie_gen = 3", ONE, warn("topology.pcie-link-degraded")),
    ("h200; hca.mlx5_2.pcie_width = 8", TWO, warn("topology.pcie-link-degraded")),
    ("h200; hca.mlx5_2.pcie_width = 8", ONE, QUIET),
    ("h200; pci.acs = true", ONE, QUIET),
    ('h200; pci = { acs = true, iommu = "translated" }; virtual_machine = true', TWO, QUIET),
    ('h200; pci.iommu = "translated"', TWO, warn("topology.iommu")),
    ('h200; pci.iommu = "translated"', ONE, QUIET),
    ('h200; cpu.allowed = "0-55"', ONE, warn("topology.cpus-distant")),
    ('h200; cpu.allowed = "0-55"', ONE + " --nproc-per-node 4", QUIET),
    ("h200; hcas.count = 2", TWO, QUIET),
]
NETWORK = [
    (
        'h200; files."/etc/nccl.conf" = "NCCL_NET=gIB"; hca.mlx5_3.state = "down"',
        "--context prolog",
        warn("rdma.port-down"),
    ),
    ("h200; hca.mlx5_3.present = false", TWO, warn("rdma.adapter-missing")),
    ("h200; hca.mlx5_3.present = false", "--profile dgx-h200", fail("rdma.adapter-missing")),
    ('h200; hca.mlx5_3.state = "down"', "--profile dgx-h200 --context prolog", fail("rdma.port-down")),
    ('h200; hca.mlx5_7.state = "down"', TWO + " --nproc-per-node 4", QUIET),
    ("h200; hcas.rate = 200", TWO, QUIET),
    ("h200; hcas.rate = 200", TWO + " --profile dgx-h200", warn("rdma.slow-port")),
    ("h200; hca.mlx5_8 = { near_gpu = 0, rate = 100 }", TWO, QUIET),
    ('h200; hca.mlx5_8 = { numa = 0, kind = "roce", netdev = "ens8" }', TWO, QUIET),
    ('h200; env.NCCL_IB_HCA = "mlx5_0"', TWO, warn("rdma.filter-drops-rail")),
    ('h200; env.NCCL_IB_HCA = "mlx5"', TWO, QUIET),
    ('h200; env.NCCL_NET = "Socket"', TWO, warn("rdma.turned-off")),
    ('pcie-2gpu; env.NCCL_IB_DISABLE = "1"', TWO, QUIET),
    ('pcie-2gpu; env.NCCL_NET = "IB"', ONE, fail("rdma.network-unavailable")),
    ('h200; env.NCCL_NET = "ib"', TWO, QUIET),
    ("h100-roce; hca.mlx5_1.mtu = 1024", TWO, warn("rdma.unequal-mtu")),
    ("h100-roce; hcas.mtu = 1024", TWO, QUIET),
    ('h100-roce; env.NCCL_IB_GID_INDEX = "3"', TWO, QUIET),
    ('h100-roce; env.NCCL_IB_GID_INDEX = "1"', TWO, warn("rdma.bad-gid")),
    ('h100-roce; env.NCCL_IB_ADDR_RANGE = "172.16.0.0/12"', TWO, warn("rdma.bad-gid")),
    ('h200; hca.mlx5_1.firmware = "28.39.1002"', TWO, warn("rdma.unequal-firmware")),
    ('h200; hca.mlx5_8 = { numa = 0, firmware = "28.39.1002" }', TWO, QUIET),
    ("h200; hca.mlx5_1.counters = { link_downed = 200, symbol_error = 65535 }", TWO, QUIET),
    ("h200; " + kernel_log(*["mlx5_core 0000:19:00.0 ib0: Link down"] * 3), TWO, warn("rdma.link-flaps")),
    ("h200; " + kernel_log("mlx5_core 0000:19:00.0 ib0: Link down"), TWO, QUIET),
    ('h100-roce; files."/sys/class/net/rdma0/ecn/roce_rp/enable/3" = "0"', TWO, warn("rdma.no-congestion-control")),
    ('h100-roce; files."/sys/class/net/rdma0/ecn/roce_rp/enable/3" = "1"', TWO, QUIET),
    ("aws-p5; library.plugin.present = false", TWO, warn("rdma.plugin-unusable")),
    ("aws-p5; library.plugin.present = false", ONE, QUIET),
    ('h200; library.ofi = { path = "{libdir}/libnccl-net.so", symbols = ["ncclNetPlugin_v5"] }', TWO, QUIET),
    (
        'pcie-2gpu; net.eth0.speed = 1000; net.br-1 = { kind = "bridge", addresses = ["172.18.0.1/16"] }',
        TWO,
        warn("socket.unreachable-data-interface"),
    ),
    ('pcie-2gpu; net.br-1 = { kind = "bridge", addresses = ["172.18.0.1/16"] }', TWO, QUIET),
    ('h200; env.NCCL_COMM_ID = "192.168.9.9:1234"', TWO, fail("socket.no-interface")),
    (f"h200; {TORCH}; listening = [29500]", f"{TORCHRUN} --nproc-per-node 8 t.py", fail("socket.port-taken")),
    (f"h200; {TORCH}; listening = [29500]", f"{TORCHRUN} --standalone --nproc-per-node 8 t.py", QUIET),
    (f"h200; {TORCH}; listening = [29500]", f"{TORCHRUN} --nnodes 2 --node-rank 1 --master-addr 10.0.0.9 t.py", QUIET),
    (f"h200; {TORCH}", f"{TORCHRUN} --nnodes 2 --node-rank 1 t.py", fail("socket.rendezvous-unreachable")),
    (f"h200; {TORCH}", f"{TORCHRUN} --nnodes 2 --node-rank 0 --master-addr localhost t.py", QUIET),
    (
        f"h200; {TORCH}",
        f"{TORCHRUN} --nnodes 2 --node-rank 1 --master-addr absent t.py",
        warn("socket.rendezvous-unreachable"),
    ),
    (f'h200; {TORCH}; hosts = ""', f"{TORCHRUN} --standalone t.py", fail("socket.host-name")),
    (f'h200; {TORCH}; hosts = "127.0.1.1 node-001"', f"{TORCHRUN} --standalone t.py", QUIET),
]
JOB = [
    ('h200; env.CUDA_VISIBLE_DEVICES = ""', ONE, fail("binding.no-gpu")),
    ('h200; env.CUDA_VISIBLE_DEVICES = "0,1,9,3"', ONE, warn("binding.bad-device-list")),
    (
        f'h200; {TORCH}; {STEP}; env.SLURM_TASKS_PER_NODE = "8"',
        f"{TORCHRUN} --nproc-per-node 8 t.py",
        fail("binding.too-many-ranks"),
    ),
    (f'h200; {TORCH}; {STEP}; env.SLURM_TASKS_PER_NODE = "1"', f"{TORCHRUN} --nproc-per-node gpu t.py", QUIET),
    (
        f"h200; {TORCH}",
        "--dry-run -- accelerate launch --num_processes 32 --num_machines 2 t.py",
        fail("binding.too-many-ranks"),
    ),
    (f"h200; {TORCH}", "--dry-run -- accelerate launch --num_processes 16 --num_machines 2 t.py", QUIET),
    (f"h200; {TORCH}", "--dry-run -- deepspeed --num_gpus=9 t.py", fail("binding.too-many-ranks")),
    (f"h200; {TORCH}", "--dry-run -- mpirun -np 32 -N 16 python t.py", fail("binding.too-many-ranks")),
    (f"h200; {TORCH}", "--dry-run -- srun -N2 --ntasks-per-node=8 python t.py", QUIET),
    ('h200; env = { RANK = "8", WORLD_SIZE = "8" }', "", fail("binding.counts-disagree")),
    ("h200", "--nnodes 2 --node-rank 2", fail("binding.counts-disagree")),
    (
        f'h200; {TORCH}; files."{SITE}/torch/version.py" = "__version__ = \'2.11.0+cpu\'\\ncuda = None"',
        f"{TORCHRUN} t.py",
        fail("nccl.torch-without-cuda"),
    ),
    (
        f'h200; {TORCH}; files."{SITE}/nvidia/nccl/lib/libnccl.so.2" = "version https://git-lfs"',
        ONE,
        fail("nccl.unloadable"),
    ),
    (
        'h200; library.stub.path = "/opt/cuda/stubs/libcuda.so.1"; library.stub.functions = { cuInit = 34 }; env.LD_LIBRARY_PATH = "/opt/cuda/stubs"',
        ONE,
        fail("nccl.wrong-libcuda"),
    ),
    ('h200; env.LD_LIBRARY_PATH = "/opt/cuda/stubs"', ONE, QUIET),
    (f"h200; {nccl('2.40.1')}", TWO, QUIET),
    ("h200; limits.nproc = 1000", TWO, warn("limits.processes")),
    ("h200; limits.nproc = 1000", ONE, QUIET),
    (f'gb200; {nccl("2.27.7")}; limits.stack = "unlimited"', TWO, warn("limits.stack")),
    (f'h200; {nccl("2.27.7")}; limits.stack = "unlimited"', TWO, QUIET),
    ('h200; limits.address_space = "64G"', ONE, warn("limits.address-space")),
    ('h200; files."/sys/fs/cgroup/memory.max" = "4294967296"', ONE + " --nproc-per-node 8", warn("limits.memory")),
    ('h200; files."/sys/fs/cgroup/memory.max" = "4294967296"', ONE + " --nproc-per-node 2", QUIET),
    ('h200; files."/sys/fs/cgroup/cpu.max" = "200000 100000"', ONE + " --nproc-per-node 8", warn("limits.cpus")),
    ('h200; files."/sys/fs/cgroup/cpu.max" = "800000 100000"', ONE + " --nproc-per-node 8", QUIET),
    ("h200; shm.read_only = true", TWO, fail("shm.too-small")),
    ("h200; gpus.multicast = false", ONE + " --communicators 192", QUIET),
    ('h200; gpus.multicast = false; env.NCCL_NVLS_ENABLE = "1"', ONE, fail("nvls.unsupported")),
    ('h200; env.NCCL_NVLS_ENABLE = "1"', ONE + " --communicators 192", fail("nvls.slots-exhausted")),
    (f"h200; {nccl('2.26.2')}", ONE + " --mesh 2x2x2:40", QUIET),
    (f"h200; {nccl('2.32.3')}", ONE + " --communicators 100", QUIET),
]
VARIABLES = [
    ('h200; env.NCCL_DISABLE_P2P = "1"', ONE, warn("env.misspelt")),
    ('h200; env.nccl_debug = "INFO"', ONE, warn("env.misspelt")),
    ('h200; env = { NCCL_FASTRAK_NUM_FLOWS = "2", NCCL_HOME = "/opt", NCCL_CFT_ENABLE = "1" }', ONE, QUIET),
    ('h200; env.NCCL_BUFFSIZE = "8M"', ONE, warn("env.misread-number")),
    ('h200; env = { NCCL_BUFFSIZE = "0x800000", NCCL_IB_DISABLE = "false", NCCL_IB_SL = "" }', TWO, QUIET),
    ('h200; env.NCCL_PROTO = "LL256"', ONE, fail("env.invalid-algorithm")),
    ('h200; env = { NCCL_PROTO = "^ll128", NCCL_ALGO = "ring\\u003ballreduce:tree" }', ONE, QUIET),
    ('h200; env.NCCL_GRAPH_FILE = "/absent.xml"', ONE, fail("env.file-unreadable")),
    (
        'h200; env.NCCL_TOPO_FILE = "/t.xml"; files."/t.xml" = \'<system><pci busid="0001:00:00.0" class="0x030200"/></system>\'',
        ONE,
        warn("env.file-does-not-fit"),
    ),
    ('h200; env.NCCL_TOPO_FILE = "/t.xml"; files."/t.xml" = \'<system><cpu numaid="0"/></system>\'', ONE, QUIET),
    ('h200; files."/etc/nccl.conf" = "NCCL_DEBUG_FILE=/tmp/log\\r\\n"', ONE, warn("env.conf-value-surprise")),
    (f'h200; {nccl("2.30.7")}; files."/etc/nccl.conf" = "NCCL_DEBUG_FILE=/tmp/log\\r\\n"', ONE, QUIET),
    ('h200; env.NCCL_P2P_DISABLE = "1"', ONE, warn("env.slow-switch")),
    ('pcie-2gpu; env.NCCL_P2P_DISABLE = "1"', ONE, QUIET),
]
KNOWN = [
    (f"h200; {nccl('2.20.3')}", ONE + " --mesh 4x2", warn("known.comm-split-fails")),
    (f"h200; {nccl('2.20.3')}", ONE, QUIET),
    (f'h200; {nccl("2.18.1", "12.1")}; env.NCCL_PROTO = "Simple"', TWO, QUIET),
    (f'h200; {nccl("2.26.2")}; env.CUDA_VISIBLE_DEVICES = "0,2,4,6"', ONE, QUIET),
    (f'h200; {nccl("2.25.1")}; gpus.compute_capability = "10.0"', ONE, QUIET),
    (f'pcie-2gpu; {nccl("2.26.2")}; gpus.compute_capability = "12.0"', ONE, QUIET),
    (
        f'h200; {nccl("2.31.2")}; env = {{ NCCL_ALGO = "ring,tree\\u003ballreduce:tree", NCCL_PROTO = "Simple" }}',
        ONE,
        QUIET,
    ),
    ('h200; files."/sys/devices/system/node/has_memory" = "0"', ONE, warn("known.numa-node-without-memory")),
    ('gb200; env.NCCL_CUMEM_ENABLE = "0"', TWO, warn("known.mnnvl-without-cumem")),
    ('h200; env.NCCL_CUMEM_ENABLE = "0"', TWO, QUIET),
    ('gb200; env.NCCL_P2P_PXN_LEVEL = "1"', TWO, warn("known.mnnvl-pxn-level")),
    (f"gb200; {nccl('2.26.2')}", "--nnodes 32", warn("known.mnnvl-all-to-all-hang")),
    (f"gb200; {nccl('2.26.2')}", "--nnodes 18", QUIET),
    (
        'aws-p5; files."/opt/amazon/efa_installed_packages" = "# EFA installer version: 1.26.1"',
        TWO,
        warn("known.efa-installer-too-old"),
    ),
    ('aws-p5; files."/opt/amazon/efa_installed_packages" = "# EFA installer version: 1.42.0"', TWO, QUIET),
    ('aws-p5; library.plugin.name = "aws-ofi-nccl 1.18.0"', TWO, warn("known.ofi-broadcast-hang")),
    ('aws-p5; library.plugin.name = "aws-ofi-nccl 1.20.0"', TWO, QUIET),
    (f'pcie-2gpu; {nccl("2.30.4")}; gpus.name = "NVIDIA GB10"', TWO, warn("known.spark-hang")),
    (
        'h200; env = { NCCL_RUNTIME_CONNECT = "0", WORLD_SIZE = "15", LOCAL_WORLD_SIZE = "8" }',
        "",
        warn("known.unequal-ranks-deadlock"),
    ),
    ('h200; env = { WORLD_SIZE = "15", LOCAL_WORLD_SIZE = "8" }', "", QUIET),
]


@pytest.mark.parametrize(("description", "arguments", "expected"), GPUS + FABRIC + NETWORK + JOB + VARIABLES + KNOWN)
def test_alarms(node, description, arguments, expected):
    base, *lines = description.split("; ")
    report = node("\n".join([f'base = "{base}"', *lines])).report(*arguments.split())
    assert alarms(report) == expected, [finding["message"] for finding in report["findings"]]


EXHAUSTED = "[ERROR] all the NVSwitch multicast resources/slot ids are used for partition id -1.\\n"
RESTARTED = "[INFO] Fabric Manager version 580.65.06 is running\\n"


@pytest.mark.parametrize(
    ("lines", "check", "found"),
    [
        (f'files."/var/log/fabricmanager.log" = "{EXHAUSTED}"', "topology.multicast-ran-out", True),
        (f'files."/var/log/fabricmanager.log" = "{EXHAUSTED}{RESTARTED}"', "topology.multicast-ran-out", False),
        ("gpus.persistence = false", "gpu.no-persistence", True),
        ("gpus.device_id = 0x1234", "gpu.unknown-model", True),
        ("hcas.count = 1", "topology.adapter-distant", True),
        ("hca.mlx5_1.counters.symbol_error = 9", "rdma.error-counters", True),
        ("hca.mlx5_1.counters.link_downed = 1", "rdma.error-counters", False),
        ('library.env.path = "{libdir}/libnccl-env.so"', "env.plugin-overrides", True),
        (nccl("2.40.1"), "nccl.release-not-examined", True),
    ],
)
def test_notes(node, lines, check, found):
    report = node(f'base = "h200"\n{lines}').report(*TWO.split())
    assert (alarms(report), status(report, check)) == ({}, "found" if found else "passed")
