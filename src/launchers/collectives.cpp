// The collectives that a Python program is sure to run, beside all-reduce.
#include "job/launcher.h"

namespace preflight::launcher_collectives {

void inspect(Launch& launch, const PythonProgram& program) {
    const auto calls_any = [&](std::string_view names) {
        return any(words(names), [&](const std::string& name) { return has_text(program.source, name + "("); });
    };
    Strings collectives;
    // Each of these sends rank 0's parameters to the others, after it has gathered their shapes.
    const bool replicates = calls_any("DistributedDataParallel DDP");
    if (replicates || calls_any("deepspeed.initialize dist.broadcast distributed.broadcast broadcast_object_list"))
        collectives.emplace_back("Broadcast");
    // A trainer either replicates its model or shards it.
    const bool is_trainer = is_one_of(split(program.module, ".").front(),
                                      {"axolotl", "llamafactory", "openrlhf", "swift", "torchtune", "trl", "verl"}) ||
                            program.options.has("deepspeed") || program.options.has("fsdp");
    if (replicates || is_trainer ||
        calls_any("FullyShardedDataParallel FSDP fully_shard Trainer accelerator.prepare dist.all_gather "
                  "all_gather_into_tensor all_gather_object"))
        collectives.emplace_back("AllGather");
    launch.reading.collectives = collectives;
}

const LauncherEntry entry({.inspect = inspect});

} // namespace preflight::launcher_collectives
