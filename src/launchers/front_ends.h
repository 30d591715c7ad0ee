// For the commands of training packages, which start a launcher themselves.
#pragma once

#include "job/launcher.h"
#include "launchers/torchrun_grammar.h"

namespace preflight {

/// The package runs the module in one process.
inline void follow_module(Launch& launch, const std::string& module, const Strings& arguments) {
    launch.words = {module};
    append(launch.words, arguments);
    launch.next = 0;
    launch.program_is_python = true;
    follow_python(launch, true);
}

/// Goes on with the line that the package builds for `launcher`.
inline void hand_over(Launch& launch, const std::string& launcher, Strings options, const std::string& module,
                      const Strings& arguments) {
    append(options, {"-m", module});
    append(options, arguments);
    launch.words = std::move(options);
    launch.next = 0;
    LauncherEntry::named(launcher)->read(launch);
}

inline constexpr std::string_view accelerate_shape_options =
    "config-file num-processes num-machines machine-rank main-process-ip main-process-port rdzv-backend gpu-ids "
    "multi-gpu cpu use-fsdp use-deepspeed deepspeed-multinode-launcher";

/// Those of a package's options that it leaves to its launcher.
inline Strings options_named(Launch& launch, const LauncherOptions& given, std::string_view names) {
    Strings options;
    for (const std::string& name : words(names)) {
        if (!given.has(name)) continue;
        options.push_back(sformat("--{}={}", name, given.text(name)));
        if (contains(launch.guessed_words, given.text(name))) launch.doubts.shape = true;
    }
    return options;
}

/// Each of these variables that is set becomes torchrun's option of the same name.
inline Strings torchrun_options_from_variables(Launch& launch) {
    Strings options;
    for (const std::string& name : words("NNODES NPROC_PER_NODE NODE_RANK MASTER_ADDR MASTER_PORT")) {
        const std::string* value = launch.variable(name);
        if (value == nullptr) continue;
        options.push_back(sformat("--{}={}", lower(name), *value));
        if (launch.variables.get(name).doubtful) launch.guessed_words.push_back(options.back());
    }
    // A file that was not read may have set it.
    if (launch.variable("NNODES") == nullptr && launch.doubts.limits) launch.doubts.shape = true;
    return options;
}

/// A package's file of options, with its variables in one table.
struct PackageConfig {
    Strings options;
    Config variables;
};

inline PackageConfig read_package_config(Launch& launch, const std::string& path, const std::string& table) {
    PackageConfig read;
    for (const auto& [key, value] : launch.read_config(path, base_name(launch.program)).value_or(Config())) {
        if (key.starts_with(table + "."))
            read.variables[key.substr(table.size() + 1)] = value;
        else
            read.options.push_back(sformat("--{}={}", key, value.text));
    }
    return read;
}

} // namespace preflight
