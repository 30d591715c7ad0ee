#include <chrono>
#include <cstdlib>

#include <unistd.h>

#include "base/error.h"
#include "cli/commands.h"
#include "cli/io.h"
#include "triage/render.h"
#include "triage/triage.h"

namespace preflight {
namespace {

/// Says how far the reading is, once it has taken a while, and clears that line at the end.
class ReadingProgress {
public:
    ReadingProgress() = default;
    ReadingProgress(const ReadingProgress&) = delete;
    ReadingProgress& operator=(const ReadingProgress&) = delete;
    ~ReadingProgress() {
        if (shown_) show_progress("");
    }

    void update(const std::string& file, std::uint64_t bytes) {
        if (Clock::now() - last_ < std::chrono::milliseconds(500)) return;
        last_ = Clock::now();
        shown_ = true;
        show_progress(sformat("read {}, now {}", size_text(bytes), base_name(file).substr(0, 50)));
    }

private:
    using Clock = std::chrono::steady_clock;

    Clock::time_point last_ = Clock::now();
    bool shown_ = false;
};

triage::Diagnosis read_logs(const Strings& paths) {
    ReadingProgress progress;
    return triage::triage_paths(paths,
                                [&](const std::string& file, std::uint64_t bytes) { progress.update(file, bytes); });
}

/// Where the job would listen if it had this environment.
std::string default_ras_address() {
    const char* address = std::getenv("NCCL_RAS_ADDR");
    return address != nullptr && *address != '\0' ? address : "localhost:28028";
}

} // namespace

Result run_triage(const Options& options, TimeBudget& /*budget*/) {
    Strings operands = options.operands;
    const bool has_input = options.running ? operands.size() <= 1 : !operands.empty() || isatty(STDIN_FILENO) == 0;
    if (!has_input)
        throw InputError("usage: ncclpreflight triage LOG..., or ncclpreflight triage --running [HOST:PORT]");
    if (operands.empty()) operands.push_back(options.running ? default_ras_address() : "-");

    const triage::Diagnosis diagnosis =
        options.running ? triage::triage_running(operands.front(), options.timeout) : read_logs(operands);
    const auto rendered = [diagnosis](Format format, const Style& style) {
        return format == Format::json ? triage::diagnosis_json(diagnosis)
                                      : triage::diagnosis_text(diagnosis, style.width, style.colour);
    };
    if (diagnosis.is_unsure()) {
        complain(triage::unread_text(diagnosis.unread_logs()));
        return {.render = rendered, .status = 2};
    }
    return {.render = rendered, .is_uneventful = !diagnosis.cause, .status = diagnosis.cause ? 1 : 0};
}

} // namespace preflight
