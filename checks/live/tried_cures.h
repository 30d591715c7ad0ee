// What the ladder of cures adds to the finding that set it off.
#pragma once

#include "engine/check.h"

namespace preflight {

/// The cure that --live has shown to work, if the job has it set; otherwise null.
inline const CureTrial* tried_cure_in_force(const Input& in) {
    const CureTrial* cure = in.facts.trials ? in.facts.trials->working_cure() : nullptr;
    return cure != nullptr && in.plan.settings.text(cure->variable) == cure->value ? cure : nullptr;
}

/// What turning a feature off costs, and what to do so that it can be on again.
struct Workaround {
    std::string cost;
    std::string repair;
    Owner owner = Owner::job;
};

inline Workaround workaround_of(const CureTrial& cure, const Input& in) {
    switch (cure.turns_off) {
    case NcclFeature::p2p:
        if (attempt([&] { return all(in.plan.gpus->used, behind_nvswitch); }).value_or(false))
            return {.cost = "NVLink goes unused",
                    .repair = "reset the GPUs and restart Fabric Manager, then run dcgmi diag -r 3",
                    .owner = Owner::node};
        return {.cost = "some traffic goes through host memory",
                .repair = "turn ACS off and boot with iommu=pt (in a virtual machine, ask its provider), or change "
                          "the driver",
                .owner = Owner::node};
    case NcclFeature::cumem:
        return {.cost = "buffers cannot be registered, and NVLink does not reach other nodes",
                .repair = "update the driver and NCCL, and remove any library that intercepts CUDA's calls"};
    case NcclFeature::nvls:
        return {.cost = "large all-reduces get slower",
                .repair = "if no other job holds the multicast slots, reset the GPUs and restart Fabric Manager"};
    case NcclFeature::gpudirect: break;
    }
    return {.cost = "network traffic is copied through host memory",
            .repair = "check nvidia_peermem, ACS and the IOMMU",
            .owner = Owner::node};
}

/// Completes "the all-reduce ...".
inline std::string outcome_text(const AllReduceTrial& trial) {
    if (!trial.failure.empty()) return trial.failure;
    if (trial.error) return "failed: " + trial.error->describe();
    if (trial.wrong_values > 0) return "gave " + counted(trial.wrong_values, "wrong value");
    return trial.gpus > 1 ? sformat("worked, at busbw {:.1f} GB/s", trial.bandwidth().bus) : "worked";
}

inline Finding with_tried_cures(Finding finding, const Input& in) {
    const Ladder* ladder = in.facts.trials->ladder.if_known();
    if (ladder == nullptr) return finding;
    for (const CureTrial& cure : ladder->cures)
        if (!cure.all_reduce.worked())
            finding.evidence.push_back(
                sformat("with {} the all-reduce {}", cure.text(), outcome_text(cure.all_reduce)));
    if (!ladder->stopped.empty())
        finding.evidence.push_back(
            sformat("no {}cure was tried: {}", ladder->cures.empty() ? "" : "other ", ladder->stopped));
    const CureTrial* cure = in.facts.trials->working_cure();
    if (cure == nullptr) return finding;
    const Workaround workaround = workaround_of(*cure, in);
    const std::string outcome = outcome_text(cure->all_reduce);
    if (workaround.owner == Owner::node) finding.owner = Owner::node;
    finding.message += sformat(" Tried with {}, the all-reduce {}.", cure->text(), outcome);
    finding.fix = sformat("set {} for now. The lasting repair: {}", cure->text(), workaround.repair);
    finding.cures = {
        {.set = {{cure->variable, cure->value}}, .cost = sformat("tried: {}; {}", outcome, workaround.cost)}};
    return finding;
}

} // namespace preflight
