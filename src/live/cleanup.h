#pragma once

#include <functional>
#include <vector>

#include "base/fact.h"

namespace preflight {

/// Runs its steps in reverse order when it is destroyed, however the trial ends.
class Cleanup {
public:
    Cleanup() = default;
    Cleanup(const Cleanup&) = delete;
    Cleanup& operator=(const Cleanup&) = delete;
    ~Cleanup() {
        for (; !steps_.empty(); steps_.pop_back())
            attempt([&] {
                steps_.back()();
                return true;
            });
    }

    void add(std::function<void()> step) { steps_.push_back(std::move(step)); }

private:
    std::vector<std::function<void()>> steps_;
};

} // namespace preflight
