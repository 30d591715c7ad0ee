#include "unit/checks/scene.h"

namespace preflight {

const Examples binding_examples = {
    {"binding.bad-device-list", Severity::fail,
     [](Scene& s, bool fault) { s.set("CUDA_VISIBLE_DEVICES", fault ? "0,1,1" : "1,0,2"); }},
    {"binding.counts-disagree", Severity::fail, [](Scene& s, bool fault) { s.facts.job.node_rank = fault ? 2 : 1; }},
    {"binding.counts-disagree", Severity::warn,
     [](Scene& s, bool fault) {
         s.facts.job = {.launch = {{Launcher::torchrun, {{"nnodes", fault ? "4" : "2:4"}}}}};
         s.set("SLURM_JOB_NUM_NODES", "2");
     }},
    {"binding.gpus-not-granted", Severity::warn,
     [](Scene& s, bool fault) { s.launch(sformat("apptainer exec {} i.sif torchrun t.py", fault ? "-e" : "--nv")); }},
    {"binding.gpus-not-granted", Severity::fail,
     [](Scene& s, bool fault) { s.launch(sformat("docker run --ipc host --gpus {} i torchrun t.py", fault ? 9 : 8)); }},
    {"binding.local-rank", Severity::fail, [](Scene& s, bool fault) { s.set("LOCAL_RANK", fault ? "8" : "7"); }},
    {"binding.no-gpu", Severity::fail, [](Scene& s, bool fault) { s.set("CUDA_VISIBLE_DEVICES", fault ? "" : "7"); }},
    {"binding.too-many-ranks", Severity::fail,
     [](Scene& s, bool fault) { s.facts.job.nproc_per_node = fault ? 9 : 8; }},
};

} // namespace preflight
