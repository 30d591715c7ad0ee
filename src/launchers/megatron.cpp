#include "job/launcher.h"
#include "launchers/frameworks.h"

namespace preflight::launcher_megatron {

void inspect(Launch& launch, const PythonProgram& program) {
    const std::map<std::string, std::string> names = {{"tp", "tensor-model-parallel-size"},
                                                      {"pp", "pipeline-model-parallel-size"},
                                                      {"cp", "context-parallel-size"},
                                                      {"ep", "expert-model-parallel-size"}};
    // Other programs have a context-parallel size too.
    if (!any(names, [&](const auto& name) { return name.first != "cp" && program.options.has(name.second); })) return;
    std::map<std::string, int> sizes;
    for (const auto& [name, option] : names) {
        sizes[name] = program.options.count(option, 1).value_or(0);
        if (contains(launch.guessed_words, program.options.text(option))) launch.doubts.shape = true;
    }
    launch.reading.framework = "Megatron";
    note_parallelism(launch, "Megatron", sizes, false);
    if (launch.variable("NCCL_COLLNET_ENABLE") != nullptr) launch.unset("NCCL_COLLNET_ENABLE");
}

const LauncherEntry entry({.inspect = inspect});

} // namespace preflight::launcher_megatron
