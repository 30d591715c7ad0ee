// PyTorch uses Gloo beside NCCL, but only if the program asks for it.
#pragma once

#include "engine/check.h"
#include "job/launcher_traits.h"

namespace preflight {

inline bool is_sure_to_use_gloo(const Input& in) {
    return framework_of(in.facts.job).always_uses_gloo ||
           upper(in.plan.settings.text("TORCH_DISTRIBUTED_DEBUG")) == "DETAIL";
}

inline Severity severity_for_gloo(const Input& in) { return is_sure_to_use_gloo(in) ? Severity::fail : Severity::warn; }

/// The subject of a sentence that says what becomes of it.
inline std::string first_gloo_group(const Input& in) {
    return is_sure_to_use_gloo(in) ? "the job's first Gloo group" : "a Gloo group, if the program makes one,";
}

} // namespace preflight
