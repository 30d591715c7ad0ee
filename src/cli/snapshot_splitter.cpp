#include "cli/snapshot_splitter.h"

#include <utility>

#include "base/lists.h"

namespace preflight {
namespace {

/// No text in JSON runs over the end of a line.
int brackets_opened_by(std::string_view line) {
    int opened = 0;
    bool in_text = false;
    for (std::size_t i = 0; i < line.size(); ++i) {
        if (line[i] == '\\')
            ++i;
        else if (line[i] == '"')
            in_text = !in_text;
        else if (!in_text && (line[i] == '{' || line[i] == '['))
            ++opened;
        else if (!in_text && (line[i] == '}' || line[i] == ']'))
            --opened;
    }
    return opened;
}

/// Where an object starts, if no JSON stands before it.
std::size_t start_of_object(const std::string& line) {
    const std::size_t brace = line.find_first_of("{\"");
    if (brace == std::string::npos || line[brace] != '{') return std::string::npos;
    const std::size_t next = line.find_first_not_of(" \t\r\n", brace + 1);
    return next == std::string::npos || line[next] == '"' ? brace : std::string::npos;
}

char last_mark_of(const std::string& line) {
    const std::size_t last = line.find_last_not_of(" \t\r\n");
    return last == std::string::npos ? ' ' : line[last];
}

/// What a launcher prints when all goes well.
bool is_progress_line(const std::string& line) {
    const bool is_slurms = starts_with_any(line, {"srun: ", "salloc: "}) && !has_text(line, "error");
    return is_slurms || has_text(line, "Warning: Permanently added");
}

} // namespace

void SnapshotSplitter::add_line(std::string line) {
    ++number_;
    const std::size_t brace = start_of_object(line);
    const bool starts_snapshot =
        brace != std::string::npos && (depth_ <= 0 || line.compare(brace, 9, "{\"schema\"") == 0);
    if (starts_snapshot) {
        prefix_ = line.substr(0, brace);
        line.erase(0, brace);
        // A line that ends in any other way is whole, or was cut.
        depth_ = contains(std::string_view("{[,"), last_mark_of(line)) ? brackets_opened_by(line) : 0;
        start({.text = std::move(line), .file = file_, .line = number_});
    } else if (depth_ > 0) {
        if (line.starts_with(prefix_)) line.erase(0, prefix_.size());
        depth_ += brackets_opened_by(line);
        latest_->text += line;
    } else {
        add_other_line(line);
    }
}

void SnapshotSplitter::add_other_line(const std::string& line) {
    if (!latest_) before_first_ += line;
    if (trim(line).empty() || is_progress_line(line)) return;
    const bool is_json = (has_text(line, "\":") || last_mark_of(line) == '}') && !has_text(line, "ncclpreflight: ");
    const bool continues_broken_one = latest_ && !latest_->error.empty();
    if (!is_json)
        other_numbers_.push_back(std::to_string(number_));
    else if (!continues_broken_one)
        start({.file = file_, .error = sformat("{}:{}: this is only a part of a snapshot", file_, number_)});
}

void SnapshotSplitter::start(SnapshotText next) {
    if (latest_) take_(std::move(*latest_));
    latest_ = std::move(next);
    before_first_.clear();
}

void SnapshotSplitter::finish() {
    if (!latest_) return take_({.text = std::move(before_first_), .file = file_});
    // Such a line may be all that a node had to say, as in "node3: ssh: connection refused".
    if (!other_numbers_.empty())
        latest_->other_lines = sformat("there is no whole snapshot on line {}", prose_list(other_numbers_));
    take_(std::move(*latest_));
}

void SnapshotSplitter::break_off() {
    if (latest_ && depth_ <= 0) take_(std::move(*latest_));
}

} // namespace preflight
