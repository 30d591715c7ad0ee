// Runs work that may hang or crash in child processes, side by side, under one deadline.
#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "base/text.h"
#include "os/deadline.h"

namespace preflight {

inline constexpr std::size_t largest_child_output = 32 << 20;

struct ChildTask {
    std::function<std::string()> work;
    bool prints = false; ///< it keeps the standard descriptors, and the process group that may write to a terminal
    /// Runs in the parent as soon as the child has given all of its output, while the others still work.
    std::function<void(const std::string& output)> receive;
    /// For work in a driver, which may be slow and sound. The timeout then counts from the child's last progress: a
    /// call that returned, or another device that it opened. This says how many timeouts it may go without any, and is
    /// asked again as the other children answer.
    std::function<double()> patience;
};

/// Progress keeps a child going for at most this many timeouts.
inline constexpr double most_timeouts_with_progress = 2.5;

struct ChildFailure {
    enum class Kind { not_started, hung, ended };

    Kind kind = Kind::ended;
    std::string step;       ///< the call or file that it was at
    bool in_driver = false; ///< a driver's call hung or crashed; neither our own code nor a signal from outside did it
    std::string detail;     ///< the deadline, or the signal

    bool hung() const { return kind == Kind::hung; }
};

struct ChildResult {
    std::string output;
    std::optional<ChildFailure> failure;
    bool delivered = false; ///< the output is whole, even if the child hung afterwards
    int left_behind = 0;    ///< the id of a child that was killed, and has not ended yet
};

/// Starts the tasks, and ends those that are still running when it goes. No child holds the caller's descriptors, so
/// one that is stuck in the kernel can be left behind.
class Children {
public:
    Children(std::vector<ChildTask> tasks, Seconds timeout);
    Children(const Children&) = delete;
    Children& operator=(const Children&) = delete;
    ~Children();

    /// Waits for them. One result for each task, in order.
    std::vector<ChildResult> finish();

private:
    struct State;
    std::unique_ptr<State> state_;
};

/// `meanwhile` runs once they have started.
std::vector<ChildResult> run_children(const std::vector<ChildTask>& tasks, Seconds timeout,
                                      const std::function<void()>& meanwhile = {});

/// In a child, gives the output now, so that what follows cannot lose it. The work's result is then ignored.
void deliver(std::string_view output);

/// In a child, says what comes next, so that the parent can name it if it never returns.
void note_step(std::string_view step);

/// While one of these lives, a hang or crash of the child is the driver's. Let it span that one call and no more.
class DriverCall {
public:
    explicit DriverCall(std::string_view call);
    DriverCall(const DriverCall&) = delete;
    DriverCall& operator=(const DriverCall&) = delete;
    ~DriverCall();
};

} // namespace preflight
