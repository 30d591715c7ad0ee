// Finds the snapshots in the lines of a file: each on one line or indented, after any prefix that a launcher added.
#pragma once

#include <functional>
#include <optional>

#include "base/text.h"

namespace preflight {

/// One snapshot that is yet to be parsed, or what kept a file from giving one.
struct SnapshotText {
    std::string text;
    std::string file;
    int line = 1;
    std::string other_lines; ///< on a file's last: a remark on the lines that were no snapshot
    std::string error;
};

class SnapshotSplitter {
public:
    SnapshotSplitter(std::string file, std::function<void(SnapshotText)> take)
        : file_(std::move(file)), take_(std::move(take)) {}

    /// With its newline.
    void add_line(std::string line);
    /// The bytes that may yet belong to the next snapshot.
    std::size_t held() const { return depth_ > 0 ? latest_->text.size() : before_first_.size(); }
    /// Gives the last snapshot, or if there was none the text that stood in its place.
    void finish();
    /// Gives only what is whole.
    void break_off();

private:
    void start(SnapshotText next);
    void add_other_line(const std::string& line);

    std::string file_;
    std::function<void(SnapshotText)> take_;
    int number_ = 0;
    std::optional<SnapshotText> latest_;
    int depth_ = 0;      ///< of the brackets that `latest_` has left open
    std::string prefix_; ///< before each of its lines
    std::string before_first_;
    Strings other_numbers_;
};

} // namespace preflight
