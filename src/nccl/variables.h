// All that is known of each variable, whatever the release. How a release differs is in plan/release.cpp.
#pragma once

#include "base/text.h"

namespace preflight {

enum class Reader {
    unknown,
    nccl,
    plugin,
    framework,
    build,  ///< an image or a build script sets it, and nothing at run time reads it
    system, ///< the loader, CUDA or libfabric
    launcher,
    nobody, ///< it is often advised, and does not exist
};

enum class ValueType {
    number,
    exactly_one, ///< a switch that acts on 1 and on no other number
    boolean,     ///< in the words of its reader, which is not NCCL
    text,
    path_level,
    address_family,
    debug_level,
    secret,
};

/// Whether a job's ranks may differ on it.
enum class Agreement { free, may_hang, will_hang };

struct Variable {
    Reader reader = Reader::unknown;
    ValueType type = ValueType::number;
    Agreement agreement = Agreement::free;
    std::optional<int> usual;    ///< the default, where people spell it out
    bool steers_network = false; ///< it decides which kind of network or address is used
    bool meets_hardware = false; ///< whether a value of it works depends on the node's devices or files
    bool safe_when_off = false;  ///< 0 works on any node all the same
    bool dead_end = false;       ///< setting it to anything but its default hides a fault, and is never advised
    bool names_rank = false;     ///< it rightly differs between the ranks of one node
    std::string_view cost;       ///< of setting it to anything but its default
    std::string_view instead;    ///< for one that nobody reads

    bool is_job_wide() const { return agreement != Agreement::free; }
    bool takes_number() const { return type == ValueType::number || type == ValueType::exactly_one; }
};

/// Its row of the table, or else what its name suggests.
Variable variable_named(std::string_view name);
/// Whether the table has a row for this very name.
bool is_listed_variable(std::string_view name);
/// Those that some release of NCCL reads.
const Strings& listed_nccl_variables();
inline bool is_job_wide(std::string_view name) { return variable_named(name).is_job_wide(); }

/// Whether facts hold the variable at all. Of many they hold only the name: see `withhold_secrets`.
bool is_recorded_variable(std::string_view name);
/// Advice reaches a shell, so only such names may be in it.
bool is_variable_name(std::string_view name);
/// The real name that this one is a slip for; empty if it is not one.
std::string name_meant(const std::string& name, const Strings& real_names);

} // namespace preflight
