// Gives each line's stream and process their numbers in the Record.
#pragma once

#include <array>

#include "triage/logs/prefix.h"
#include "triage/logs/record.h"

namespace preflight::triage {

struct Writer {
    int stream = no_number;
    int process = no_number;
};

class Writers {
public:
    explicit Writers(Record& record) : record_(record) {}

    /// Streams belong to one log. Processes are the same in all.
    void start_log();
    /// With the rank that a tag gives it.
    int stream_of(const Prefix& prefix);
    Writer writer_of(const Prefix& prefix, int stream);
    /// For NCCL's lines, by the text before "NCCL INFO", which repeats.
    Writer info_writer(std::string_view line, std::size_t mark);
    /// no_number if there are too many.
    int process_named(std::string_view host, int pid, int stream);

private:
    struct KnownPrefix {
        std::size_t key = 0;
        Writer writer;
    };

    struct KnownLabel {
        std::size_t label = 0;
        int stream = no_number;
    };

    int add_stream(std::size_t label, const Prefix& prefix, int outer);
    int process_of(const Prefix& prefix, int stream);
    std::string_view mended_host(const Prefix& prefix) const;

    Record& record_;
    std::unordered_map<std::size_t, int> streams_;
    std::unordered_map<std::size_t, int> processes_;
    std::unordered_set<std::string_view> hosts_;
    std::array<KnownPrefix, 2048> known_prefixes_;
    std::array<KnownLabel, 2048> known_labels_; ///< in front of streams_, since every line asks
};

} // namespace preflight::triage
