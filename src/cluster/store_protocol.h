// The wire format of c10d's TCPStore, from PyTorch 2.2. The store that node 0 serves has it too, after another
// greeting.
#pragma once

#include "base/text.h"

namespace preflight::store_protocol {

enum Opcode : char {
    greet = 0,
    set_key = 1,
    add_to = 4,
    check_keys = 5,
    wait_for = 6,
    append_to = 9,
    get_keys = 10,
    cancel_wait = 12
};

/// In one request for values.
inline constexpr std::size_t most_keys = 512;

/// The answers to check_keys and wait_for, and to cancel_wait.
inline constexpr char keys_are_there = 0;
inline constexpr char keys_are_not_there = 1;

/// A member sends this, its rank, the job's size and its pass. Node 0 answers with this, and with a text that says why
/// the member is turned away, or is empty.
inline constexpr std::string_view member_greeting = "ncclpreflight member 1\n";

/// A member can set only its own keys.
inline std::string members_key(std::int64_t rank, const std::string& name) { return sformat("{}/{}", rank, name); }
/// Rank 0 sets this once it waits for no more ranks.
inline constexpr const char* closed_key = "closed";
/// Each rank sets this once it needs the store no more.
inline constexpr const char* left_key = "left";
/// Among rank 0's keys, the ranks that were claimed twice.
inline constexpr const char* twice_key = "twice";

template <class Number>
std::string raw(Number number) {
    return {reinterpret_cast<const char*>(&number), sizeof number}; // the store uses the machine's own byte order
}

inline std::string framed(const std::string& text) { return raw<std::uint64_t>(text.size()) + text; }

inline std::string framed(const Strings& texts) {
    std::string bytes = raw<std::uint64_t>(texts.size());
    for (const std::string& text : texts) bytes += framed(text);
    return bytes;
}

} // namespace preflight::store_protocol
