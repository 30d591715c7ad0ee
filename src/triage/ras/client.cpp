#include "triage/ras/client.h"

#include <cerrno>

#include "base/error.h"

namespace preflight::triage {
namespace {

/// For a command that has one line as its answer.
std::string exchange_line(TcpStream& ras, const std::string& command, Deadline deadline) {
    constexpr std::size_t longest_line = 4096;
    ras.send(command + "\n", deadline);
    std::string answer;
    while (!answer.ends_with('\n') && answer.size() < longest_line) answer += ras.receive(1, deadline);
    return trim(answer);
}

} // namespace

RasClient::RasClient(const std::string& address, Deadline deadline) {
    constexpr int highest_port = 65535;
    std::string host = address;
    const std::size_t colon = address.rfind(':');
    if (colon != std::string::npos && (address.find(':') == colon || address[colon - 1] == ']')) {
        const std::int64_t port = parse_integer(address.substr(colon + 1)).value_or(0);
        if (port < 1 || port > highest_port) throw InputError(sformat("'{}' should be HOST:PORT", address));
        port_ = static_cast<int>(port);
        host.resize(colon);
    }
    if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
    if (host.empty()) throw InputError(sformat("'{}' should be HOST:PORT", address));
    // The job listens on one of the two, by what its own resolver said first.
    addresses_ = host == "localhost" ? Strings{"127.0.0.1", "::1"} : addresses_of(host, deadline);
    if (addresses_.empty()) throw InputError(sformat("the name '{}' does not resolve", host));
}

// Every rank of a node listens on the one port, and the kernel picks among them for each connection. A stopped rank
// takes its share and says nothing, so a silent connection is dropped for a fresh one, with growing patience.
std::string RasClient::status(bool wants_json, Deadline deadline) {
    constexpr double most_patience = 2;
    constexpr std::size_t longest_answer = std::size_t{1} << 30;
    NoAnswer failure{Silence::refused, "no time was left"};
    for (double patience = 0.2; !has_passed(deadline); patience = std::min(patience * 1.25, most_patience)) {
        bool worth_retrying = false;
        for (const std::string& address : addresses_) {
            bool connected = false;
            try {
                const Deadline soon = std::min(deadline, deadline_in(patience));
                TcpStream ras;
                ras.connect(address, port_, soon);
                connected = true;
                const std::string greeting = exchange_line(ras, "CLIENT PROTOCOL 2", soon);
                if (!greeting.starts_with("SERVER PROTOCOL "))
                    throw NoAnswer{Silence::other_thing, greeting.substr(0, 60)};
                exchange_line(ras, "TIMEOUT 1", deadline); // for a silent peer; RAS adds 5 s of its own
                if (wants_json)
                    exchange_line(ras, "SET FORMAT json", deadline); // an old release refuses, and gives text
                ras.send("VERBOSE STATUS\n", deadline);
                return ras.receive_all(longest_answer, deadline);
            } catch (const TcpError& error) {
                if (connected || failure.kind == Silence::refused)
                    failure = {connected ? Silence::no_answer : Silence::refused, error.text()};
                if (error.code == ETIMEDOUT) worth_retrying = true;
                if (connected && error.code != ETIMEDOUT && patience < most_patience) worth_retrying = true;
            }
        }
        if (!worth_retrying) break;
    }
    throw NoAnswer(failure);
}

} // namespace preflight::triage
