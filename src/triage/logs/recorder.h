// Reads logs line by line into a Record.
#pragma once

#include "triage/logs/events.h"
#include "triage/logs/runs.h"
#include "triage/logs/tables.h"

namespace preflight::triage {

class Recorder {
public:
    /// False if it holds only ncclpreflight's own report. If the source throws, what it gave until then is kept.
    bool read(const std::string& name, const Source& source);
    const Record& record() const { return record_; }

private:
    void start_log();
    void start_run(const Piece& piece);
    bool take_json(const Piece& piece);
    void take_text(const Piece& piece);
    void take_info(const Piece& piece, std::size_t mark);
    void take_communicator(const Piece& piece, std::size_t mark, std::string_view message);
    void take_cut_traceback(std::uint64_t last_line);
    void take_plain(const Piece& piece);
    void skim(const Piece& piece);
    void study(const Piece& piece);
    bool is_own_report(const Piece& piece, int stream, std::string_view body);
    void take_start_step(const Piece& piece, int process);
    void take_progress(const Piece& piece, int stream);
    void take_message(const Piece& piece, const Prefix& prefix, Writer writer, const Reading& reading);
    int stream_of(const Piece& piece, const Prefix& prefix);

    Record record_;
    Writers writers_{record_};
    Events events_{record_};
    Tables tables_{record_, writers_};
    Runs runs_{record_};
    Tracebacks tracebacks_;
    Quote open_frame_; ///< the last frame that no exception has followed; its line is 0 if there is none
    int line_stream_ = no_number;
    std::uint64_t line_of_stream_ = 0;
    std::uint64_t lines_read_ = 0;
    std::uint64_t report_lines_ = 0; ///< of this file's, in ncclpreflight's own reports
    int lines_to_study_ = 0;         ///< what follows a message may belong to it
    int lines_to_date_ = 0;          ///< of the log's first ones, in which its start is looked for
    bool awaits_progress_ = false;   ///< of any stream
};

} // namespace preflight::triage
