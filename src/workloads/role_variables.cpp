#include "workloads/role_variables.h"

#include "base/lists.h"
#include "nccl/variables.h"

namespace preflight {
namespace {

/// Empty if it is unset, or spells out the default.
std::string value_that_counts(const Launch& launch, const std::string& name) {
    const ShellVariable variable = launch.variables.get(name);
    if (variable.items.empty() || variable.exported == Exported::no) return "";
    if (variable.doubtful || contains(launch.reading.set_by_framework, name)) return unknown_part;
    const std::optional<int> usual = variable_named(name).usual;
    return usual && parse_integer(variable.items.front()) == *usual ? "" : variable.items.front();
}

std::string pods_text(const PodLaunch& pod, const PodLaunch& other) {
    return pod.role != other.role ? "the " + pod.role->name : sformat("pod {}", pod.index);
}

} // namespace

std::vector<Objection> differing_variables(const PodLaunch& one, const PodLaunch& other) {
    std::vector<Objection> objections;
    for (const std::string& name : one.launch.variables.names_that_differ(other.launch.variables)) {
        if (!is_listed_variable(name) || !is_job_wide(name)) continue;
        const std::string first_value = value_that_counts(one.launch, name);
        const std::string second_value = value_that_counts(other.launch, name);
        if (!is_known(first_value + second_value) || lower(first_value) == lower(second_value)) continue;
        const auto shown = [&](const PodLaunch& pod) { return pod.launch.text_of(name, "unset"); };
        // An image may fill a gap.
        const bool is_fatal =
            !first_value.empty() && !second_value.empty() && variable_named(name).agreement == Agreement::will_hang;
        objections.push_back({.kind = Objection::Kind::variables,
                              .harm = is_fatal ? Objection::Harm::fatal : Objection::Harm::possible,
                              .place = (second_value.empty() ? one : other).launch.variables.get(name).place,
                              .text = sformat("{} is {} in {} and {} in {}. Ranks that differ on it {}.", name,
                                              shown(one), pods_text(one, other), shown(other), pods_text(other, one),
                                              is_fatal ? "will hang or fail" : "may hang"),
                              .fix = "give it one value in every role, as from a ConfigMap or a YAML anchor"});
    }
    return objections;
}

std::vector<Objection> differing_sizes(const PodLaunch& one, const PodLaunch& other) {
    const auto workers = [](const PodLaunch& pod) {
        const std::optional<Parallelism>& sizes = pod.launch.reading.parallelism;
        return sizes && sizes->is_whole && !pod.launch.doubts.shape ? sizes->product : 0;
    };
    if (workers(one) == 0 || workers(other) == 0 || workers(one) == workers(other)) return {};
    return {{.kind = Objection::Kind::world,
             .place = other.launch.place,
             .text = sformat("The sizes make {} workers in {} and {} in {}. They will hang or fail as they meet.",
                             workers(one), pods_text(one, other), workers(other), pods_text(other, one)),
             .fix = "give every role the same parallel sizes"}};
}

std::optional<Objection> variables_behind_sshd(const PodLaunch& launcher, const PodLaunch& worker) {
    const bool runs_only_sshd = worker.launch.words.empty() || base_name(worker.launch.words.front()) == "sshd";
    const bool is_in_script =
        any(texts_in((*worker.container)["command"]), [](const std::string& word) { return word == "-c"; });
    if (!worker.role->is_reached_by_ssh || !runs_only_sshd || is_in_script || launcher.launch.reading.lost)
        return std::nullopt;
    const Strings names = filtered(worker.launch.variables.names(), [&](const std::string& name) {
        const bool matters = variable_named(name).reader == Reader::nccl && !name.starts_with("NCCL_DEBUG");
        return matters && !value_that_counts(worker.launch, name).empty() &&
               launcher.launch.variable(name) == nullptr && !contains(launcher.launch.forwarded, name);
    });
    if (names.empty()) return std::nullopt;
    return Objection{.kind = Objection::Kind::variables,
                     .harm = Objection::Harm::possible,
                     .place = worker.launch.variables.get(names.front()).place,
                     .text = sformat("The {}'s container sets {}, but sshd starts the ranks there and hands on none of "
                                     "its variables.",
                                     worker.role->name, prose_list(names)),
                     .fix = sformat("give mpirun -x {}=VALUE", join(names, "=VALUE -x "))};
}

} // namespace preflight
