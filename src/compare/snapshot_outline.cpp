#include "compare/snapshot_outline.h"

#include "plan/overview.h"

namespace preflight {
namespace {

/// They hold a job's id, a node's address or a rank's GPUs, so only whether they are set is compared.
bool is_new_each_run(const std::string& name) {
    return variable_named(name).names_rank ||
           is_one_of(name, {"NCCL_COMM_ID", "NCCL_DEBUG_FILE", "NCCL_GRAPH_DUMP_FILE", "NCCL_HOSTID", "NCCL_RAS_ADDR",
                            "NCCL_TOPO_DUMP_FILE", "TORCH_FR_DUMP_TEMP_FILE", "TORCH_NCCL_DEBUG_INFO_PIPE_FILE",
                            "TORCH_NCCL_DEBUG_INFO_TEMP_FILE"});
}

void outline_variables(Outline& outline, const Facts& facts, const Plan& plan) {
    outline.topic(Section::variables, "variables", [&] {
        for (const Setting* setting : users_settings(plan))
            outline.add({.name = setting->name,
                         .value = is_new_each_run(setting->name) ? "set" : setting->value,
                         .note = "from " + setting->origin()});
        std::ignore = *facts.config_files; // without them, any variable that seems unset may not be
    });
}

void outline_libraries(Outline& outline, const Software& software) {
    const Program& program = software.program;
    const Resolution& libraries = software.resolutions.front();
    outline.add("program", [&] { return program.path; });
    outline.add("PyTorch", [&] { return program.torch ? program.torch->version : ""; });
    outline.add("libnccl", [&] { return libraries.nccl ? libraries.nccl->path : ""; });
    outline.add("libnccl's CUDA",
                [&] { return libraries.nccl && libraries.nccl->cuda ? libraries.nccl->cuda->major_minor() : ""; });
    for (const auto& [name, version] : program.nccl_wheels) outline.add({.name = name, .value = version});
    for (const auto& [name, plugin] : libraries.plugins)
        outline.add(
            {.name = name, .value = plugin.path + (plugin.ofi_release ? " (" + plugin.ofi_release->text() + ")" : "")});
    outline.add("preloaded", [&] { return join(mapped(libraries.injected->preloads, &Preload::path)); });
}

void outline_traits(Outline& outline, const Facts& facts, const Plan& plan) {
    for (const Trait& trait : all_traits()) {
        if (!trait.in_diff) continue;
        const std::string title(trait.title);
        outline.topic(*trait.in_diff, title, [&] {
            const std::string text = trait.of(facts, plan)->text;
            if (!text.empty()) outline.add({.name = title, .value = text, .needs_both = trait.may_be_absent});
        });
    }
}

void outline_limits(Outline& outline, const System& system) {
    const auto add_size = [&](const std::string& name, const Fact<std::uint64_t>& size, bool is_bytes) {
        if (!size.known()) return outline.add({.name = name, .value = Unknown{size.reason()}});
        const std::string number = is_bytes ? size_text(*size) : std::to_string(*size);
        outline.add({.name = name, .value = *size == unlimited ? "unlimited" : number, .size = *size});
    };
    for (const std::string& name : names_of(Resource{})) {
        const Resource resource = *value_named<Resource>(name);
        add_size(name, attempt([&] { return system.limits.of(resource).soft; }),
                 resource != Resource::open_files && resource != Resource::processes);
    }
    outline.add("CAP_IPC_LOCK", [&] { return on_or_off(system.limits.may_lock_memory); });
    add_size("/dev/shm", attempt([&] { return system.shared_memory->size; }), true);
    add_size("cgroup memory", system.limits.cgroup_memory, true);
    add_size("cgroup processes", system.limits.cgroup_processes, false);
    add_size("cgroup millicores", system.limits.cgroup_millicores, false);
    outline.add("CPUs allowed", [&] { return std::to_string(system.cpus->allowed); });
}

void outline_findings(Outline& outline, const Judgement& judgement) {
    for (const Finding& finding : filtered(judgement.findings, &Finding::is_alarm))
        outline.add({.name = finding.id, .value = name_of(finding.severity), .note = finding.message});
    for (const WaivedFinding& waived : judgement.waived)
        outline.add({.name = waived.finding.id, .value = std::string("waived"), .note = waived.finding.message});
}

} // namespace

const OutlineEntry* Outline::find(const OutlineEntry& other) const {
    const std::size_t* place = lookup(places_, std::tuple(other.section, other.name, other.device));
    return place != nullptr ? &entries[*place] : nullptr;
}

void Outline::topic(Section section, const std::string& name, const std::function<void()>& add_entries) {
    section_ = section;
    topic_ = name;
    try {
        add_entries();
    } catch (const Unknown& unknown) {
        gaps[name] = unknown;
    }
}

void Outline::add(const std::string& name, const std::function<std::string()>& read, const std::string& device) {
    const Fact<std::string> value = attempt(read);
    if (!value.known() || !value->empty())
        add({.name = name, .device = device, .value = value, .needs_both = !device.empty()});
}

void Outline::add(OutlineEntry entry) {
    entry.section = section_;
    entry.topic = topic_;
    if (places_.try_emplace({entry.section, entry.name, entry.device}, entries.size()).second)
        entries.push_back(std::move(entry));
}

Outline outline_of(const Judgement& judgement, bool same_host) {
    const Facts& facts = judgement.node->facts;
    const Plan& plan = judgement.node->plan;
    Outline outline;
    outline.topic(Section::software, "the job's libraries", [&] { outline_libraries(outline, *facts.software); });
    outline_traits(outline, facts, plan);
    outline_plan(outline, plan, same_host);
    if (policy_of(judgement.context).judges(Scope::job)) outline_variables(outline, facts, plan);
    outline_hardware(outline, facts, same_host);
    outline.topic(Section::limits, "limits", [&] { outline_limits(outline, *facts.system); });
    outline.topic(Section::findings, "findings", [&] { outline_findings(outline, judgement); });
    return outline;
}

} // namespace preflight
