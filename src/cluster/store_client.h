// A client of the key-value store that torchrun's agent serves, or the job's first node.
#pragma once

#include <functional>

#include "os/tcp.h"

namespace preflight {

/// Every call throws TcpError.
class StoreClient {
public:
    /// Connects to the first of these addresses that answers. No call outlasts `limit`.
    StoreClient(const Strings& addresses, int port, Deadline connected_by, Deadline limit);

    // One of these two comes first.
    void greet_agent();
    /// Returns why node 0 turns this member away; empty if it does not.
    std::string greet_first_node(int rank, int size, const std::string& pass, Deadline deadline);

    void set(const std::string& key, const std::string& value);
    void append(const std::string& key, const std::string& value);
    std::int64_t add(const std::string& key, std::int64_t amount);
    bool has(const std::string& key);
    bool wait(const Strings& keys, Deadline deadline);
    /// Hands over the value of each key that is set in time. One that is too large is cut just above the limit.
    void collect(const Strings& keys, Deadline deadline,
                 const std::function<void(std::size_t index, const std::string&)>& receive);
    /// The numbers in this key's value; none if it is not set.
    std::vector<int> numbers_in(const std::string& key);

private:
    std::uint64_t receive_number(Deadline deadline);
    std::string receive_value();

    TcpStream stream_;
    Deadline limit_;
};

} // namespace preflight
