// How many communicators were alive at once on a node, from NCCL's INFO lines.
#pragma once

#include <map>
#include <unordered_map>

#include "base/text.h"

namespace preflight::triage {

class Communicators {
public:
    struct Peak {
        std::size_t count = 0;
        std::string host;
    };

    /// The message is what follows "NCCL INFO ".
    void note(int process, std::string_view message);
    /// On the node that had the most with two or more of its GPUs. `hosts` has one name for each process.
    Peak peak(const Strings& hosts) const;
    /// Whether there were too many to follow to the end.
    bool overflowed() const { return overflowed_; }

private:
    using Identity = std::size_t; ///< the same in every member of a communicator

    struct Handle {
        Identity identity = 0;
        bool alive = false;
        bool shares_node = false; ///< NCCL said that it has several local ranks
    };
    struct Change {
        Identity identity;
        int process;
        bool created;
        bool shares_node;
    };

    Identity identity_of(int process, std::string_view message) const;

    std::unordered_map<std::size_t, Handle> handles_;
    std::vector<Change> changes_;
    bool overflowed_ = false;
};

} // namespace preflight::triage
