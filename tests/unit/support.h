#pragma once

#include <ostream>

#include <doctest/doctest.h>

#include "base/error.h"
#include "facts/snapshot.h"
#include "os/files.h"
#include "report/report.h"
#include "site/profiles.h"
#include "site/rulebook.h"
#include "site/waivers.h"

namespace preflight {

/// The tests run from the top of the source tree.
inline std::string source_file(const std::string& path) { return *read_file(path, largest_snapshot); }

inline Facts example(const std::string& name) { return read_snapshot(source_file("examples/" + name + ".json"), name); }

/// Two nodes of eight ranks, with NCCL 2.28.9 unless another release is given.
inline Facts healthy(Version release = {2, 28, 9}) {
    static const Facts stored = example("healthy-h200");
    Facts facts = stored;
    facts.software->resolutions.front().nccl->version = release;
    facts.software->program.torch->built_for_nccl = release;
    return facts;
}

inline Criteria criteria_for(const std::string& profile = "h200") {
    static const Rulebook catalogue;
    static std::map<std::string, Profile> loaded;
    if (!loaded.contains(profile)) loaded[profile] = load_profile(profile, {});
    return {.catalogue = &catalogue, .traits_of = job_traits_of, .profile = loaded.at(profile)};
}

inline Report judge(const Facts& facts, Criteria criteria) {
    criteria.profile = adapt_to_node(criteria.profile, facts);
    return report_on(facts, criteria);
}

/// For a digest of the facts alone.
inline Judgement unjudged(const Facts& facts) { return {.node = std::make_shared<PlannedNode>(Context::job, facts)}; }

/// The ids of the warnings and failures.
inline std::string alarms(const Judgement& report) {
    return join(
        mapped(filtered(report.findings, [](const Finding& f) { return f.severity != Severity::info; }), &Finding::id),
        " ");
}

inline Status status_of(const Judgement& report, const std::string& id) {
    return first(report.checks, [&](const CheckResult& check) { return check.id == id; })->status;
}

template <class Function>
std::string refusal_of(Function function) {
    try {
        function();
    } catch (const InputError& error) {
        return error.what();
    }
    return "it was accepted";
}

} // namespace preflight
