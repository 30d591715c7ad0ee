#include "site/node_profiles.h"

#include "base/error.h"

namespace preflight {
namespace {

NodeProfile load_with_record(const std::string& name, const ProfileSources& sources) {
    if (name.empty()) return {.profile = load_profile("auto", sources)};
    const Profile profile = load_profile(name, sources);
    return {.profile = profile,
            .record =
                RecordedProfile{.name = profile.name, .text = is_profile_path(name) ? profile_text(profile) : ""}};
}

Fact<NodeProfile> load_or_say_why(const std::string& name, const ProfileSources& sources) {
    try {
        return load_with_record(name, sources);
    } catch (const InputError& error) {
        return Unknown{error.what()};
    }
}

Profile parse_recorded(const RecordedProfile& recorded) {
    // A snapshot is a stranger's file: it may not make us read another, and it may name checks of its own site.
    const ProfileSources sealed{.read_file = [](const std::string& path) -> std::string {
        throw InputError(sformat("the snapshot's profile refers to the file {}", path));
    }};
    return recorded.text.empty() ? load_profile(recorded.name, sealed)
                                 : parse_profile(recorded.text, "the snapshot's profile", sealed);
}

} // namespace

NodeProfiles::NodeProfiles(const UsualProfile& usual, const std::vector<NodeKind>& kinds, const ProfileSources& sources,
                           const std::optional<std::string>& host)
    : usual_(load_with_record(usual.name, sources)), recorded_beats_usual_(usual.name.empty() || usual.is_last_resort) {
    for (const NodeKind& kind : kinds) {
        if (host && !kind.may_include(*host)) continue;
        kinds_.push_back(kind);
        if (!of_kinds_.contains(kind.profile)) of_kinds_[kind.profile] = load_or_say_why(kind.profile, sources);
    }
}

NodeProfile NodeProfiles::choose(const Facts& facts) const {
    NodeProfile chosen = as_written(facts);
    chosen.profile = adapt_to_node(std::move(chosen.profile), facts);
    return chosen;
}

NodeProfile NodeProfiles::as_written(const Facts& facts) const {
    const Fact<const NodeKind*> kind = attempt([&] { return kind_of_node(kinds_, facts); });
    const NodeKind* own = kind.value_or(nullptr);
    if (!kind.known() || (own != nullptr && own->is_guess)) return for_unknown_kind(facts, own);
    if (own != nullptr) {
        const Fact<NodeProfile>& loaded = of_kinds_.at(own->profile);
        if (!loaded.known()) throw InputError(sformat("{}: {}", own->place, loaded.reason()));
        return *loaded;
    }
    if (facts.profile && recorded_beats_usual_)
        return {.profile = parsed_once(*facts.profile), .record = facts.profile};
    return usual_;
}

/// Such a node must not be drained for lacking what another kind has, or for what its own profile would let pass.
NodeProfile NodeProfiles::for_unknown_kind(const Facts& facts, const NodeKind* guess) const {
    if (facts.profile) return {.profile = parsed_once(*facts.profile), .record = facts.profile};
    NodeProfile plain = load_with_record("", {});
    if (const NodeProfile* meant = guess != nullptr ? of_kinds_.at(guess->profile).if_known() : nullptr)
        for (const auto& [id, severity] : meant->profile.severities)
            if (severity != Severity::fail) plain.profile.severities[id] = severity;
    return plain;
}

Profile NodeProfiles::parsed_once(const RecordedProfile& recorded) const {
    constexpr std::size_t most_kept = 64;
    const std::string key = recorded.name + "\n" + recorded.text;
    const std::scoped_lock lock(guard_);
    if (const Profile* known = lookup(recorded_, key)) return *known;
    Profile profile = parse_recorded(recorded);
    if (recorded_.size() < most_kept) recorded_[key] = profile;
    return profile;
}

} // namespace preflight
