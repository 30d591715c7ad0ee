// What the ranks of one launch on one node share, through private files, so that the work is done and shown once.
#pragma once

#include <functional>

#include "facts/facts.h"
#include "os/deadline.h"
#include "os/files.h"

namespace preflight {

/// If there is no safe place for the files, or this is not one of several ranks, each method does the unshared thing.
class LaunchShare {
public:
    enum class Work { probes, trials };

    LaunchShare() = default;
    /// `request` is whatever else must be equal for two processes to share: their command line.
    LaunchShare(const Environment& environment, const std::string& request, Seconds timeout);

    bool is_open() const { return folder_.is_open(); }

    /// What an earlier rank has just left, if it had the same devices and variables. Otherwise nothing, after calling
    /// `make` and leaving its result for the others. A rank takes a result once: its next check gets a new one.
    std::optional<Facts> take_or_leave(Work work, TimeBudget& patience, const std::function<Facts()>& make) const;

    /// Calls `show` with, for each item, whether no other rank has shown it. One rank at a time, so that none can exit
    /// and have the launcher end the rank that is still printing.
    void show_once(const Strings& items, const std::function<void(const std::vector<bool>& is_new)>& show) const;

private:
    Descriptor open_locked(const std::string& key, Seconds patience) const;

    Descriptor folder_;
    std::string launch_;
    std::string rank_;
    std::string driver_variables_;
    std::string visible_gpus_;
    std::int64_t started_ = 0;        ///< in ticks since the boot
    bool may_restart_unseen_ = false; ///< the launcher may start its ranks again with the same variables
};

} // namespace preflight
