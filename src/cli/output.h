// The one way out for what any command has found: to stdout and to the files of --output, in the formats asked for.
#pragma once

#include "cli/options.h"
#include "os/deadline.h"

namespace preflight {

using Renderer = std::function<std::string(Format, const Style&)>;

struct Result {
    Renderer render;
    bool is_uneventful = false; ///< so --quiet prints nothing
    int status = 0;
};

/// The same text in whatever format and style.
Result plain_result(std::string text);

/// Tries every file of --output, and returns whether all were written.
bool write_files(const Renderer& render_as, const Options& options, TimeBudget& budget);
/// In the main format: to stdout, or to stderr before a COMMAND. Throws InputError if that fails.
void print_result(const Result& result, const Options& options);
/// Both of these. Returns the exit status.
int write_result(const Result& result, const Options& options, TimeBudget& budget);
/// For a check that ended without a report, so that its last good metrics do not pass for today's.
void write_metrics_of_trouble(Options options);

} // namespace preflight
