#include "unit/checks/scene.h"

namespace preflight {

const Examples live_examples = {
    {"live.nccl-all-reduce", Severity::fail,
     [](Scene& s, bool fault) { s.trials().all_reduce = AllReduceTrial{.gpus = 8, .wrong_values = fault ? 1U : 0U}; }},
    {"live.nccl-bandwidth", Severity::warn,
     [](Scene& s, bool fault) {
         s.profile.busbw_floor = 350;
         s.trials().all_reduce = AllReduceTrial{.gpus = 8, .bytes = fault ? 199'000U : 200'000U, .nanoseconds = 1000};
     }},
    {"live.nccl-differs-from-plan", Severity::warn,
     [](Scene& s, bool fault) {
         const NcclChoices planned = planned_choices(make_plan(s.facts));
         NcclChoices chosen = planned;
         chosen.gpudirect.reset(); // no connection left the node
         if (fault) chosen.adapters.pop_back();
         s.trials().all_reduce = AllReduceTrial{.gpus = 8, .planned = planned, .chosen = chosen};
     }},
    {"live.nvls-bind", Severity::fail,
     [](Scene& s, bool fault) {
         s.release({2, 29, 7});
         s.trials().multicast =
             MulticastTrial{.bound = fault ? 0 : 1, .error = VendorError{"cuMulticastBindMem", 401, "an error"}};
     }},
    {"live.nvls-slots", Severity::warn,
     [](Scene& s, bool fault) {
         s.facts.job.communicators = 10;
         s.trials().multicast =
             MulticastTrial{.bound = fault ? 19 : 20, .error = VendorError{"cuMulticastBindMem", 2, "an error"}};
     }},
    {"live.peer-copy", Severity::fail,
     [](Scene& s, bool fault) {
         s.facts.job.nproc_per_node = 2;
         s.trials().copies = CopyTrial{.bytes = 1024, .copies = {{.from = 1, .to = 0, .wrong_bytes = fault ? 1U : 0U}}};
     }},
    {"live.rdma-write", Severity::fail,
     [](Scene& s, bool fault) { s.trials().rdma = RdmaTrial{.ports = {{.port = "mlx5_1:1", .wrote = !fault}}}; }},
};

} // namespace preflight
