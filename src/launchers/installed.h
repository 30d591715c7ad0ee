// The Python packages of the environment that the line runs in.
#pragma once

#include "base/version.h"
#include "job/launcher.h"

namespace preflight {

struct Installed {
    Version release;
    std::string folder; ///< site-packages
};

/// Nothing where that cannot be known: on a snapshot, in a container, or after a line that may have changed it.
inline std::optional<Installed> installed(const Launch& launch, const std::string& package) {
    const std::string program = launch.find_executable(launch.program);
    if (program.empty() || launch.surroundings->is_stored_node || !is_known(launch.text_of("PATH")))
        return std::nullopt;
    const auto names_in = [&](const std::string& path) { return launch.surroundings->list(path).value_or(Strings()); };
    const std::string libraries = parent_path(parent_path(program)) + "/lib";
    for (const std::string& python : filtered(names_in(libraries), is_python_name)) {
        for (const char* packages : {"site-packages", "dist-packages"}) {
            const std::string folder = sformat("{}/{}/{}", libraries, python, packages);
            for (const std::string& name : names_in(folder)) {
                if (!name.starts_with(package + "-") || !name.ends_with(".dist-info")) continue;
                // A build from a shallow clone calls itself 0.0 or 0.1.devN.
                const auto release = Version::parse_prefix(name.substr(package.size() + 1));
                if (release >= Version{0, 2}) return Installed{*release, folder};
            }
        }
    }
    return std::nullopt;
}

/// Whether the package is of this release or a later one.
inline Truth is_at_least(const Launch& launch, const std::string& package, const Version& release) {
    const std::optional<Installed> found = installed(launch, package);
    return found ? Truth(found->release >= release) : std::nullopt;
}

} // namespace preflight
