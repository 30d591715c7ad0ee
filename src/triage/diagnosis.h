// From what the logs showed to the cause.
#pragma once

#include "triage/ranks.h"

namespace preflight::triage {

struct Evidence {
    std::string file;
    std::uint64_t line = 0;
    std::string text;
};

struct Cause {
    const Signature* signature = nullptr;
    Place place;
    std::vector<int> ranks;         ///< all that reported the same
    std::vector<Evidence> evidence; ///< never empty; the first is the cause's own line
};

struct Diagnosis {
    std::optional<Cause> cause;
    std::vector<int> waiting;
    std::vector<int> silent;
    std::map<int, std::string> silent_hosts;
    Strings next_run; ///< NAME=value, when the logs do not settle the cause
    Strings releases;
    Strings interfaces;
    std::string transport; ///< ib, socket, plugin; empty if the logs do not say
    Strings networks;
    std::optional<bool> gpudirect;
    Communicators::Peak communicators;
    Strings notes;
    std::size_t files = 0;
};

Diagnosis diagnose(const Record& record);

} // namespace preflight::triage
