#include "job/launcher.h"
#include "launchers/frameworks.h"
#include "launchers/trainer_keys.h"

namespace preflight::launcher_megatron {

void inspect(Launch& launch, const PythonProgram& program) {
    std::map<std::string, int> sizes;
    bool is_guessed = false;
    for (const std::string& entry : words(megatron_size_keys)) {
        const Strings parts = split(entry, "=");
        if (!program.options.has(parts.back())) continue;
        sizes[parts.front()] = program.options.count(parts.back()).value_or(0);
        is_guessed = is_guessed || contains(launch.guessed_words, program.options.text(parts.back()));
    }
    // Other programs have a context-parallel size too.
    if (!sizes.contains("tp") && !sizes.contains("pp") && !sizes.contains("ep")) return;
    if (is_guessed) launch.doubts.shape = true;
    launch.reading.framework = megatron_name;
    if (launch.variable("NCCL_COLLNET_ENABLE") != nullptr) launch.unset("NCCL_COLLNET_ENABLE");
    if (program.options.count("encoder-pipeline-model-parallel-size", 0) != 0) return; // it takes ranks of its own
    // ms-swift has a default of its own for that.
    if (!program.module.starts_with("swift.") && !has_computed_option(program.arguments))
        give_experts_the_tensor_size(sizes);
    for (const char* name : {"tp", "pp", "cp", "ep"}) sizes.try_emplace(name, 1);
    note_parallelism(launch, megatron_name, sizes, false);
}

const LauncherEntry entry({.inspect = inspect});

} // namespace preflight::launcher_megatron
