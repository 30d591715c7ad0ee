// Where the launcher's ranks meet, before NCCL starts.
#pragma once

#include "job/shape.h"

namespace preflight {

struct Rendezvous {
    std::string host;
    std::optional<int> port; ///< none if it is random or unknown
    Origin origin;
    bool standalone = false;
    bool binds_port_here = false; ///< COMMAND will listen on it, and fails if it cannot
    bool uses_own_name = false;   ///< the ranks are given this host's name, whatever the endpoint says
};

std::optional<Rendezvous> plan_rendezvous(const Facts& facts, const Environment& environment, const Shape& shape);

inline constexpr int usual_master_port = 29500;

std::optional<int> port_number(const std::string& text);
/// By MASTER_ADDR and MASTER_PORT.
std::optional<Rendezvous> meeting_by_variables(const Environment& environment);
/// By a launcher's options of these names. Nothing if it will find the address by itself.
std::optional<Rendezvous> meeting_by_options(const LaunchStage& stage, const char* address, const char* port,
                                             const Shape& shape);

} // namespace preflight
