// The reports on the jobs of one `lint`.
#pragma once

#include "report/formats.h"

namespace preflight {

/// A file, or a part of one, that could not be judged.
struct UnreadFile {
    std::string place;
    std::string cause;

    std::string text() const { return sformat("{}: {}", place, cause); }
};

struct LintReport {
    std::vector<Report> jobs;
    std::vector<UnreadFile> unread;
    Strings remarks;                    ///< on what may be a job and was not judged
    std::map<std::string, Check> rules; ///< the checks that found something, by id
};

/// Names the files below the folder as a user who stands in it would.
void shorten_paths(Report& report, const std::string& folder);
std::string with_short_paths(std::string text, const std::string& folder);

std::string render_lint(const LintReport& lint, Format format, const Style& style);
/// SARIF 2.1.0, as code-scanning services read it.
std::string render_sarif(const LintReport& lint);

} // namespace preflight
