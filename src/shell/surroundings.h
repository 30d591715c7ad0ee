// All that reading a job may ask of the machine.
#pragma once

#include "base/text.h"

namespace preflight {

inline constexpr std::size_t largest_job_file = 1 << 20;

enum class FileKind { missing, folder, file, executable, other };

struct FileText {
    std::string text;
    std::string error; ///< why it could not be read, or not in full
};

/// What the facts say of the node. What they do not is empty.
struct NodeSize {
    std::optional<int> gpus;     ///< that nvidia-smi lists
    std::optional<int> all_gpus; ///< also those that this process was not granted
    std::optional<int> allowed_cpus;
    std::optional<int> all_cpus;
};

/// Every path is absolute.
class Surroundings {
public:
    Surroundings() = default;
    Surroundings(const Surroundings&) = delete;
    Surroundings& operator=(const Surroundings&) = delete;
    virtual ~Surroundings() = default;

    virtual FileKind kind_of(const std::string& path) const = 0;
    /// Of a regular file, up to `largest_job_file`.
    virtual FileText read(const std::string& path) const = 0;
    /// Enough of its start to tell a script from a program.
    virtual std::string head_of(const std::string& path) const = 0;
    /// The names in a folder, in any order. Nothing if it cannot be listed, or holds too many.
    virtual std::optional<Strings> list(const std::string& path) const = 0;
    /// With every link followed; empty if the path leads nowhere.
    virtual std::string resolved(const std::string& path) const = 0;
    virtual std::optional<int> cores() const = 0;
    /// Where the user wrote that line of a script, which may be inside another file.
    virtual std::string place_of(const std::string& path, int line) const { return sformat("{}:{}", path, line); }
    /// A path for `place_of`, if the lines of this argument of `sh -c` can be told apart.
    virtual std::string path_of_text(const std::string&) const { return ""; }

    std::string folder; ///< the working one
    std::string host;
    NodeSize size;
    std::optional<int> nodes;    ///< of the job, if the user has said so
    bool knows_caller = true;    ///< or else its variables, arguments and other files are unknown
    bool is_stored_node = false; ///< the host is a snapshot's, and the files are those of this machine
};

} // namespace preflight
