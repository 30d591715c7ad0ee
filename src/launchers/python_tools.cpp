// Tools that run a Python program in their own process.
#include "job/launcher.h"

namespace preflight::launcher_python_tools {

constexpr Grammar coverage{.switches = "a append branch p parallel-mode L pylib timid module", .aliases = "m=module"};
constexpr Grammar profiler{.switches = "module", .aliases = "m=module"};

template <const Grammar& grammar>
void run_program(Launch& launch) {
    const bool is_module = read_launcher_options(launch, grammar).has("module");
    launch.program_is_python = true;
    follow_python(launch, is_module);
}

void read_coverage(Launch& launch) {
    if (launch.take() != "run") return launch.weigh(Weight::tool);
    run_program<coverage>(launch);
}

const LauncherEntry coverage_entry({.names = "coverage", .read = read_coverage});
const LauncherEntry profiler_entry({.names = "cProfile", .read = run_program<profiler>});

} // namespace preflight::launcher_python_tools
