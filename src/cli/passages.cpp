#include "cli/passages.h"

#include "base/error.h"
#include "engine/location.h"
#include "os/files.h"
#include "os/user_files.h"
#include "report/excerpt.h"
#include "shell/surroundings.h"

namespace preflight {

std::string text_if_readable(const std::string& path, TimeBudget& budget) {
    try {
        return within_budget(budget, path,
                             [&] { return is_regular_file(path) ? read_input(path, largest_job_file) : ""; });
    } catch (const InputError&) {
        return "";
    }
}

void add_passages(Report& report, const FileTexts& known, TimeBudget& budget) {
    FileTexts others;
    for (const Finding& finding : report.findings) {
        const std::optional<Location> location = location_of(finding.place);
        if (!location || !finding.is_alarm()) continue;
        Strings& passage = report.passages[finding.place];
        if (location->file == finding.place) continue; // it is about the whole file
        const std::string* text = lookup(known, location->file);
        if (text == nullptr && !others.contains(location->file))
            others[location->file] = text_if_readable(location->file, budget);
        passage = passage_at(text != nullptr ? *text : others.at(location->file), location->line);
    }
}

} // namespace preflight
