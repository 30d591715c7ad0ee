// Reads logs line by line into a Record.
#pragma once

#include <array>

#include "triage/lines.h"
#include "triage/record.h"

namespace preflight::triage {

/// A larger number in a log is taken for noise.
inline constexpr int most_ranks = 1 << 18;

class Recorder {
public:
    /// Throws InputError, which names the log.
    void read(const std::string& name, const Source& source);
    const Record& record() const { return record_; }

private:
    struct Traceback {
        int open = 0;
        bool after_frame = false;
        bool ignored = false; ///< Python said "Exception ignored"
    };
    struct Writer {
        int stream = no_number;
        int process = no_number;
    };

    struct KnownPrefix {
        std::size_t key = 0;
        Writer writer;
    };

    void take(const Piece& piece);
    void take_info(const Piece& piece, std::size_t mark);
    void take_other(const Piece& piece);
    bool note_choice(const Piece& piece, std::string_view message);
    bool note_worker(int stream, std::string_view body);
    Match match_in_context(int stream, const Prefix& prefix);
    void add_event(const Piece& piece, const Prefix& prefix, Writer writer, const Match& match);
    Writer writer_of(const Piece& piece, const Prefix& prefix);
    Writer info_writer(const Piece& piece, std::size_t mark);
    int stream_of(const std::string& label);
    int process_of(const Prefix& prefix, int stream);
    Quote quote_of(const Piece& piece, std::string_view part) const;

    Record record_;
    std::unordered_map<std::string, int> streams_; ///< of the current file, like the next four
    std::array<KnownPrefix, 2048> known_prefixes_;
    std::map<std::pair<int, int>, Traceback> tracebacks_;
    std::map<int, Worker> unfinished_workers_;
    std::map<std::array<int, 7>, std::size_t> events_;
    std::map<std::pair<int, std::string>, int> processes_;
    std::map<const Signature*, std::size_t> quotes_;
    int line_stream_ = no_number;
    std::uint64_t line_of_stream_ = 0;
    std::size_t consequences_ = 0;
};

} // namespace preflight::triage
