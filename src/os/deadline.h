#pragma once

#include <algorithm>
#include <chrono>

namespace preflight {

using Seconds = std::chrono::duration<double>;
using Deadline = std::chrono::steady_clock::time_point;

inline Deadline later_by(Deadline start, Seconds time) {
    return start + std::chrono::duration_cast<Deadline::duration>(time);
}
inline Deadline deadline_in(Seconds time) { return later_by(std::chrono::steady_clock::now(), time); }
inline Deadline deadline_in(double seconds) { return deadline_in(Seconds(seconds)); }
inline bool has_passed(Deadline deadline) { return std::chrono::steady_clock::now() >= deadline; }

/// One time limit that several steps draw on. What happens between them, such as a live trial, costs nothing.
class TimeBudget {
public:
    explicit TimeBudget(Seconds whole) : whole_(whole), left_(whole) {}

    Seconds whole() const { return whole_; }
    /// Calls `step` with the time that it may take. After one that hung, the others still get a moment each.
    template <class Step>
    auto spend(Step step) {
        const Charge charge{.budget = this};
        return step(std::max(left_, std::min(whole_, Seconds(1))));
    }
    /// For time that a step spent on something with a deadline of its own.
    void give_back(Seconds time) { left_ += time; }

private:
    struct Charge {
        TimeBudget* budget;
        Deadline start = std::chrono::steady_clock::now();
        ~Charge() { budget->left_ -= std::chrono::steady_clock::now() - start; }
    };

    Seconds whole_;
    Seconds left_;
};

} // namespace preflight
