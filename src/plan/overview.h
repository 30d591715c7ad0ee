// What a plan comes to, for those who show it or compare it.
#pragma once

#include "plan/algorithms.h"
#include "plan/plan.h"

namespace preflight {

/// False behind a launch that could not be followed, and on a login node.
bool sees_jobs_libraries(const Facts& facts);
bool sees_rdma(const Facts& facts);

/// The ports in use, or with sockets the interfaces.
Strings network_devices(const Plan& plan);
/// Nothing where a plugin decides that, or the paths are in doubt.
std::optional<std::size_t> gpus_with_gpudirect(const Plan& plan);
/// Why the ranks' routes are missing, or may not be NCCL's.
std::optional<Unknown> doubt_of_routes(const Plan& plan);
/// Of the whole job's communicator. Nothing if anything that they follow from is in doubt.
std::optional<Algorithms> job_algorithms(const Plan& plan);
/// As NCCL will understand them, so that "0x1" and "1", or a default spelt out, are no difference.
Environment job_wide_variables(const Plan& plan);
/// Those in force that the user chose, and no launcher.
std::vector<const Setting*> users_settings(const Plan& plan);

} // namespace preflight
