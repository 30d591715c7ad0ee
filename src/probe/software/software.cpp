#include "base/lists.h"
#include "job/launcher_traits.h"
#include "job/shape.h"
#include "os/files.h"
#include "probe/probes.h"
#include "probe/software/job_process.h"
#include "probe/software/nccl_strings.h"
#include "probe/software/program.h"

namespace preflight {
namespace {

struct LoaderVariables {
    std::string ld_preload;
    std::string ld_library_path;

    bool operator==(const LoaderVariables&) const = default;
};

/// Every name under which some release would look for a plugin. The plan knows which of them count.
Strings plugin_names(const Environment& environment) {
    Strings names = {"libnccl-net.so", "libnccl-env.so"};
    for (const auto& [variable, kind] : {std::pair{"NCCL_NET_PLUGIN", "net"}, std::pair{"NCCL_ENV_PLUGIN", "env"}})
        for (const std::string& value : possible_values(variable, environment)) {
            Strings entries = words(value, ",");
            entries.push_back(value);
            for (const std::string& entry : entries) {
                if (!entry.empty()) add_once(names, entry);
                add_once(names, sformat("libnccl-{}-{}.so", kind, entry));
            }
        }
    return names;
}

Resolution resolve(JobProcess& process, const LoaderVariables& variables, const Strings& plugins, Strings extensions) {
    Resolution resolution{variables.ld_preload, variables.ld_library_path, process.describe_nccl()};
    resolution.cuda_driver = process.path_for_nccl("libcuda.so.1");
    for (const std::string& name : plugins)
        if (const auto plugin = process.open_plugin(name)) resolution.plugins[name] = *plugin;
    for (const auto& [name, plugin] : resolution.plugins) extensions.push_back(name); // one may hold a tuner too
    resolution.injected = process.injected(extensions);
    return resolution;
}

std::vector<NcclCopy> read_copies(const Strings& paths) {
    std::vector<NcclCopy> copies;
    Strings seen;
    for (const std::string& path : paths) {
        if (contains(seen, real_path(path))) continue;
        seen.push_back(real_path(path));
        const auto build = attempt([&] { return find_nccl_build(ElfFile::open(path)->section(".rodata")); });
        if (const auto found = build.value_or(std::nullopt)) copies.push_back({tidy_path(path), found->release});
    }
    return copies;
}

/// Moving such a folder on the library path changes nothing but NCCL.
bool holds_only_nccl(const std::string& folder) {
    return all(list_directory(folder),
               [](const std::string& name) { return name.starts_with("libnccl") || !has_text(name, ".so"); });
}

std::string without_folder(const std::string& library_path, const std::string& folder) {
    const std::string unwanted = real_path(folder);
    return join(filtered(words(library_path, ":"), [&](const auto& entry) { return real_path(entry) != unwanted; }),
                ":");
}

/// The settings that advice may want to try.
std::vector<LoaderVariables> alternatives(const Resolution& own, const std::vector<NcclCopy>& copies) {
    const LoaderVariables now{own.ld_preload, own.ld_library_path};
    std::vector<LoaderVariables> settings = {now};
    if (own.nccl && own.nccl->route == Route::preload) {
        const auto other = [&](const std::string& entry) { return base_name(entry) != base_name(own.nccl->path); };
        add_once(settings, {join(filtered(words(now.ld_preload, " :"), other), ":"), now.ld_library_path});
    }
    if (own.nccl && own.nccl->route == Route::library_path && holds_only_nccl(parent_path(own.nccl->path)))
        add_once(settings, {now.ld_preload, without_folder(now.ld_library_path, parent_path(own.nccl->path))});
    if (!own.nccl || !contains(std::vector{Route::preload, Route::rpath, Route::linked_in}, own.nccl->route))
        for (const NcclCopy& copy : copies) {
            const std::string folder = parent_path(copy.path);
            if ((own.nccl && copy.path == own.nccl->path) || !holds_only_nccl(folder)) continue;
            add_once(settings, {now.ld_preload, join(words(sformat("{}:{}", folder, now.ld_library_path), ":"), ":")});
        }
    if (const std::string folder = parent_path(own.cuda_driver);
        has_text(folder, "stubs") || has_text(folder, "compat"))
        add_once(settings, {now.ld_preload, without_folder(now.ld_library_path, folder)});
    settings.erase(settings.begin());
    return settings;
}

} // namespace

Software probe_software(const ProbeRequest& request) {
    const Environment& environment = request.environment;
    Software software{.program = find_program(request)};
    Program& program = software.program;
    PythonPackages packages = program.python ? read_python_packages(program.path, environment) : PythonPackages{};
    if (!framework_of(request.job).uses_torch) packages.torch.reset(); // often there only to load data
    program.torch = packages.torch;
    program.nccl_wheels = packages.nccl_wheels;
    program.jaxlib = packages.jaxlib;

    const Strings plugins = plugin_names(environment);
    const Strings extensions = extension_names(environment);
    const LoaderVariables own{variable_text(environment, "LD_PRELOAD"), variable_text(environment, "LD_LIBRARY_PATH")};
    JobProcess process(program, packages, own.ld_preload, own.ld_library_path, request.job.mapped_nccl);
    program.needs_nccl = process.needs_nccl();
    software.resolutions.push_back(resolve(process, own, plugins, extensions));
    Strings copies = process.reachable_copies();
    append(copies, wheel_libraries(packages));
    software.copies = read_copies(copies);
    for (const LoaderVariables& other : alternatives(software.resolutions.front(), software.copies)) {
        JobProcess other_process(program, packages, other.ld_preload, other.ld_library_path, request.job.mapped_nccl);
        software.resolutions.push_back(resolve(other_process, other, plugins, extensions));
    }
    return software;
}

} // namespace preflight
