#include "env/neighbours.h"
#include "plan/algorithms.h"

namespace preflight::env_forced_protocol {

/// The part of the job's paths on which NCCL would not have allowed LL128; empty if there is none.
std::string path_unfit_for_ll128(const Input& in) {
    const auto is_linked = [](const JobGpu& gpu) { return any(*gpu.nvml().nvlinks, &NvLink::up); };
    if (in.plan.gpus->used.size() > 1 && !any(in.plan.gpus->used, is_linked)) return "PCIe";
    return in.plan.uses_network() && in.plan.network->transport == Transport::socket ? "sockets" : "";
}

Outcome run(const Input& in) {
    const Setting& setting = *in.setting("NCCL_PROTO");
    if (setting.value.empty()) return passed();
    const ChoiceList list = read_choice_list(setting.value, in.plan.behaviour.protocols, in.plan.behaviour);
    const Strings& allowed = list.allowed.at("AllReduce");
    if (!list.unknown_words.empty() || allowed.empty()) return passed(); // other checks report those

    // A list for single collectives leaves LL128 to NCCL's own judgement for the rest.
    const bool forces_ll128 = contains(allowed, "LL128") && !has_text(setting.value, ":");
    if (const std::string path = forces_ll128 ? path_unfit_for_ll128(in) : ""; !path.empty())
        return finding_on(setting, Severity::warn,
                          sformat("forces LL128 on over {}, where NCCL leaves it off because a 128-byte store may "
                                  "arrive out of order. Results can be wrong, with no error",
                                  path));
    if (allowed == Strings{"LL"}) {
        Finding finding = finding_on(setting, Severity::warn,
                                     "leaves only LL, half of whose bytes are flags. Large messages will reach at "
                                     "most half of the bandwidth");
        finding.affects = {Subject::of(Aspect::bandwidth)};
        return finding;
    }
    if (!contains(allowed, "Simple"))
        return finding_on(setting, Severity::info, "leaves out Simple, so large messages will lose 6% or more");
    if (contains(allowed, "LL")) return passed();
    Finding finding = finding_on(setting, Severity::info, "leaves out LL, so small messages will take longer");
    finding.background = true; // AWS and Google publish such values
    return finding;
}

const Registration registration({
    .id = "env.forced-protocol",
    .summary = "NCCL_PROTO costs speed, or forces LL128 where it is not safe",
    .explanation = "NCCL picks LL for small messages, LL128 for middling ones and Simple for large ones. A list that "
                   "allows LL128, as ^LL does too, skips its test of whether the path keeps stores in order.",
    .needs = need::variables,
    .may_read = need::rails,
    .applies = {is_set("NCCL_PROTO")},
    .slows = Slows::as_modelled,
    .run = run,
});

} // namespace preflight::env_forced_protocol
