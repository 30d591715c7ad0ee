// What is known of the Ray cluster that a line would join.
#pragma once

#include "job/launcher.h"

namespace preflight {

/// Ray takes a node's resources from this variable before its options, so `ray start --num-gpus` is kept there.
inline constexpr const char* ray_resources_variable = "RAY_OVERRIDE_RESOURCES";

inline void offer_gpus(Variables& variables, int gpus) {
    if (variables.value(ray_resources_variable) == nullptr)
        variables.put(ray_resources_variable, {.items = {sformat(R"({{"GPU": {}}})", gpus)}});
}

/// By the script's own `ray start --head`. Nothing if there is none, or if it offers all that it finds.
inline std::optional<int> gpus_offered_by_head(const Launch& launch) {
    const std::string* text =
        launch.server_variables ? launch.server_variables->value(ray_resources_variable) : nullptr;
    const Strings parts = words(text != nullptr ? *text : "", "{}\":, ");
    for (std::size_t i = 1; i < parts.size(); ++i)
        if (parts[i - 1] == "GPU") return as_count(parts[i]);
    return std::nullopt;
}

/// Without one, `ray.init()` starts a cluster of this node alone.
inline bool may_find_ray_cluster(const Launch& launch) {
    if (launch.variable("RAY_ADDRESS") != nullptr || launch.server_variables) return true;
    const std::optional<ContainerSpec>* container = launch.reading.container.if_known();
    if (container != nullptr && *container && (*container)->network == NetworkKind::bridge)
        return false; // no other host could join
    return launch.files.may_be_any || launch.surroundings->is_stored_node ||
           launch.kind_of(launch.text_of("RAY_TMPDIR", launch.text_of("TMPDIR", "/tmp")) +
                          "/ray/ray_current_cluster") != FileKind::missing;
}

} // namespace preflight
