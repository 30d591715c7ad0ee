#include "engine/location.h"

namespace preflight {

std::optional<Location> location_of(const std::string& place) {
    if (place.empty() || place == the_command) return std::nullopt;
    const std::size_t colon = place.rfind(':');
    const std::int64_t line = colon == std::string::npos ? 0 : parse_integer(place.substr(colon + 1)).value_or(0);
    if (line < 1 || line > INT32_MAX) return Location{.file = place};
    return Location{.file = place.substr(0, colon), .line = static_cast<int>(line)};
}

std::string place_for(const Finding& finding, const Input& in) {
    Strings places = {finding.place};
    for (const Subject& subject : finding.subjects) {
        const bool is_library = subject.name.ends_with(".so") || has_text(subject.name, ".so.");
        if (subject.kind == Subject::Kind::input && !is_library) places.push_back(subject.name);
        const Setting* setting = subject.kind == Subject::Kind::variable ? in.setting(subject.name) : nullptr;
        if (setting != nullptr) places.push_back(setting->origin());
    }
    const Reading& reading = reading_of(in.facts.job);
    if (finding.owner == Owner::job) {
        if (reading.lost) places.push_back(reading.lost->place);
        for (auto stage = in.facts.job.launch.rbegin(); stage != in.facts.job.launch.rend(); ++stage)
            places.push_back(stage->place);
        if (reading.main_command.known()) places.push_back(reading.main_command->place);
    }
    if (in.facts.foresight) places.push_back(in.facts.foresight->place);
    const std::string* place = first(places, [](const std::string& each) { return each.starts_with('/'); });
    return place != nullptr ? *place : "";
}

} // namespace preflight
