// The store outlives a restart of the workers, and their restart counts differ. So rank 0 opens a new epoch for each
// attempt, every key lives under its epoch, and no rank joins one that is closed.
#include <thread>

#include "base/lists.h"
#include "cluster/exchange.h"
#include "cluster/store_client.h"
#include "cluster/store_protocol.h"

namespace preflight {
namespace {

constexpr const char* epoch_key = "/ncclpreflight/epoch";

int number_variable(const Environment& environment, const char* name) {
    const auto number = parse_integer(variable_text(environment, name));
    if (!number || *number < 0 || *number > INT32_MAX) throw Unknown{sformat("{} is not a number", name)};
    return static_cast<int>(*number);
}

template <class Call>
auto with_store(Call call) {
    try {
        return call();
    } catch (const TcpError& error) {
        throw Unknown{"torchrun's store at MASTER_ADDR: " + error.text()};
    }
}

class TorchStore : public Exchange {
public:
    TorchStore(const Environment& environment, Deadline limit)
        : store_(addresses_of(variable_text(environment, "MASTER_ADDR"), limit),
                 number_variable(environment, "MASTER_PORT"), limit, limit) {
        store_.greet_agent();
        rank_ = number_variable(environment, "RANK");
        size_ = number_variable(environment, "WORLD_SIZE");
        if (rank_ >= size_) throw Unknown{"RANK lies outside WORLD_SIZE"};
        if (rank_ == 0) epoch_ = seen_epoch_ = store_.add(epoch_key, 1);
        settled_ = rank_ == 0;
    }

    void put(const std::string& key, const std::string& value) override {
        if (!settled_) early_[key] = value;
        if (epoch_ > 0 && !duplicate_) with_store([&] { store_.set(key_of(rank_, key), value); });
    }

    void gather(const std::vector<int>& ranks, const std::string& key, Deadline deadline,
                const Receiver& receive) override {
        with_store([&] {
            if (!settled_ && !settle(key, deadline)) return;
            store_.collect(mapped(ranks, [&](int rank) { return key_of(rank, key); }), deadline,
                           [&](std::size_t i, const std::string& value) { receive(ranks[i], value); });
        });
    }

    std::vector<int> close_membership() override {
        return with_store([&] {
            store_.set(key_of(0, store_protocol::closed_key), "");
            return store_.numbers_in(key_of(0, store_protocol::twice_key));
        });
    }

    void leave(const LeavingPlan& leaving) override {
        put(store_protocol::left_key, "");
        // An agent takes the store with it when one of its workers fails, so none on rank 0's node may go first.
        if (rank_ == 0) {
            gather(leaving.ranks, store_protocol::left_key, leaving.soon,
                   [](int /*rank*/, const std::string& /*value*/) {});
            put("all-left", "");
        }
        get(0, "all-left", leaving.soon);
    }

private:
    std::string key_of(int rank, const std::string& key) const {
        return sformat("/ncclpreflight/{}/{}/{}", epoch_, rank, key);
    }

    void join_newest_epoch() {
        const std::int64_t newest = store_.add(epoch_key, 0);
        if (newest == std::exchange(seen_epoch_, newest)) return;
        epoch_ = newest;
        if (store_.has(key_of(0, store_protocol::closed_key))) {
            epoch_ = 0;
            return;
        }
        duplicate_ = store_.add(key_of(rank_, "joined"), 1) > 1;
        if (duplicate_) store_.append(key_of(0, store_protocol::twice_key), sformat(" {}", rank_));
        for (const auto& [key, value] : Environment(early_)) put(key, value);
    }

    /// An open epoch may be that of a rank 0 which was killed, so look for a newer one until rank 0 first answers.
    bool settle(const std::string& awaited, Deadline deadline) {
        for (double pause = 0.005; !settled_ && !has_passed(deadline); pause = std::min(pause * 1.5, 1.0)) {
            join_newest_epoch();
            const Deadline next = std::min(deadline, deadline_in(pause));
            if (epoch_ > 0) settled_ = store_.wait({key_of(0, awaited)}, next);
            if (epoch_ == 0) std::this_thread::sleep_until(next);
        }
        return settled_;
    }

    StoreClient store_;
    std::int64_t epoch_ = 0; ///< 0 until one is joined
    std::int64_t seen_epoch_ = 0;
    bool settled_ = false;
    bool duplicate_ = false;
    Environment early_; ///< what to put again in a newer epoch
};

} // namespace

std::unique_ptr<Exchange> open_torch_store(const Environment& environment, Deadline deadline) {
    return with_store([&] { return std::make_unique<TorchStore>(environment, deadline); });
}

} // namespace preflight
