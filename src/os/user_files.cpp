#include "os/user_files.h"

#include <filesystem>

#include "base/error.h"
#include "base/lists.h"
#include "os/children.h"
#include "os/files.h"
#include "os/path_walk.h"

namespace preflight {
namespace {

/// The first byte of a child's answer.
enum Mark : char { result_follows = '+', refusal_follows = '-', left_to_parent = '=' };

/// /dev/stdout, a shell's <(...), or a link to one of them.
bool leads_to_own_descriptor(std::filesystem::path path) {
    constexpr int most_links = 8;
    std::error_code no_link;
    for (int i = 0; i < most_links && !no_link; ++i) {
        if (starts_with_any(path.native(), {"/dev/std", "/dev/fd/", "/proc/"})) return true;
        path = path.parent_path() / std::filesystem::read_symlink(path, no_link);
    }
    return false;
}

} // namespace

std::string within_budget(TimeBudget& budget, const std::string& path, const std::function<std::string()>& work) {
    const auto in_child = [&] {
        note_step(path);
        if (leads_to_own_descriptor(path)) return std::string(1, left_to_parent); // a child has none of them
        try {
            return static_cast<char>(result_follows) + work();
        } catch (const InputError& error) {
            return static_cast<char>(refusal_follows) + std::string(error.what());
        }
    };
    const ChildResult result =
        budget.spend([&](Seconds time) { return run_children({{.work = in_child}}, time).front(); });
    if (result.failure && result.failure->kind != ChildFailure::Kind::not_started)
        throw InputError(sformat("{}: {}", result.failure->step, result.failure->detail));
    // Under a limit on processes the report must still be written.
    if (result.failure || result.output.starts_with(left_to_parent)) return work();
    if (result.output.starts_with(refusal_follows)) throw InputError(result.output.substr(1));
    return result.output.substr(1);
}

std::string read_input(const std::string& path, std::size_t limit) {
    const Fact<std::string> text = read_file(path, limit);
    if (!text.known()) throw InputError(sformat("{}: {}", path, text.reason()));
    return *text;
}

void require_trusted(const std::string& path) {
    const Fact<PathEnd> end = attempt([&] { return walk_path(path); });
    if (!end.known()) throw InputError(sformat("{}: {}", path, end.reason()));
    const std::string& weak = end->weak_folder.empty() ? end->weak_end : end->weak_folder;
    if (!weak.empty()) throw InputError(sformat("{}: refused, because another user can write to {}", path, weak));
}

} // namespace preflight
