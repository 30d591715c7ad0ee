#pragma once

#include "engine/finding.h"
#include "facts/facts.h"

namespace preflight {

enum class AdapterKind { infiniband, ethernet, efa };
VALUES(AdapterKind, "infiniband", "ethernet", "efa")

/// What a node should be. Whatever is left out is not asserted.
struct Profile {
    using Number = std::optional<std::int64_t>;

    std::string name;
    std::string about;
    std::string recognised_as; ///< the generic profile of the GPUs found, where this one names no model
    Strings machine_types;     ///< labels by which a manifest selects such a machine

    std::string gpu_model;
    std::vector<int> gpu_device_ids;
    Number gpu_count;
    Number nvlinks;       ///< of each GPU
    Number usual_nvlinks; ///< of the recognised model, which a node need not have
    Number nvswitches;
    Number multicast_slots;
    Number busbw_floor;    ///< GB/s, for an all-reduce over all of the node's GPUs
    Number all_reduce_mib; ///< in place of the size that --live would choose

    Number adapters;
    Number adapter_rate; ///< Gb/s
    std::optional<AdapterKind> link_layer;
    Number slingshot_adapters;

    // The site's baseline. A version must match one of the globs, if there are any.
    Strings drivers;
    Strings vbios;
    Strings firmware;
    Number power_limit; ///< watts, at least
    Number max_remapped_rows;
    Number max_pcie_replays;
    Number max_link_downs;
    Number max_symbol_errors;

    Number memlock_fail = 8 << 20;
    Number memlock_warn = 1 << 30;
    Number open_files_per_rank = 64;
    Number processes_per_rank = 512;
    Number shm_bytes; ///< in place of the estimate

    std::map<std::string, std::optional<Severity>> severities; ///< by check id; none turns the check off
};

} // namespace preflight
