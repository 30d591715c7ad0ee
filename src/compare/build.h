// What puts a fleet's node into its kind.
#pragma once

#include "facts/facts.h"

namespace preflight {

/// How a node was built, as far as its bus shows. An empty text or a zero is something absent or unknown.
struct Build {
    std::string product;
    int gpu_device_id = 0;
    std::size_t gpus = 0;
    std::string fabric;           ///< the commonest kind of port, whatever its state
    bool is_plain_server = false; ///< nothing hints that it ever had a GPU, as on a login node

    auto operator<=>(const Build&) const = default;
};

Build build_of(const Facts& facts);
/// "H200"; empty if no driver named one.
std::string gpu_model_of(const Facts& facts);

} // namespace preflight
