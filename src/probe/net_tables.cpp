#include "probe/net_tables.h"

#include <cstring>
#include <set>

#include <linux/inet_diag.h>
#include <linux/netlink.h>
#include <linux/sock_diag.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include "base/lists.h"
#include "os/files.h"
#include "os/read_buffer.h"

namespace preflight {
namespace {

/// Returns whether the kernel gave them all. One without tcp_diag does not.
bool ask_for_listeners(std::uint8_t family, std::set<int>& ports) {
    struct Request {
        nlmsghdr header{sizeof(Request), SOCK_DIAG_BY_FAMILY, NLM_F_REQUEST | NLM_F_DUMP, 1, 0};
        inet_diag_req_v2 sockets{};
    };
    const Request request{
        .sockets = {.sdiag_family = family, .sdiag_protocol = IPPROTO_TCP, .idiag_states = 1 << TCP_LISTEN}};
    const Descriptor kernel(socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_SOCK_DIAG));
    if (!kernel.is_open() || send(kernel.get(), &request, sizeof request, 0) < 0) return false;
    const ReadBuffer block;
    for (ssize_t count = 0; (count = recv(kernel.get(), block.data(), block.size(), MSG_DONTWAIT)) > 0;) {
        std::string_view rest(block.data(), static_cast<std::size_t>(count));
        for (nlmsghdr header{}; rest.size() >= NLMSG_LENGTH(sizeof(int));) {
            std::memcpy(&header, rest.data(), sizeof header);
            const std::string_view body = rest.substr(sizeof header, header.nlmsg_len - sizeof header);
            if (header.nlmsg_type == NLMSG_DONE) return body.starts_with(std::string(sizeof(int), '\0')); // its errno
            inet_diag_msg listener{};
            if (header.nlmsg_type != SOCK_DIAG_BY_FAMILY || body.size() < sizeof listener) return false;
            std::memcpy(&listener, body.data(), sizeof listener);
            ports.insert(ntohs(listener.id.idiag_sport));
            rest.remove_prefix(std::min<std::size_t>(NLMSG_ALIGN(header.nlmsg_len), rest.size()));
        }
    }
    return false;
}

/// The slow way: to fill these files the kernel walks its whole table of connections.
void read_listeners(std::set<int>& ports) {
    constexpr std::string_view listen_state = "0A";
    if (!path_exists("/proc/net/tcp")) throw Unknown{"/proc/net/tcp cannot be read"};
    for (const char* path : {"/proc/net/tcp", "/proc/net/tcp6"})
        for (const Strings& socket : read_table(path))
            if (socket.size() > 3 && socket[3] == listen_state)
                ports.insert(static_cast<int>(parse_integer(split(socket[1], ":").back(), 16).value_or(0)));
}

} // namespace

std::vector<Strings> read_table(const std::string& path) {
    constexpr std::size_t largest_table = 64 << 20;
    const std::string text = read_file(path, largest_table).value_or("");
    return mapped(words(text, "\n"), [](const std::string& line) { return words(line); });
}

std::vector<int> listening_ports() {
    std::set<int> ports;
    if (!ask_for_listeners(AF_INET, ports) || !ask_for_listeners(AF_INET6, ports)) read_listeners(ports);
    return {ports.begin(), ports.end()};
}

} // namespace preflight
