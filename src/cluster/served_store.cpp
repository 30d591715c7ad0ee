#include "cluster/served_store.h"

#include <cerrno>
#include <thread>

#include "cluster/paths.h"
#include "cluster/store_client.h"
#include "cluster/store_protocol.h"
#include "cluster/store_service.h"
#include "probe/resource_limits.h"

namespace preflight {
namespace {

class ServedStore : public Exchange {
public:
    ServedStore(StoreClient store, const Meeting& meeting) : store_(std::move(store)) {
        rank_ = meeting.rank;
        size_ = meeting.size;
    }

    void put(const std::string& key, const std::string& value) override {
        with_first_node([&] { store_.set(store_protocol::members_key(rank_, key), value); });
    }

    void gather(const std::vector<int>& ranks, const std::string& key, Deadline deadline,
                const Receiver& receive) override {
        const Strings keys = mapped(ranks, [&](int rank) { return store_protocol::members_key(rank, key); });
        with_first_node([&] {
            // Values are fetched in batches, and a member of an early one may give up while a later one is awaited.
            if (keys.size() > store_protocol::most_keys) store_.wait(keys, deadline);
            store_.collect(keys, deadline, [&](std::size_t i, const std::string& value) { receive(ranks[i], value); });
        });
    }

    /// This closes the port too, long before any node hears the verdict. So a launcher that is quick to start finds
    /// nothing there, and tries again until node 0's launcher listens.
    std::vector<int> close_membership() override {
        put(store_protocol::closed_key, "");
        std::vector<int> twice;
        with_first_node([&] { twice = store_.numbers_in(store_protocol::members_key(0, store_protocol::twice_key)); });
        return twice;
    }

    void leave(const LeavingPlan& leaving) override {
        put(store_protocol::left_key, "");
        if (rank_ != 0) return;
        // The store goes with this process, and a node that has not read the verdict by then would not go.
        gather(leaving.ranks, store_protocol::left_key,
               leaving.all_will_leave ? leaving.latest : std::max(leaving.soon, deadline_in(0.5)),
               [](int /*rank*/, const std::string& /*value*/) {});
    }

private:
    static void with_first_node(const std::function<void()>& call) {
        try {
            call();
        } catch (const TcpError& error) {
            throw Unknown{"the connection to node 0 broke: " + error.text()};
        }
    }

    StoreClient store_;
};

/// Debian's /etc/hosts gives a node's own name 127.0.1.1, which is not where the others will call.
Strings addresses_to_listen_on(const Meeting& meeting, Strings addresses, const Strings& own_addresses) {
    const auto is_loopback = [](const std::string& text) {
        return Address::parse(text).value_or(Address{}).is_loopback();
    };
    if (meeting.host != "localhost" && !Address::parse(meeting.host) && all(addresses, is_loopback))
        for (const std::string& own : own_addresses) add_once(addresses, own);
    return addresses;
}

/// One attempt after another, each of which may get further than the last.
class Arrival {
public:
    explicit Arrival(const MeetingPlan& plan) : plan_(&plan) {}

    /// Nothing if it is worth trying again.
    std::optional<JoinedMeeting> try_once() {
        const Fact<Meeting> meeting = attempt(plan_->find);
        if (!meeting.known()) return held_up(meeting.reason());
        if (meeting->size == 1) // nobody will call, and the name need never resolve
            return JoinedMeeting{.exchange = serve({.host = "127.0.0.1"}, {"127.0.0.1"})};
        JoinedMeeting joined{.host = meeting->host, .addresses = addresses_of(meeting->host, soon())};
        if (joined.addresses.empty()) return held_up(sformat("node 0's name, {}, does not resolve", meeting->host));
        if (meeting->rank == 0)
            joined.exchange = serve(*meeting, addresses_to_listen_on(*meeting, joined.addresses, plan_->own_addresses));
        // A node 0 that cannot listen there calls too, so that the true one hears of the mistake.
        if (!joined.exchange) joined.exchange = call(*meeting, joined.addresses);
        if (!joined.exchange) return std::nullopt;
        return joined;
    }

