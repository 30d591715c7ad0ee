"""The report is a no-go exactly where NVIDIA's library stops on an error of NVML."""

from support import assert_agreement
from support.nvidia import real_nccl

FAULTS = [
    "lost = true",
    "calls.nvmlDeviceGetHandleByIndex = 4",
    "calls.nvmlDeviceGetCudaComputeCapability = 999",
    "calls.nvmlDeviceGetP2PStatus = 3",
    "calls.nvmlDeviceGetHandleByPciBusId = 999",
    "calls.nvmlDeviceGetIndex = 999",
]
# The faulty GPU is 7: hidden, visible with no rank, and used.
VISIBLE = ["0,1", "0,1,7", "0,7"]


def test_which_errors_nccl_survives(node, release):
    results = []
    for fault in FAULTS:
        for visible in VISIBLE:
            lines = f'gpu.7.{fault}\nenv.CUDA_VISIBLE_DEVICES = "{visible}"'
            h200 = node(f'base = "h200"\nnccl.system.real = "{real_nccl(release)}"\n{lines}')
            ours = h200.report("--nnodes", "1", "--nproc-per-node", "2", "--only", "gpu,binding.too-many-ranks")["go"]
            results.append((ours, h200.run("real-nccl", "--ranks", "2").returncode == 0, lines))
    assert_agreement(results)
