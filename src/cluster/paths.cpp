#include "cluster/paths.h"

#include <atomic>
#include <cerrno>
#include <future>
#include <random>
#include <thread>

namespace preflight {
namespace {

constexpr std::size_t transfer_bytes = 256 << 10; // many full packets at any MTU

void answer_caller(TcpStream& caller, const std::string& token) {
    const Deadline deadline = deadline_in(10);
    if (caller.receive(token.size(), deadline_in(3)) != token) return;
    caller.send("+", deadline);
    caller.send(caller.receive(transfer_bytes, deadline), deadline);
}

void serve(const std::shared_ptr<TcpListener>& listener, const std::string& token) {
    constexpr int most_callers = 64;
    static std::atomic<int> callers = 0;
    const auto guarded = [](const auto& step) {
        try {
            step();
        } catch (const TcpError&) { // a caller's trouble is the caller's to report
            std::this_thread::sleep_for(std::chrono::milliseconds(1));
        }
    };
    for (;;)
        guarded([&] {
            const auto caller = std::make_shared<TcpStream>(listener->accept());
            if (callers >= most_callers) return;
            ++callers;
            std::thread([=] {
                guarded([&] { answer_caller(*caller, token); });
                --callers;
            }).detach();
        });
}

std::string with_scope(const std::string& address, const std::string& interface) {
    return address.starts_with("fe80:") ? address + "%" + interface : address;
}

PathResult result_of_connect(int error) {
    if (error == ETIMEDOUT) return PathResult::dropped;
    return error == ECONNREFUSED || error == EPERM || error == EACCES ? PathResult::refused : PathResult::unroutable;
}

PathTrial try_connection(const Digest& self, const Digest& peer, const ListenPoint& point,
                         const std::string& own_interface, Deadline deadline) {
    PathTrial trial{self.host, peer.host, point.interface, point.address, PathResult::wrong_peer};
    if (any(self.listen_points, [&](const ListenPoint& own) { return own.address == point.address; })) {
        trial.detail = "both nodes have this address";
        return trial;
    }
    if (point.port == 0)
        return {self.host, peer.host, point.interface, point.address, PathResult::refused, "it could not listen there"};
    TcpStream stream;
    try {
        trial.result = PathResult::dropped;
        stream.connect(with_scope(point.address, own_interface), point.port, deadline);
        trial.result = PathResult::wrong_peer;
        stream.send(peer.token, deadline);
        if (stream.receive(1, deadline) != "+") return trial;
        trial.result = PathResult::stalls;
        const std::string payload(transfer_bytes, 'x');
        stream.send(payload, deadline);
        if (stream.receive(transfer_bytes, deadline) == payload) trial.result = PathResult::works;
    } catch (const TcpError& error) {
        if (trial.result == PathResult::dropped) trial.result = result_of_connect(error.code);
        trial.detail = error.text();
    }
    return trial;
}

NameTrial try_name(const Digest& self, const Digest& peer, Deadline deadline) {
    const auto is_real = [](const std::string& text) {
        return !Address::parse(text).value_or(Address{}).is_loopback();
    };
    return {self.host, peer.host, any(addresses_of(peer.host, deadline), is_real)};
}

} // namespace

std::string random_token() {
    std::random_device random;
    return sformat("{:08x}{:08x}{:08x}{:08x}", random(), random(), random(), random());
}

void start_listening(std::vector<ListenPoint>& listen_points, const std::string& token) {
    for (ListenPoint& point : listen_points) {
        try {
            const auto listener = std::make_shared<TcpListener>(with_scope(point.address, point.interface));
            point.port = listener->port();
            std::thread(serve, listener, token).detach();
        } catch (const TcpError&) {
            point.port = 0;
        }
    }
}

std::vector<ListenPoint> listen_points_for(const Facts& facts) {
    constexpr std::size_t most_points = 6;
    const Plan plan = make_plan(facts);
    if (!plan.sockets.known() || !plan.sockets->bootstrap) return {};
    std::vector<ListenPoint> listen_points = {
        {plan.sockets->bootstrap->interface.name, plan.sockets->bootstrap->address.text()}};
    const Network& network = *facts.system->network;
    for (const bool default_route : {true, false})
        for (const Interface& interface : network.interfaces) {
            if (listen_points.size() == most_points || !interface.running || interface.default_route != default_route)
                continue;
            const InterfaceAddress* entry =
                first(network.addresses, [&](const InterfaceAddress& a) { return a.interface == interface.name; });
            if (entry != nullptr && !entry->address.is_loopback() && !entry->address.is_link_local() &&
                interface.name != listen_points.front().interface)
                listen_points.push_back({interface.name, entry->address.text()});
        }
    return listen_points;
}

TrialResults try_paths(const Digest& self, const std::vector<Digest>& peers, const Strings& interfaces,
                       Deadline deadline) {
    std::vector<std::future<PathTrial>> paths;
    std::vector<std::future<NameTrial>> names;
    for (const Digest& peer : peers) {
        if (interfaces.empty() && peer.host != self.host)
            names.push_back(std::async(std::launch::async, try_name, self, peer, deadline));
        for (const ListenPoint& point : peer.listen_points) {
            const bool wanted =
                interfaces.empty() ? &point == peer.listen_points.data() : contains(interfaces, point.interface);
            if (!wanted || self.listen_points.empty()) continue;
            const std::string own_interface =
                interfaces.empty() ? self.listen_points.front().interface : point.interface;
            paths.push_back(std::async(std::launch::async, try_connection, self, peer, point, own_interface, deadline));
        }
    }
    TrialResults results;
    for (std::future<PathTrial>& path : paths) results.paths.push_back(path.get());
    for (std::future<NameTrial>& name : names) results.names.push_back(name.get());
    return results;
}

} // namespace preflight
