// What the nodes of a site's Slurm partitions are like, for `lint`.
#pragma once

#include "base/toml.h"

namespace preflight {

/// It has a snapshot or a profile.
struct Partition {
    Strings names;
    std::string snapshot;
    std::string profile;
    bool is_default = false; ///< for a job that names none
    std::string place;       ///< file:line
};

/// Of a [[partition]] table in this folder. Throws InputError.
Partition read_partition(const TomlValue& table, const std::string& folder);

/// For sbatch's list, which is empty for the default partition. Null unless one table covers all of them.
const Partition* partition_for(const std::vector<Partition>& partitions, const std::string& list);

} // namespace preflight
