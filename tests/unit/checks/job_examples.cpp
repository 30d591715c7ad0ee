#include "unit/checks/scene.h"
#include "workloads/launches.h"
#include "workloads/manifests.h"

namespace preflight {

const Examples job_examples = {
    {"job.not-understood", Severity::warn,
     [](Scene& s, bool fault) { s.launch(fault ? "sudo torchrun t.py" : "nice torchrun t.py"); }},
    {"job.not-understood", Severity::warn,
     [](Scene& s, bool fault) { s.launch(fault ? "helm install x ./chart" : "python t.py"); }},
    {"gpu.not-judged", Severity::warn,
     [](Scene& s, bool fault) {
         s.facts.devices->amd_gpus = true;
         if (fault) s.facts.devices->gpus.clear();
     }},
    {"socket.no-store-host", Severity::fail,
     [](Scene& s, bool fault) {
         s.add_interface({.name = "eth9", .running = true}, "10.9.0.2");
         s.launch(sformat("torchrun --nnodes 2 --rdzv-backend c10d --rdzv-endpoint 10.9.0.2 {} t.py",
                          fault ? "" : "--rdzv-conf is_host=1"));
     }},
    {"socket.port-taken", Severity::warn,
     [](Scene& s, bool fault) {
         s.network().listening_ports = std::vector{29400};
         s.launch(sformat("torchrun --rdzv-backend c10d --rdzv-endpoint localhost:{} t.py", fault ? 29400 : 0));
     }},
    {"job.lines-not-run", Severity::info,
     [](Scene& s, bool fault) {
         s.launch("bash t.sh", {{"/job/t.sh", sformat("module {}\ntorchrun t.py", fault ? "load nccl" : "list")}});
     }},
    {"job.roles-differ", Severity::fail,
     [](Scene& s, bool fault) {
         const std::string text = sformat(R"(
             apiVersion: batch/v1
             kind: Job
             spec:
               completionMode: Indexed
               parallelism: 2
               template: {{spec: {{containers: [{{command: [sh, -c, "NCCL_NVLS_ENABLE={} torchrun --nnodes 2
                 --rdzv-backend c10d --rdzv-endpoint meet.example.com t.py"]}}]}}}})",
                                          fault ? "$JOB_COMPLETION_INDEX" : "0");
         s.facts.job = launches_of(read_manifests({{"/job/t.yaml", text}}).jobs.at(0), {}).at(0).job;
     }},
    {"job.bad-file", Severity::fail,
     [](Scene& s, bool fault) {
         s.launch("deepspeed -H h t.py", {{"/job/h", fault ? "a slots 8\n" : "a slots=8\r\n"}});
     }},
    {"job.bad-line", Severity::fail,
     [](Scene& s, bool fault) {
         s.launch(fault ? "deepspeed --include b:0 t.py" : "deepspeed --include localhost:0 t.py");
     }},
    {"socket.behind-bridge", Severity::warn,
     [](Scene& s, bool fault) {
         s.launch(
             sformat("docker run --gpus all --privileged --ipc host {} image torchrun --nnodes 2 --master-addr a t.py",
                     fault ? "--rm" : "--network host"));
     }},
    {"job.login-node", Severity::warn,
     [](Scene& s, bool fault) {
         s.launch("srun -N2 python t.py");
         if (!fault) return;
         s.facts.devices->gpus.clear();
         s.facts.nvml->gpus.clear();
         s.facts.cuda->devices.clear();
     }},
    {"job.slurm-request", Severity::fail,
     [](Scene& s, bool fault) {
         s.facts.environment = {{"SLURM_JOB_ID", "1"}, {"SLURM_NNODES", "2"}};
         s.launch(sformat("srun -N{} python t.py", fault ? 3 : 2));
     }},
    {"job.script-stops", Severity::fail,
     [](Scene& s, bool fault) {
         s.launch("bash t.sh", {{"/job/t.sh", sformat("set -u\necho ${{X{}}}\ntorchrun t.py", fault ? "" : ":-")}});
     }},
    {"job.not-exported", Severity::warn,
     [](Scene& s, bool fault) {
         s.launch("bash t.sh", {{"/job/t.sh", sformat("{} NCCL_DEBUG=WARN\ntorchrun t.py", fault ? "" : "export")}});
     }},
    {"job.tasks-share-gpus", Severity::fail,
     [](Scene& s, bool fault) {
         s.launch(sformat("srun -N1 -n{} torchrun --nproc-per-node 2 t.py", fault ? 2 : 1),
                  {{"/job/t.py", "init_process_group('nccl')"}});
     }},
    {"job.srun-forgotten", Severity::fail,
     [](Scene& s, bool fault) {
         s.facts.environment = {{"SLURM_JOB_ID", "1"}, {"SLURM_NODEID", "0"}, {"SLURM_NNODES", "2"}};
         s.launch(sformat("{} torchrun --nnodes 2 --rdzv-backend c10d t.py", fault ? "" : "srun"));
     }},
    {"job.same-node-rank", Severity::fail,
     [](Scene& s, bool fault) {
         s.launch(
             sformat("srun -N2 torchrun --nnodes 2 --node-rank 0 --rdzv-backend {} t.py", fault ? "static" : "c10d"));
     }},
    {"job.same-node-rank", Severity::warn,
     [](Scene& s, bool fault) {
         s.add_interface({.name = "eth9", .running = true}, "10.9.0.2");
         s.launch(sformat("torchrun --nnodes 2 --node-rank 0 --master-addr 10.9.0.{} t.py", fault ? 1 : 2));
     }},
    {"job.variable-left-behind", Severity::warn,
     [](Scene& s, bool fault) {
         s.set("NCCL_ALGO", "Ring");
         s.launch(sformat("mpirun -H a:8,b:8 -x {} python t.py", fault ? "NCCL_DEBUG" : "NCCL_ALGO"));
     }},
    {"binding.uneven-counts", Severity::warn,
     [](Scene& s, bool fault) {
         s.launch(sformat("accelerate launch --num_machines 3 --machine_rank 0 --main_process_ip 10.0.0.9 "
                          "--num_processes {} t.py",
                          fault ? 8 : 9));
     }},
    {"binding.sizes-do-not-fit", Severity::fail,
     [](Scene& s, bool fault) {
         s.launch(sformat("torchrun --nproc-per-node 8 t.py --tensor-model-parallel-size {}", fault ? 3 : 4));
     }},
    {"binding.idle-gpus", Severity::warn,
     [](Scene& s, bool fault) {
         s.launch(sformat("srun -N2 --ntasks-per-node {} python t.py", fault ? 1 : 8),
                  {{"/job/t.py", "import jax\njax.distributed.initialize()\n"}});
     }},
    {"nvls.mesh-for-each-layer", Severity::warn,
     [](Scene& s, bool fault) {
         s.launch("torchrun --nproc-per-node 8 t.py",
                  {{"/job/t.py", sformat("fully_shard(layer, reshard_after_forward={})\n", fault ? 4 : 8)}});
     }},
    {"socket.behind-bridge", Severity::warn,
     [](Scene& s, bool fault) {
         s.facts.system->platform.container = Container::other;
         s.add_interface({.name = "veth9", .running = true, .default_route = true}, "172.17.0.2");
         s.set("NCCL_SOCKET_IFNAME", "veth9");
         s.set("MASTER_ADDR", fault ? "192.168.0.10" : "172.17.0.3");
     }},
};

} // namespace preflight
