#include "os/children.h"

#include <array>
#include <climits>
#include <cmath>
#include <csignal>
#include <cstring>
#include <memory>
#include <numeric>
#include <utility>

#include <fcntl.h>
#include <poll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/fact.h"
#include "base/lists.h"
#include "os/files.h"
#include "os/read_buffer.h"

namespace preflight {
inline namespace child_process { // not anonymous, because Children::State holds these types

using Clock = std::chrono::steady_clock;

/// Shared with the child, so that it outlives a crash.
struct Progress {
    std::array<char, 512> step;
    Clock::time_point call_start;
    bool in_driver;
    bool delivered;
};

// Set in a child only.
Progress* own_progress = nullptr;
int own_pipe = -1;

struct Unmap {
    void operator()(Progress* progress) const { munmap(progress, sizeof *progress); }
};

struct Child {
    pid_t pid = -1;
    Descriptor pipe;
    std::unique_ptr<Progress, Unmap> progress;
    std::string output;
    std::optional<int> status;
    std::string start_error;
    std::optional<Strings> devices; ///< those that it has been seen to hold open
    Clock::time_point last_new_device;
};

struct Timing {
    Clock::time_point start;
    Seconds timeout{};
};

/// A caller that ignores SIGCHLD would have the kernel discard our children's statuses. COMMAND gets its setting back.
class DefaultChildSignal {
public:
    DefaultChildSignal() : previous_(std::signal(SIGCHLD, SIG_DFL)) {}
    DefaultChildSignal(const DefaultChildSignal&) = delete;
    DefaultChildSignal& operator=(const DefaultChildSignal&) = delete;
    ~DefaultChildSignal() { std::signal(SIGCHLD, previous_); }

private:
    void (*previous_)(int);
};

} // namespace child_process

namespace {

/// Closes every descriptor above stderr except `kept`. It needs Linux 5.9, and is much quicker than listing them.
bool close_range_around(int kept) {
    constexpr long close_range_call = 436; // the same on every architecture; old headers lack its name
    const auto close_from_to = [](int low, int high) {
        return low > high || syscall(close_range_call, low, high, 0) == 0;
    };
    return kept > STDERR_FILENO && close_from_to(STDERR_FILENO + 1, kept - 1) && close_from_to(kept + 1, INT_MAX);
}

/// Leaves /dev/null on the standard descriptors and the pipe, whose new number it returns.
int drop_callers_descriptors(int pipe, bool keep_standard) {
    const int kept = fcntl(pipe, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    const int null = open("/dev/null", O_RDWR);
    for (int standard = 0; standard <= STDERR_FILENO && !keep_standard; ++standard)
        if (null < 0 || dup2(null, standard) < 0) close(standard);
    if (close_range_around(kept)) return kept;
    std::vector<int> numbers = mapped(list_directory("/proc/self/fd"), [](const std::string& name) {
        return static_cast<int>(parse_integer(name).value_or(0));
    });
    if (numbers.empty()) {
        constexpr int guess_without_proc = 1024;
        numbers.resize(guess_without_proc);
        std::iota(numbers.begin(), numbers.end(), 0);
    }
    for (const int number : numbers)
        if (number > STDERR_FILENO && number != kept) close(number);
    return kept;
}

[[noreturn]] void be_child(const ChildTask& task, int pipe, Progress* progress, pid_t parent) {
    own_progress = progress;
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    if (getppid() != parent) _exit(EXIT_FAILURE);
    if (!task.prints) setpgid(0, 0);
    const rlimit no_core{0, 0};
    setrlimit(RLIMIT_CORE, &no_core);
    own_pipe = drop_callers_descriptors(pipe, task.prints);
    try {
        deliver(task.work());
    } catch (const std::exception& error) {
        note_step(error.what());
    } catch (const Unknown& unknown) {
        note_step(unknown.reason);
    }
    _exit(progress->delivered ? EXIT_SUCCESS : EXIT_FAILURE); // runs no vendor's exit handlers, which can hang too
}

Child start_child(const ChildTask& task) {
    Child child;
    void* page = mmap(nullptr, sizeof(Progress), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (page != MAP_FAILED) child.progress.reset(static_cast<Progress*>(page));
    std::array<int, 2> ends{};
    if (!child.progress || pipe2(ends.data(), O_CLOEXEC) != 0) {
        child.start_error = system_error_text();
        return child;
    }
    Descriptor read_end(ends[0]);
    const Descriptor write_end(ends[1]);
    const pid_t parent = getpid();
    child.pid = fork();
    if (child.pid == 0) be_child(task, write_end.get(), child.progress.get(), parent);
    if (child.pid < 0)
        child.start_error = system_error_text();
    else
        child.pipe = std::move(read_end);
    return child;
}

void read_some(Child& child) {
    const ReadBuffer block;
    const ssize_t count = read(child.pipe.get(), block.data(), block.size());
    if (count > 0) child.output.append(block.data(), static_cast<std::size_t>(count));
    if (count == 0 || (count < 0 && errno != EINTR) || child.output.size() > largest_child_output)
        child.pipe = Descriptor();
}

/// A driver that starts its devices one by one does so inside one call, and this is the only sign of it.
void look_for_new_devices(Child& child) {
    const bool is_first_look = !child.devices;
    Strings& seen = is_first_look ? child.devices.emplace() : *child.devices;
    const std::string folder = sformat("/proc/{}/fd/", child.pid);
    for (const std::string& number : list_directory(folder)) {
        std::array<char, 64> target{};
        if (readlink((folder + number).c_str(), target.data(), target.size() - 1) < 0) continue;
        const std::string path = target.data();
        if (!path.starts_with("/dev/") || contains(seen, path)) continue;
        seen.push_back(path);
        if (!is_first_look) child.last_new_device = Clock::now();
    }
}

Clock::time_point last_progress(const Child& child, const Timing& timing) {
    return std::max({timing.start, child.progress->call_start, child.last_new_device});
}

Clock::time_point deadline_of(const Child& child, const ChildTask& task, const Timing& timing) {
    if (!task.patience) return later_by(timing.start, timing.timeout);
    const double patience = task.patience();
    return std::min(later_by(last_progress(child, timing), patience * timing.timeout),
                    later_by(timing.start, std::max(patience, most_timeouts_with_progress) * timing.timeout));
}

void collect_output(std::vector<Child>& children, const std::vector<ChildTask>& tasks, const Timing& timing) {
    constexpr std::int64_t milliseconds_between_looks = 100;
    for (;;) {
        std::vector<pollfd> pipes;
        std::optional<Clock::time_point> deadline;
        for (std::size_t i = 0; i < children.size(); ++i) {
            pipes.push_back({children[i].pipe.get(), POLLIN, 0});
            if (children[i].pipe.is_open())
                deadline = std::max(deadline.value_or(timing.start), deadline_of(children[i], tasks[i], timing));
        }
        if (!deadline) return;
        const std::int64_t left = std::chrono::ceil<std::chrono::milliseconds>(*deadline - Clock::now()).count();
        // What is already in the pipes is read even after the deadline.
        const auto wait = static_cast<int>(std::clamp<std::int64_t>(left, 0, milliseconds_between_looks));
        const bool is_quiet = poll(pipes.data(), pipes.size(), wait) <= 0;
        if (is_quiet && left <= 0) return;
        for (std::size_t i = 0; i < pipes.size(); ++i) {
            if (is_quiet && tasks[i].patience && children[i].pipe.is_open()) look_for_new_devices(children[i]);
            if (pipes[i].revents == 0) continue;
            read_some(children[i]);
            if (!children[i].pipe.is_open() && children[i].progress->delivered && tasks[i].receive)
                tasks[i].receive(children[i].output);
        }
    }
}

/// The whole group, since a probe may have started a program of its own.
void end_unfinished(const std::vector<Child>& children) {
    for (const Child& child : children)
        if (child.pipe.is_open() && kill(-child.pid, SIGKILL) != 0) kill(child.pid, SIGKILL);
}

void reap(Child& child, Clock::time_point deadline) {
    while (child.pid > 0 && !child.status) {
        int status = 0;
        if (waitpid(child.pid, &status, WNOHANG) != 0)
            child.status = status;
        else if (Clock::now() < deadline)
            usleep(20); // its pipe has closed, so it is almost gone
        else
            return;
    }
}

bool is_crash(int status) {
    return !WIFSIGNALED(status) || contains(std::array{SIGSEGV, SIGBUS, SIGABRT, SIGFPE, SIGILL}, WTERMSIG(status));
}

std::optional<ChildFailure> failure_of(const Child& child, const ChildTask& task, const Timing& timing) {
    using Kind = ChildFailure::Kind;
    if (child.pid < 0) return ChildFailure{.kind = Kind::not_started, .step = "its start", .detail = child.start_error};
    const Progress& progress = *child.progress;
    if (progress.delivered && !child.pipe.is_open()) return std::nullopt;
    if (child.pipe.is_open() || !child.status) {
        // If the time went on earlier steps, the call that the deadline happened to meet is not to blame.
        const Seconds without_progress = deadline_of(child, task, timing) - last_progress(child, timing);
        const bool call_was_long = without_progress >= timing.timeout * (task.patience ? 0.9 : 0.25);
        const Seconds timeout = timing.timeout * (task.patience ? task.patience() : 1);
        return ChildFailure{.kind = Kind::hung,
                            .step = progress.step.data(),
                            .in_driver = progress.in_driver && call_was_long,
                            .detail = sformat("no answer within {:g} s", std::round(timeout.count() * 10) / 10)};
    }
    const int status = *child.status;
    return ChildFailure{.step = progress.step.data(),
                        .in_driver = progress.in_driver && is_crash(status),
                        .detail = WIFSIGNALED(status) ? strsignal(WTERMSIG(status))
                                                      : sformat("exit status {}", WEXITSTATUS(status))};
}

} // namespace

void deliver(std::string_view output) {
    if (own_progress == nullptr || own_progress->delivered) return;
    note_step("its answer");
    own_progress->delivered = write_all(own_pipe, output);
}

void note_step(std::string_view step) {
    if (own_progress == nullptr) return;
    own_progress->step.at(step.copy(own_progress->step.data(), own_progress->step.size() - 1)) = '\0';
}

DriverCall::DriverCall(std::string_view call) {
    if (own_progress == nullptr) return;
    note_step(call);
    own_progress->call_start = Clock::now();
    own_progress->in_driver = true;
}

DriverCall::~DriverCall() {
    if (own_progress != nullptr) own_progress->in_driver = false;
}

struct Children::State {
    DefaultChildSignal child_signal;
    std::vector<ChildTask> tasks;
    Timing timing;
    std::vector<Child> running;
};

Children::Children(std::vector<ChildTask> tasks, Seconds timeout) : state_(std::make_unique<State>()) {
    state_->tasks = std::move(tasks);
    state_->timing = {.start = Clock::now(), .timeout = timeout};
    state_->running = mapped(state_->tasks, start_child);
}

Children::~Children() { end_unfinished(state_->running); }

std::vector<ChildResult> Children::finish() {
    const Timing& timing = state_->timing;
    collect_output(state_->running, state_->tasks, timing);
    end_unfinished(state_->running);
    const auto give_up = std::max(later_by(timing.start, timing.timeout), deadline_in(0.5));
    std::vector<ChildResult> results;
    for (Child& child : std::exchange(state_->running, {})) {
        reap(child, give_up);
        results.push_back({.output = std::move(child.output),
                           .failure = failure_of(child, state_->tasks[results.size()], timing),
                           .delivered = child.progress && child.progress->delivered,
                           .left_behind = child.pid > 0 && !child.status ? child.pid : 0});
    }
    return results;
}

std::vector<ChildResult> run_children(const std::vector<ChildTask>& tasks, Seconds timeout,
                                      const std::function<void()>& meanwhile) {
    Children children(tasks, timeout);
    if (meanwhile) meanwhile();
    return children.finish();
}

} // namespace preflight
