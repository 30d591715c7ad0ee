#include "probe/cgroup.h"

#include "base/lists.h"
#include "probe/files.h"

namespace preflight {
namespace {

/// This process's folders for a controller, and all above them. In a container only the top one may exist.
Strings cgroup_folders(const std::string& controller) {
    const std::string root = "/sys/fs/cgroup";
    Strings folders = {root, root + "/" + controller};
    for (const std::string& line : words(read_attribute("/proc/self/cgroup"), "\n")) {
        const Strings fields = split(line, ":");
        if (fields.size() < 3 || (!fields[1].empty() && !contains(split(fields[1], ","), controller))) continue;
        for (std::string path = fields[2]; path.size() > 1; path = parent_path(path))
            folders.push_back((fields[1].empty() ? folders[0] : folders[1]) + path);
    }
    return folders;
}

std::uint64_t tightest(const std::string& controller, std::optional<std::int64_t> (*cap_in)(const std::string&)) {
    constexpr std::int64_t no_cap = std::int64_t{1} << 62; // the older layout writes a huge number for none
    std::uint64_t least = unlimited;
    for (const std::string& folder : cgroup_folders(controller))
        if (const auto cap = cap_in(folder); cap && *cap > 0 && *cap < no_cap)
            least = std::min(least, static_cast<std::uint64_t>(*cap));
    return least;
}

} // namespace

std::uint64_t cgroup_processes() {
    return tightest("pids", [](const std::string& folder) { return read_number(folder + "/pids.max"); });
}

std::uint64_t cgroup_memory() {
    return tightest("memory", [](const std::string& folder) {
        const auto cap = read_number(folder + "/memory.max");
        return cap ? cap : read_number(folder + "/memory.limit_in_bytes");
    });
}

std::uint64_t cgroup_millicores() {
    return tightest("cpu", [](const std::string& folder) -> std::optional<std::int64_t> {
        Strings parts = words(read_attribute(folder + "/cpu.max"));
        if (parts.size() != 2)
            parts = {read_attribute(folder + "/cpu.cfs_quota_us"), read_attribute(folder + "/cpu.cfs_period_us")};
        const auto quota = parse_integer(parts[0]);
        const auto period = parse_integer(parts[1]);
        if (!quota || !period || *period <= 0 || *quota <= 0 || *quota > INT64_MAX / 1000) return std::nullopt;
        return *quota * 1000 / *period;
    });
}

} // namespace preflight
