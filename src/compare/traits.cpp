#include "compare/traits.h"

#include "compare/trait_readers.h"

namespace preflight {
namespace {

template <Profile::Number Profile::*Figure>
void learn_figure(const TraitValue& value, Profile& profile) {
    profile.*Figure = value.amount();
}

template <Strings Profile::*Versions>
void learn_versions(const TraitValue& value, Profile& profile) {
    profile.*Versions = value.parts.empty() ? Strings{value.text} : value.parts;
}

/// Counters only rise, so the ceiling is far above what is usual today.
template <const Counter& Counted>
Trait ceiling_trait(std::string_view profile_key) {
    const auto learn = [](const TraitValue& usual, Profile& profile) {
        constexpr std::int64_t margin = 4;
        profile.*Counted.ceiling = std::max(Counted.lowest_ceiling, margin * usual.amount());
    };
    return {.title = Counted.noun,
            .read = [](const Facts& facts, const Plan&) { return trait::highest_count(Counted, facts); },
            .profile_key = profile_key,
            .learn = learn,
            .vote = Vote::median};
}

void learn_switches(const TraitValue& value, Profile& profile) {
    if (value.amount() > 0) profile.nvswitches = value.amount();
}

void learn_model(const TraitValue& value, Profile& profile) { profile.gpu_model = value.text; }

void learn_device_ids(const TraitValue& value, Profile& profile) {
    profile.gpu_device_ids = mapped(value.numbers, [](std::int64_t id) { return static_cast<int>(id); });
}

/// A profile cannot describe a mix.
void learn_link_layer(const TraitValue& value, Profile& profile) {
    if (value.numbers.size() == 1) profile.link_layer = static_cast<AdapterKind>(value.amount());
}

std::vector<Trait> machine_traits() {
    return {
        {.title = "CPU", .read = trait::cpu, .in_diff = Section::hardware},
        {.title = "CPU architecture", .read = trait::architecture, .aspect = Aspect::architecture, .in_job = true},
        {.title = "CPU vendor", .read = trait::cpu_vendor, .aspect = Aspect::cpu_vendor, .in_job = true},
        {.title = "virtual machine", .read = trait::virtual_machine, .in_diff = Section::hardware},
        {.title = "GPU model",
         .read = trait::gpu_model,
         .aspect = Aspect::gpu_model,
         .in_job = true,
         .profile_key = "gpu.model",
         .learn = learn_model,
         .marks_kind = true},
        {.title = "product", .read = trait::product, .in_diff = Section::hardware, .marks_kind = true},
        {.title = "GPU device ids",
         .read = trait::gpu_device_ids,
         .profile_key = "gpu.device_ids",
         .learn = learn_device_ids},
        {.title = "GPUs",
         .read = trait::gpu_count,
         .aspect = Aspect::gpu_count,
         .in_job = true,
         .fleet_key = "gpus",
         .profile_key = "gpu.count",
         .learn = learn_figure<&Profile::gpu_count>},
        {.title = "GPUs on the bus", .read = trait::gpu_count, .in_diff = Section::hardware},
        {.title = "NVLinks",
         .read = trait::nvlinks,
         .profile_key = "gpu.nvlinks",
         .learn = learn_figure<&Profile::nvlinks>},
        {.title = "NVSwitches",
         .read = trait::nvswitches,
         .in_diff = Section::hardware,
         .profile_key = "gpu.nvswitches",
         .learn = learn_switches},
        {.title = "rails", .read = trait::rails, .aspect = Aspect::rails, .fleet_key = "rails"},
        {.title = "adapters",
         .read = trait::adapters,
         .profile_key = "network.adapters",
         .learn = learn_figure<&Profile::adapters>},
        {.title = "slowest adapter",
         .read = trait::slowest_rate,
         .profile_key = "network.rate",
         .learn = learn_figure<&Profile::adapter_rate>},
        {.title = "link layer",
         .read = trait::fabric_kind,
         .profile_key = "network.link_layer",
         .learn = learn_link_layer,
         .marks_kind = true},
        {.title = "Slingshot adapters",
         .read = trait::slingshot_adapters,
         .profile_key = "network.slingshot_adapters",
         .learn = learn_figure<&Profile::slingshot_adapters>},
        ceiling_trait<remapped_rows>("gpu.max_remapped_rows"),
        ceiling_trait<pcie_replays>("gpu.max_pcie_replays"),
        ceiling_trait<link_downs>("network.max_link_downs"),
        ceiling_trait<symbol_errors>("network.max_symbol_errors"),
    };
}

std::vector<Trait> software_traits() {
    return {
        {.title = "driver",
         .read = trait::driver,
         .aspect = Aspect::driver,
         .in_job = true,
         .fleet_key = "driver",
         .in_diff = Section::software,
         .profile_key = "gpu.driver",
         .learn = learn_versions<&Profile::drivers>,
         .vote = Vote::majority_if_any},
        {.title = "driver's CUDA", .read = trait::drivers_cuda, .in_diff = Section::software},
        {.title = "firmware",
         .read = trait::firmware,
         .aspect = Aspect::firmware,
         .fleet_key = "firmware",
         .profile_key = "network.firmware",
         .learn = learn_versions<&Profile::firmware>,
         .vote = Vote::majority_if_any},
        {.title = "VBIOS",
         .read = trait::vbios,
         .aspect = Aspect::vbios,
         .fleet_key = "vbios",
         .profile_key = "gpu.vbios",
         .learn = learn_versions<&Profile::vbios>,
         .vote = Vote::majority_if_any},
        {.title = "power limit",
         .read = trait::power_limit,
         .aspect = Aspect::power_limit,
         .fleet_key = "power_limit",
         .profile_key = "gpu.power_limit",
         .learn = learn_figure<&Profile::power_limit>,
         .vote = Vote::majority_if_any},
        {.title = "kernel",
         .read = trait::kernel,
         .aspect = Aspect::kernel,
         .fleet_key = "kernel",
         .in_diff = Section::software},
        {.title = "peer memory module", .read = trait::peer_memory, .in_diff = Section::software},
        {.title = "libibverbs", .read = trait::libibverbs, .in_diff = Section::software},
        {.title = "EFA installer", .read = trait::efa_installer, .in_diff = Section::software},
        {.title = "container", .read = trait::container, .in_diff = Section::software},
    };
}

std::vector<Trait> plan_traits() {
    return {
        {.title = "NCCL",
         .read = trait::nccl,
         .needs = need::libraries,
         .aspect = Aspect::nccl,
         .in_job = true,
         .is_ranks_own = true,
         .in_diff = Section::plan},
        {.title = "NCCL", .read = trait::programs_nccl, .aspect = Aspect::nccl, .fleet_key = "nccl", .stops_job = true},
        {.title = "bootstrap interface", .read = trait::bootstrap_interface, .in_diff = Section::plan},
        {.title = "address family",
         .read = trait::address_family,
         .needs = need::sockets,
         .aspect = Aspect::address_family,
         .in_job = true,
         .is_ranks_own = true,
         .fleet_key = "address_family",
         .stops_job = true,
         .in_diff = Section::plan,
         .may_be_absent = true},
        {.title = "bootstrap MTU",
         .read = trait::bootstrap_mtu,
         .needs = need::sockets,
         .aspect = Aspect::ip_mtu,
         .in_job = true,
         .in_diff = Section::plan,
         .may_be_absent = true},
        {.title = "network",
         .read = trait::transport,
         .needs = need::network,
         .aspect = Aspect::transport,
         .in_job = true,
         .is_ranks_own = true,
         .fleet_key = "transport",
         .stops_job = true,
         .in_diff = Section::plan},
        {.title = "network plugin", .read = trait::plugin, .in_diff = Section::plan},
        {.title = "GPUDirect RDMA", .read = trait::gpudirect, .in_diff = Section::plan},
        {.title = "link layer in use",
         .read = trait::link_layer,
         .needs = need::rails,
         .aspect = Aspect::link_layer,
         .in_job = true},
        {.title = "rails in use",
         .read = trait::rail_count,
         .needs = need::rails,
         .aspect = Aspect::adapter_count,
         .in_job = true},
        {.title = "rate of the rails",
         .read = trait::rail_rates,
         .needs = need::rails,
         .aspect = Aspect::adapter_rate,
         .in_job = true},
        {.title = "kind of GID",
         .read = trait::gid_kind,
         .needs = need::rails,
         .aspect = Aspect::gid_kind,
         .in_job = true,
         .fleet_key = "gid_kind",
         .stops_job = true,
         .in_diff = Section::plan,
         .may_be_absent = true},
        {.title = "RDMA MTU",
         .read = trait::rdma_mtu,
         .needs = need::rails,
         .aspect = Aspect::rdma_mtu,
         .in_job = true,
         .in_diff = Section::plan,
         .may_be_absent = true},
        {.title = "GPUs used", .read = trait::gpus_used, .in_diff = Section::plan},
        {.title = "NVLS", .read = trait::nvls, .in_diff = Section::plan},
        {.title = "nodes", .read = trait::nodes, .in_diff = Section::plan},
        {.title = "ranks on the node",
         .read = trait::local_ranks,
         .aspect = Aspect::local_ranks,
         .in_job = true,
         .in_diff = Section::plan},
        {.title = "communicators", .read = trait::communicators, .in_diff = Section::plan},
    };
}

} // namespace

const std::vector<Trait>& all_traits() {
    static const std::vector<Trait> table = [] {
        std::vector<Trait> rows = machine_traits();
        append(rows, software_traits());
        append(rows, plan_traits());
        return rows;
    }();
    return table;
}

Fact<TraitValue> Trait::of(const Facts& facts, const Plan& plan) const {
    return attempt([&] {
        require_answers(needs, facts, plan);
        return read(facts, plan);
    });
}

TraitValues traits_of(const Facts& facts, const Plan& plan, bool (*is_wanted)(const Trait&)) {
    TraitValues values;
    for (const Trait& row : all_traits()) {
        if (!is_wanted(row)) continue;
        Fact<TraitValue> value = row.of(facts, plan);
        if (!value.known() || !value->text.empty()) values[&row] = std::move(value);
    }
    return values;
}

JobTraits job_traits_of(const Facts& facts, const Plan& plan) {
    JobTraits texts;
    for (const auto& [row, value] : traits_of(facts, plan, [](const Trait& each) { return each.in_job; }))
        texts[*row->aspect] = value.known() ? Fact<std::string>(value->text) : Unknown{value.reason()};
    return texts;
}

bool is_each_ranks_own(Aspect aspect) {
    return any(all_traits(), [&](const Trait& row) { return row.is_ranks_own && row.aspect == aspect; });
}

} // namespace preflight
