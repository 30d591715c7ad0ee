#include "job/launcher_traits.h"

#include "base/lists.h"

namespace preflight {
namespace {

template <class Traits>
std::vector<Traits>& registered() {
    static std::vector<Traits> entries;
    return entries;
}

} // namespace

TraitsEntry::TraitsEntry(const LauncherTraits& traits) {
    auto& entries = registered<LauncherTraits>();
    entries.insert(traits.is_scheduler ? entries.end() : entries.begin(), traits);
}

TraitsEntry::TraitsEntry(const FrameworkTraits& traits) { registered<FrameworkTraits>().push_back(traits); }

const std::vector<LauncherTraits>& all_launcher_traits() { return registered<LauncherTraits>(); }

const LauncherTraits& traits_of(const LaunchStage& stage) {
    static const LauncherTraits plain;
    const LauncherTraits* found =
        first(all_launcher_traits(), [&](const LauncherTraits& traits) { return traits.launcher == stage.launcher; });
    return found != nullptr ? *found : plain;
}

const FrameworkTraits& framework_of(const Job& job) {
    static const FrameworkTraits plain;
    const FrameworkTraits* found = first(registered<FrameworkTraits>(), [&](const FrameworkTraits& traits) {
        return traits.name == reading_of(job).framework;
    });
    return found != nullptr ? *found : plain;
}

std::string launcher_name(const LaunchStage& stage, const Job& job) {
    const std::string_view own = traits_of(stage).name;
    if (!own.empty()) return std::string(own);
    return reading_of(job).framework.empty() ? "the program" : reading_of(job).framework;
}

const LaunchStage* stage_that(const Job& job, bool LauncherTraits::*trait) {
    return first(job.launch, [&](const LaunchStage& stage) { return traits_of(stage).*trait; });
}

} // namespace preflight
