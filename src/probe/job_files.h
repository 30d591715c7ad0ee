#pragma once

#include "facts/facts.h"
#include "job/launch_line.h"
#include "os/children.h"

namespace preflight {

/// A job's files without its caller. Of this machine, only the files below its folder count.
struct OwnFiles {
    std::string folder;                       ///< in which the job starts
    std::map<std::string, std::string> texts; ///< of those that have been read, by path
};

struct JobQuestion {
    Strings command;
    Environment environment;
    std::string host;
    bool is_stored_node = false;
    NodeSize size;
    std::optional<int> nodes;
    std::optional<OwnFiles> files;
    bool is_queued = false; ///< it starts later and elsewhere, so a file that is missing here is unknown
};

NodeSize size_of_node(const Facts& facts);

/// Reads COMMAND and the files that it names, in a child. If that does not end, the job is not understood.
class JobReader {
public:
    /// Starts to read.
    JobReader(JobQuestion question, Seconds time);
    LaunchLine finish();

private:
    LaunchLine answer();

    JobQuestion question_;
    Seconds time_;
    std::optional<Children> child_;
};

/// The job as the options give it, with as much of the launch as facts may hold.
Job with_launch(Job job, const LaunchLine& line);

} // namespace preflight
