#include "probe/resource_limits.h"

#include <sys/resource.h>

namespace preflight {
namespace {

static_assert(RLIM_INFINITY == unlimited);

std::map<std::string, int> resource_numbers() {
    return {{"as", RLIMIT_AS},
            {"memlock", RLIMIT_MEMLOCK},
            {"nofile", RLIMIT_NOFILE},
            {"nproc", RLIMIT_NPROC},
            {"stack", RLIMIT_STACK}};
}

} // namespace

std::map<std::string, Limit> read_resource_limits() {
    std::map<std::string, Limit> limits;
    for (const auto& [name, resource] : resource_numbers())
        if (rlimit limit{}; getrlimit(resource, &limit) == 0) limits[name] = {limit.rlim_cur, limit.rlim_max};
    return limits;
}

bool set_soft_limit(const std::string& name, std::uint64_t value) {
    const int resource = resource_numbers().at(name);
    rlimit limit{};
    if (getrlimit(resource, &limit) != 0) return false;
    limit.rlim_cur = value;
    return setrlimit(resource, &limit) == 0;
}

} // namespace preflight
