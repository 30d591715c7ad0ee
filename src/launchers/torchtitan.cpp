#include "job/launcher.h"
#include "launchers/frameworks.h"

namespace preflight::launcher_torchtitan {

/// The file's degrees, and after them the line's.
LauncherOptions degrees_of(Launch& launch, const PythonProgram& program) {
    Strings arguments;
    if (const std::string* path = program.options.find("job.config-file"))
        for (const auto& [key, value] : launch.read_config(*path, "torchtitan").value_or(Config()))
            arguments.push_back(sformat("--{}={}", key, value.text));
    append(arguments, program.arguments);
    return options_among(arguments);
}

void inspect(Launch& launch, const PythonProgram& program) {
    if (!program.module.starts_with("torchtitan.") && !has_text(program.path, "torchtitan/train.py") &&
        !program.options.has("job.config-file"))
        return;
    launch.reading.framework = "torchtitan";
    set_by_framework(launch, "TORCH_NCCL_ASYNC_ERROR_HANDLING", "3");
    const LauncherOptions options = degrees_of(launch, program);
    const auto degree = [&](const char* name, int usual) {
        return options.count(sformat("parallelism.{}-degree", name), usual).value_or(0);
    };
    // From 0.4 the degrees are in a Python function, and the line has at most a part of them.
    const bool has_all = !program.options.has("config") && !program.options.has("module");
    if (!has_all) launch.pass_over("torchtitan's configuration, which is Python");
    const int shards = degree("data-parallel-shard", 0); // or -1, for the rest
    const int replicas = degree("data-parallel-replicate", 1);
    const std::map<std::string, int> sizes = {{"tp", degree("tensor-parallel", 1)},
                                              {"pp", degree("pipeline-parallel", 1)},
                                              {"cp", degree("context-parallel", 1)},
                                              {"ep", degree("expert-parallel", 1)},
                                              {"dp", product_of({replicas, std::max(shards, 1)}).value_or(0)}};
    if (!launch.guessed_words.empty()) launch.doubts.shape = true;
    note_parallelism(launch, "torchtitan", sizes,
                     has_all && shards > 0 && all(sizes, [](const auto& size) { return size.second > 0; }));
}

const LauncherEntry entry({.inspect = inspect});

} // namespace preflight::launcher_torchtitan
