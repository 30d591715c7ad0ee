#include "os/tcp_server.h"

#include <cerrno>

#include <netdb.h>
#include <netinet/tcp.h>
#include <poll.h>
#include <unistd.h>

#include "base/lists.h"
#include "os/read_buffer.h"
#include "os/socket_address.h"
#include "os/tcp.h"

namespace preflight {
namespace {

constexpr std::size_t most_strangers = 128;
/// Fewer than that, so that each caller has some turns in which to say who it is.
constexpr int callers_in_one_turn = 16;

template <class Value>
void set_socket_option(const Descriptor& socket, int level, int name, Value value) {
    setsockopt(socket.get(), level, name, &value, sizeof value);
}

void send_or_receive(const Descriptor& socket, Conversation& conversation) {
    std::string& output = conversation.output;
    ssize_t count = 0;
    if (output.empty()) {
        const ReadBuffer block;
        count = recv(socket.get(), block.data(), block.size(), 0);
        if (count > 0) conversation.input.append(block.data(), static_cast<std::size_t>(count));
    } else {
        count = send(socket.get(), output.data(), output.size(), MSG_NOSIGNAL);
        if (count > 0) output.erase(0, static_cast<std::size_t>(count));
    }
    if (count > 0 || (count < 0 && (errno == EAGAIN || errno == EINTR))) return;
    output.clear();
    conversation.is_over = true;
}

} // namespace

int TcpServer::listen(const std::string& address, int port) {
    addrinfo hints{};
    hints.ai_flags = AI_NUMERICHOST | AI_NUMERICSERV;
    hints.ai_socktype = SOCK_STREAM;
    addrinfo* found = nullptr;
    if (getaddrinfo(address.c_str(), std::to_string(port).c_str(), &hints, &found) != 0) throw TcpError{EINVAL};
    const std::unique_ptr<addrinfo, void (*)(addrinfo*)> place(found, freeaddrinfo);

    Descriptor listener(socket(place->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
    if (!listener.is_open()) throw TcpError{errno};
    // The callers' sockets inherit these.
    set_socket_option(listener, SOL_SOCKET, SO_REUSEADDR, 1);
    set_socket_option(listener, SOL_SOCKET, SO_LINGER, linger{.l_onoff = 1, .l_linger = 0});
    set_socket_option(listener, IPPROTO_TCP, TCP_NODELAY, 1);
    if (bind(listener.get(), place->ai_addr, place->ai_addrlen) != 0 || ::listen(listener.get(), SOMAXCONN) != 0 ||
        getsockname(listener.get(), place->ai_addr, &place->ai_addrlen) != 0)
        throw TcpError{errno};
    listeners_.push_back(std::move(listener));
    return ntohs(reinterpret_cast<const sockaddr_in*>(place->ai_addr)->sin_port); // IPv6 has it in the same place
}

void TcpServer::take_callers(const Descriptor& listener) {
    for (int i = 0; i < callers_in_one_turn; ++i) {
        sockaddr_storage storage{};
        socklen_t size = sizeof storage;
        auto* caller = reinterpret_cast<sockaddr*>(&storage);
        Descriptor socket(accept4(listener.get(), caller, &size, SOCK_NONBLOCK | SOCK_CLOEXEC));
        if (!socket.is_open()) {
            if (errno == EMFILE || errno == ENFILE) usleep(1000); // the caller stays in the queue, and poll says so
            return;
        }
        connections_.push_back({std::move(socket), {.caller = address_of(caller).value_or(Address{})}});
    }
}

void TcpServer::drop_finished(Service& service) {
    const auto is_strangers = [](const Connection& connection) { return !connection.conversation.is_welcome; };
    std::size_t strangers = count_of(connections_, is_strangers);
    const std::size_t room = service.takes_callers() ? most_strangers : 0;
    connections_.remove_if([&](const Connection& connection) {
        const Conversation& conversation = connection.conversation;
        const bool is_crowded_out = is_strangers(connection) && strangers-- > room;
        if (!is_crowded_out && !(conversation.is_over && conversation.output.empty())) return false;
        service.ended(conversation);
        return true;
    });
}

void TcpServer::serve(Service& service) {
    for (;;) {
        std::vector<pollfd> watched;
        watched.reserve(connections_.size() + listeners_.size());
        for (const auto& [socket, conversation] : connections_)
            watched.push_back({socket.get(), static_cast<short>(conversation.output.empty() ? POLLIN : POLLOUT), 0});
        for (const Descriptor& listener : listeners_) watched.push_back({listener.get(), POLLIN, 0});
        if (poll(watched.data(), watched.size(), -1) < 0 && errno != EINTR) return;

        auto result = watched.begin();
        for (auto& [socket, conversation] : connections_) {
            if ((result++)->revents == 0) continue;
            send_or_receive(socket, conversation);
            if (!conversation.is_over) service.answer(conversation);
            if (!service.takes_callers()) listeners_.clear();
        }
        for (const Descriptor& listener : listeners_)
            if ((result++)->revents != 0) take_callers(listener);
        drop_finished(service);
    }
}

} // namespace preflight
