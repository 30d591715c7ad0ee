// What launchers, PyTorch and NCCL put before a message.
#pragma once

#include "base/text.h"

namespace preflight::triage {

inline constexpr int no_number = -1;

/// It points into the line.
struct Prefix {
    std::string label;            ///< all that tells this line's writer from others in the file
    std::size_t outer_length = 0; ///< of the label without the part that torchrun --tee adds
    std::string_view label_host;
    int task = no_number; ///< srun's or mpirun's number: a rank, or a node
    int local_rank = no_number;
    int rank = no_number;
    std::string_view host; ///< NCCL's own, like the pid
    int pid = no_number;
    std::string_view body;
};

Prefix parse_prefix(std::string_view line);

/// The number that the text starts with, or no_number.
int leading_number(std::string_view text);

/// As text.find(mark), for a mark of two or more bytes, but quick enough for every line of a log.
std::size_t find_mark(std::string_view text, std::string_view mark);
/// The word after `name`, such as " nranks ", in one of NCCL's messages; empty if it is not there.
std::string_view word_after(std::string_view message, std::string_view name);

/// A time without year or zone, since PyTorch logs neither.
struct Moment {
    double seconds = 0;
    bool has_fraction = false;
};

/// The first timestamp near the start of the line.
std::optional<Moment> moment_of(std::string_view line);
/// Negative if `to` is the earlier one; 0 if their precision cannot tell.
double seconds_between(const Moment& from, const Moment& to);

} // namespace preflight::triage
