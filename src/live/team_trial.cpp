#include "live/team_trial.h"

#include <array>
#include <atomic>
#include <thread>

#include <sys/wait.h>

#include "live/shared_value.h"

namespace preflight {
namespace {

constexpr std::chrono::milliseconds look_again{2};

/// Carries the id out of a child that keeps running.
class IdMailbox {
public:
    void post(const std::string& id) {
        id.copy(slot_->id.data(), slot_->id.size());
        slot_->is_full = true;
    }

    /// Empty if the child ends first.
    std::string wait(Deadline deadline) const {
        while (!slot_->is_full && !has_passed(deadline) && !has_child_ended()) std::this_thread::sleep_for(look_again);
        return slot_->is_full ? std::string(slot_->id.begin(), slot_->id.end()) : "";
    }

private:
    struct Slot {
        std::array<char, communicator_id_bytes> id;
        std::atomic<bool> is_full;
    };

    static bool has_child_ended() {
        siginfo_t child{};
        return waitid(P_ALL, 0, &child, WEXITED | WNOHANG | WNOWAIT) != 0 || child.si_pid != 0;
    }

    SharedValue<Slot> slot_;
};

} // namespace

ChildTrial<AllReduceTrial> take_seat(const Job& job, const AllReduceRequest& request, const Seat& seat,
                                     Deadline deadline, const std::function<void(const std::string& id)>& share_id) {
    IdMailbox mailbox;
    NcclLog log;
    const auto make = [&] {
        return try_all_reduce(request, log, seat, [&](const std::string& id) { mailbox.post(id); });
    };
    const auto pass_id_on = [&] {
        if (seat.id.empty()) share_id(mailbox.wait(deadline));
    };
    ChildTrial<AllReduceTrial> result =
        try_in_child(job, &Trials::all_reduce, make, deadline - std::chrono::steady_clock::now(), {}, pass_id_on);
    if (!result.trial.known() || result.trial->failure.empty()) return result;
    // An error on the network stops no kernel: it shows as a hang, and in the log.
    const std::string warning = last_warning_in(attempt([&] { return log.text(); }).value_or(""));
    if (!warning.empty()) result.trial->failure += sformat(" after the warning \"{}\"", warning);
    return result;
}

bool have_children_ended(Deadline deadline) {
    while (waitpid(-1, nullptr, WNOHANG) >= 0) {
        if (has_passed(deadline)) return false;
        std::this_thread::sleep_for(look_again);
    }
    return true;
}

} // namespace preflight
