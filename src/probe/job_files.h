#pragma once

#include "facts/facts.h"
#include "job/launch_line.h"
#include "os/children.h"

namespace preflight {

struct JobQuestion {
    Strings command;
    Environment environment;
    std::string host;
    bool is_stored_node = false;
    NodeSize size;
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