    /// A refusal says more than the silence that follows when node 0 has gone.
    const std::string& obstacle() const { return refusal_.empty() ? obstacle_ : refusal_; }

private:
    /// An address may be stale and answer nothing, so one attempt does not get all of the time.
    Deadline soon() const { return std::min(std::max(plan_->give_up, deadline_in(0.2)), deadline_in(15)); }

    std::nullopt_t held_up(const std::string& obstacle) {
        obstacle_ = obstacle;
        return std::nullopt;
    }

    /// Null if none of the addresses is this node's.
    std::unique_ptr<Exchange> serve(const Meeting& meeting, const Strings& addresses) const {
        TcpServer server;
        Strings bound;
        int port = meeting.port;
        for (const std::string& address : addresses) {
            try {
                port = server.listen(address, port);
                bound.push_back(address);
            } catch (const TcpError& error) {
                if (error.code != EADDRINUSE && error.code != EACCES) continue;
                throw Unknown{sformat("node 0 cannot listen on port {} of {}: {}", port, address, error.text())};
            }
        }
        if (bound.empty()) return nullptr;
        const std::map<Resource, Limit> limits = read_resource_limits();
        if (const Limit* files = lookup(limits, Resource::open_files))
            set_soft_limit(Resource::open_files, files->hard);
        const std::string own_pass = random_token();
        std::thread([running = std::move(server), meeting, own_pass]() mutable {
            StoreService service(meeting, own_pass);
            running.serve(service);
        }).detach();
        return join_own_store(meeting, bound, port, own_pass);
    }

    std::unique_ptr<Exchange> join_own_store(const Meeting& meeting, const Strings& addresses, int port,
                                             const std::string& own_pass) const {
        for (;;) {
            try {
                StoreClient store(addresses, port, soon(), plan_->limit);
                store.greet_first_node(0, meeting.size, own_pass, soon());
                return std::make_unique<ServedStore>(std::move(store), meeting);
            } catch (const TcpError& error) { // a reset means that strangers have crowded it out
                if (error.code != ECONNRESET || has_passed(plan_->give_up))
                    throw Unknown{sformat("node 0 cannot reach its own port {}: {}", port, error.text())};
            }
        }
    }

    std::unique_ptr<Exchange> call(const Meeting& meeting, const Strings& addresses) {
        const std::string place = sformat("port {} of {}", meeting.port, meeting.host);
        try {
            StoreClient store(addresses, meeting.port, soon(), plan_->limit);
            const std::string refusal = store.greet_first_node(meeting.rank, meeting.size, meeting.pass, soon());
            if (refusal.empty()) return std::make_unique<ServedStore>(std::move(store), meeting);
            refusal_ = sformat("node 0, at {}, turns this node away, because {}", place, refusal);
        } catch (const TcpError& error) {
            obstacle_ = meeting.rank == 0
                            ? sformat("this node has node rank 0, and the meeting point {} is not its own address",
                                      meeting.host)
                            : sformat("node 0 does not answer at {} ({})", place, error.text());
        }
        return nullptr;
    }

    const MeetingPlan* plan_;
    std::string obstacle_;
    std::string refusal_;
};

} // namespace

JoinedMeeting join_meeting(const MeetingPlan& plan) {
    const Deadline start = deadline_in(0);
    Arrival arrival(plan);
    for (double pause = 0.01;; pause = std::min(pause * 1.3, 0.5)) {
        if (std::optional<JoinedMeeting> joined = arrival.try_once()) return std::move(*joined);
        if (has_passed(plan.give_up))
            throw Unknown{sformat("after {:.0f} s, {}", Seconds(deadline_in(0) - start).count(), arrival.obstacle())};
        std::this_thread::sleep_until(std::min(plan.give_up, deadline_in(pause)));
    }
}

} // namespace preflight
