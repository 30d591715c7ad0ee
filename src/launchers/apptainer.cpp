// Apptainer and Singularity. They keep the host's network, limits, /dev and variables unless they are told not to.
#include "launchers/runtimes.h"

namespace preflight::launcher_apptainer {

constexpr Grammar engine_grammar{.valued = "c config"};
constexpr Grammar grammar{.valued = "bind H W S o home workdir scratch overlay env env-file pwd cwd mount network "
                                    "network-args hostname dns no-mount security app fusemount cpus memory add-caps "
                                    "drop-caps apply-cgroups pem-path authfile device cpuset-cpus netns-path",
                          .aliases = "B=bind c=contain C=containall compat=containall e=cleanenv n=net",
                          .joins_letters = true};

Strings binds_of(const Launch& launch, const LauncherOptions& options, bool is_contained) {
    Strings lists = options.every("bind");
    for (const std::string& name : words("APPTAINER_BIND APPTAINER_BINDPATH SINGULARITY_BIND SINGULARITY_BINDPATH"))
        lists.push_back(launch.text_of(name));
    Strings binds = words(join(lists, ","), ",");
    if (is_contained) return binds;
    append(binds, {launch.folder, "/tmp"});
    if (!options.has("no-home")) binds.push_back(launch.text_of("HOME"));
    return binds;
}

Given gpus_given(const Launch& launch, const ContainerLine& line) {
    const LauncherOptions& options = line.options;
    if (options.has("nv") || options.has("nvccli")) return Given::yes;
    const bool may_be_given = line.has_unread || options.has("rocm") || options.has("device") ||
                              launch.program.ends_with("_wrapper") || line.image.starts_with("instance://") ||
                              launch.variable("APPTAINER_NV") != nullptr ||
                              launch.variable("SINGULARITY_NV") != nullptr;
    return may_be_given ? Given::unknown : Given::no;
}

void pass_variables(Launch& launch, const Process& caller, const LauncherOptions& options) {
    for (const std::string_view prefix : {"SINGULARITYENV_", "APPTAINERENV_"})
        for (const std::string& name : caller.variables.names())
            if (name.starts_with(prefix) && caller.variable(name) != nullptr)
                launch.set(name.substr(prefix.size()), caller.text_of(name), caller.variables.get(name).place);
    for (const std::string& path : options.every("env-file")) pass_variables_in_file(launch, caller, path, true);
    for (const std::string& list : options.every("env")) {
        // Commas part the items only where there are several equals signs.
        const Strings items = std::ranges::count(list, '=') > 1 ? words(list, ",") : Strings{list};
        const auto is_plain = [](const std::string& item) { return item.find('=') != std::string::npos; };
        for (const std::string& item : all(items, is_plain) ? items : Strings{unknown_part})
            pass_variable(launch, caller, item);
    }
}

/// A site's wrapper takes the image from a variable, unless the line names one.
ContainerLine read_wrapper_line(Launch& launch) {
    ContainerLine line{.options = read_launcher_options(launch, grammar)};
    if (is_wholly_unknown(launch.peek()) || launch.peek().ends_with(".sif")) line.image = launch.take();
    return line;
}

void read(Launch& launch) {
    read_launcher_options(launch, engine_grammar);
    const std::string verb = launch.take();
    if (!is_one_of(verb, {"exec", "run", "shell"})) return launch.weigh(Weight::tool);
    const ContainerLine line =
        launch.program.ends_with("_wrapper") ? read_wrapper_line(launch) : read_container_line(launch, grammar);
    const LauncherOptions& options = line.options;
    const bool is_contained = options.has("contain") || options.has("containall");
    const Strings binds = binds_of(launch, options, is_contained);

    ContainerSpec spec{.runtime = Runtime::apptainer, .gpus = {.given = gpus_given(launch, line)}};
    if (options.has("net")) spec.network = NetworkKind::other;
    if (is_contained) spec.adapters = spec.shm.given = Given::unknown; // it gets a new /dev

    const Process caller = launch;
    const std::vector<Mount> mounts = mounts_in(launch, binds);
    if (options.has("cleanenv") || options.has("containall")) launch.clear_variables();
    enter_container(launch, spec, mounts);
    launch.folder = options.text("pwd", options.text("cwd", is_contained ? unknown_part : launch.folder));
    pass_variables(launch, caller, options);
    if (line.has_unread) launch.pass_over("computed options of the container", Reach::software);
    if (verb == "shell") launch.words.emplace_back("bash");
    follow_in_container(launch);
}

const LauncherEntry entry({.names = "apptainer singularity singularity_wrapper apptainer_wrapper", .read = read});

} // namespace preflight::launcher_apptainer
