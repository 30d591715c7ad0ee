#include <cstdlib>

#include "env/neighbours.h"

namespace preflight::env_allocator_config {

enum class Takes { boolean, number, fraction, backend, anything };

/// Those of every release up to 2.16.
const std::map<std::string, Takes>& options() {
    static const std::map<std::string, Takes> table = {{"backend", Takes::backend},
                                                       {"expandable_segments", Takes::boolean},
                                                       {"expandable_segments_reserve", Takes::anything},
                                                       {"expandable_segments_reserve_by_class", Takes::anything},
                                                       {"garbage_collection_threshold", Takes::fraction},
                                                       {"graph_capture_record_stream_reuse", Takes::boolean},
                                                       {"large_segment_size_mb", Takes::number},
                                                       {"max_non_split_rounding_mb", Takes::number},
                                                       {"max_split_size_mb", Takes::number},
                                                       {"per_process_memory_fraction", Takes::anything},
                                                       {"pinned_free_catch_all", Takes::anything},
                                                       {"pinned_max_cached_size_mb", Takes::number},
                                                       {"pinned_max_round_threshold_mb", Takes::number},
                                                       {"pinned_num_register_threads", Takes::number},
                                                       {"pinned_reserve_segment_size_mb", Takes::number},
                                                       {"pinned_use_background_threads", Takes::boolean},
                                                       {"pinned_use_cuda_host_register", Takes::boolean},
                                                       {"pinned_use_hip_host_register", Takes::boolean},
                                                       {"release_lock_on_cudamalloc", Takes::boolean},
                                                       {"release_lock_on_hipmalloc", Takes::boolean},
                                                       {"roundup_power2_divisions", Takes::anything},
                                                       {"throw_on_cudamalloc_oom", Takes::anything}};
    return table;
}

/// Split at the commas that are outside brackets, with no blanks.
Strings entries_of(const std::string& value) {
    Strings entries(1);
    bool in_brackets = false;
    for (const char letter : join(words(value), "")) {
        if (letter == '[' || letter == ']') in_brackets = letter == '[';
        if (letter == ',' && !in_brackets)
            entries.emplace_back();
        else
            entries.back() += letter;
    }
    if (entries.back().empty()) entries.pop_back();
    return entries;
}

/// What the option wants in place of this value; empty if it will do.
std::string wanted_instead(Takes takes, const std::string& value) {
    char* end = nullptr;
    const double number = std::strtod(value.c_str(), &end);
    switch (takes) {
    case Takes::boolean: return is_one_of(value, {"True", "False"}) ? "" : "True or False, spelt so";
    case Takes::number: return end != value.c_str() ? "" : "a number";
    case Takes::fraction: return number > 0 && number < 1 ? "" : "a number between 0 and 1";
    case Takes::backend: return is_one_of(value, {"native", "cudaMallocAsync"}) ? "" : "native or cudaMallocAsync";
    case Takes::anything: break;
    }
    return "";
}

/// Why the entry is refused; empty if it is not.
std::string fault_in(const std::string& entry) {
    const std::size_t colon = entry.find(':');
    if (colon == std::string::npos) return sformat("'{}' should be option:value", entry);
    const std::string key = entry.substr(0, colon);
    if (const Takes* takes = lookup(options(), key)) {
        const std::string wanted = wanted_instead(*takes, entry.substr(colon + 1));
        return wanted.empty() ? "" : sformat("{} takes {}", key, wanted);
    }
    return "";
}

/// With the usual slips of spelling put right.
std::string respelt(const std::string& entry) {
    Strings parts = split(entry, "=:");
    if (parts.size() != 2) return entry;
    const Takes* takes = lookup(options(), parts.front());
    const std::string meant = switch_meant(parts.back());
    if (takes != nullptr && *takes == Takes::boolean && !meant.empty()) parts.back() = meant == "1" ? "True" : "False";
    return join(parts, ":");
}

/// As in "2.9.1+cu128", and not "2.9.0a0+50eac811a6.nv25.09".
bool is_official_torch(const Input& in) {
    if (has_unseen_torch(in)) return false;
    const Strings parts = split(in.facts.software->program.torch->version, "+");
    return parts.front().find_first_not_of("0123456789.") == std::string::npos &&
           (parts.size() == 1 || parts.back().starts_with("cu"));
}

/// A vendor's build, or a later release, may have more options.
Outcome judge_names(const Setting& setting, const Strings& entries, const Input& in) {
    const Strings known = mapped(options(), [](const auto& option) { return option.first; });
    for (const std::string& entry : entries) {
        const std::string key = split(entry, ":").front();
        if (contains(known, key) || torch_version(in) >= Version{2, 17}) continue;
        const std::string fault = unknown_name("option", key, known);
        if (is_official_torch(in))
            return finding_on(setting, Severity::fail, "will stop PyTorch at its first allocation: " + fault);
        return finding_on(setting, Severity::warn,
                          "will stop PyTorch at its first allocation, unless this build has added the option: " +
                              fault);
    }
    return passed();
}

Outcome run(const Input& in) {
    const Setting* setting = torch_setting(in, "PYTORCH_CUDA_ALLOC_CONF");
    if (setting == nullptr && torch_version(in) >= Version{2, 10}) setting = torch_setting(in, "PYTORCH_ALLOC_CONF");
    if (setting == nullptr) return passed();
    const auto is_refused = [](const std::string& entry) { return !fault_in(entry).empty(); };
    const Strings entries = entries_of(setting->value);
    const std::string* refused = first(entries, is_refused);
    if (refused == nullptr) return judge_names(*setting, entries, in);
    const Strings mended = mapped(entries, respelt);
    return finding_on(*setting, Severity::fail,
                      "will stop PyTorch at its import or its first allocation: " + fault_in(*refused),
                      any(mended, is_refused) ? "" : join(mended, ","));
}

const Registration registration({
    .id = "env.allocator-config",
    .summary = "PyTorch's allocator will refuse its configuration",
    .explanation =
        "PYTORCH_CUDA_ALLOC_CONF, or else PYTORCH_ALLOC_CONF, is a list of option:value. An equals sign and true in "
        "lower case are refused. So is an unknown option, which is only a warning on a vendor's build.",
    .needs = need::libraries,
    .applies = {torch_found()},
    .run = run,
});

} // namespace preflight::env_allocator_config
