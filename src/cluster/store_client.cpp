#include "cluster/store_client.h"

#include <cerrno>
#include <cstring>

namespace preflight {
namespace {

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

template <class Number>
std::string raw(Number number) {
    return {reinterpret_cast<const char*>(&number), sizeof number}; // the store uses the machine's own byte order
}

std::string framed(const std::string& text) { return raw<std::uint64_t>(text.size()) + text; }

std::string framed(const Strings& texts) {
    std::string bytes = raw<std::uint64_t>(texts.size());
    for (const std::string& text : texts) bytes += framed(text);
    return bytes;
}

} // namespace

StoreClient::StoreClient(const std::string& host, int port, Deadline limit) : limit_(limit) {
    constexpr std::uint32_t magic = 0x3C85F7CE;
    constexpr double seconds_for_one_of_several = 5;
    TcpError error{EHOSTUNREACH};
    const Strings addresses = addresses_of(host, limit);
    for (const std::string& address : addresses) {
        try {
            stream_ = TcpStream();
            stream_.connect(address, port,
                            &address == &addresses.back() ? limit
                                                          : std::min(limit, deadline_in(seconds_for_one_of_several)));
            stream_.send(static_cast<char>(greet) + raw(magic), limit); // in one write, or the server drops us
            return;
        } catch (const TcpError& failure) {
            error = failure;
        }
    }
    throw TcpError{error.code};
}

std::uint64_t StoreClient::receive_number() {
    std::uint64_t number = 0;
    std::memcpy(&number, stream_.receive(sizeof number, limit_).data(), sizeof number);
    return number;
}

void StoreClient::set(const std::string& key, const std::string& value) {
    stream_.send(static_cast<char>(set_key) + framed(key) + framed(value), limit_);
}

void StoreClient::append(const std::string& key, const std::string& value) {
    stream_.send(static_cast<char>(append_to) + framed(key) + framed(value), limit_);
}

std::int64_t StoreClient::add(const std::string& key, std::int64_t amount) {
    stream_.send(static_cast<char>(add_to) + framed(key) + raw(amount), limit_);
    return static_cast<std::int64_t>(receive_number());
}

bool StoreClient::has(const std::string& key) {
    stream_.send(static_cast<char>(check_keys) + framed(Strings{key}), limit_);
    return stream_.receive(1, limit_)[0] == 0;
}

bool StoreClient::wait(const Strings& keys, Deadline deadline) {
    stream_.send(static_cast<char>(wait_for) + framed(keys), limit_);
    const bool answered = stream_.wait_readable(deadline);
    if (!answered) stream_.send(std::string(1, cancel_wait), limit_);
    const bool present = stream_.receive(1, limit_)[0] == 0;
    if (present && !answered) stream_.receive(1, limit_); // the keys came as we gave up, so both replies did
    return present;
}

void StoreClient::get(const Strings& keys, std::size_t most,
                      const std::function<void(std::size_t, const std::string&)>& receive) {
    stream_.send(static_cast<char>(get_keys) + framed(keys), limit_);
    for (std::size_t i = 0; i < keys.size(); ++i) {
        std::uint64_t left = receive_number();
        const std::string value = stream_.receive(std::min<std::uint64_t>(left, most + 1), limit_);
        for (left -= value.size(); left > 0;)
            left -= stream_.receive(std::min<std::uint64_t>(left, most), limit_).size();
        receive(i, value);
    }
}

} // namespace preflight
