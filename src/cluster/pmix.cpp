// Values are fetched on demand from the rank that put them. A fence would send every digest to every node, and would
// never say which rank it was waiting for.
#include <condition_variable>
#include <deque>
#include <mutex>
#include <thread>

#include <pmix.h>

#include "cluster/exchange.h"
#include "cluster/messages.h"
#include "cluster/pmix_leaving.h"
#include "cluster/pmix_store.h"
#include "cluster/pmix_visit.h"
#include "os/open_library.h"

namespace preflight {
namespace {

/// One call that PMIx answers on its own thread. It is never freed, since that may be after we stopped waiting.
struct PmixCall {
    pmix_proc_t peer{};
    pmix_key_t key{};
    pmix_info_t option{};
    std::mutex mutex;
    std::condition_variable changed;
    bool answered = false;
    std::optional<std::string> value;

    void answer(std::optional<std::string> found) {
        const std::lock_guard lock(mutex);
        value = std::move(found);
        answered = true;
        changed.notify_all();
    }

    bool wait(Deadline deadline) {
        std::unique_lock lock(mutex);
        return changed.wait_until(lock, deadline, [&] { return answered; });
    }
};

void on_value(pmix_status_t status, pmix_value_t* value, void* call) {
    std::optional<std::string> text;
    if (status == PMIX_SUCCESS && value != nullptr && value->type == PMIX_BYTE_OBJECT)
        text.emplace(value->data.bo.bytes, std::min(value->data.bo.size, largest_message + 1));
    static_cast<PmixCall*>(call)->answer(text);
}

class Pmix : public Exchange {
public:
    explicit Pmix(const Environment& environment) : library_(pmix_libraries(environment)), visit_(environment) {
        if (!library_.loaded()) throw Unknown{library_.load_error()};
        require_store_fit_for_two_clients(environment, VENDOR_FUNCTION(library_, PMIx_Get_version)());
        require("PMIx_Init", VENDOR_FUNCTION(library_, PMIx_Init)(&self_, nullptr, 0));
        answer_delay_.find_connection();
        pmix_proc_t job = self_;
        job.rank = PMIX_RANK_WILDCARD;
        pmix_value_t* size = nullptr;
        pmix_key_t key = PMIX_JOB_SIZE;
        require("PMIx_Get", VENDOR_FUNCTION(library_, PMIx_Get)(&job, key, nullptr, 0, &size));
        rank_ = static_cast<int>(self_.rank);
        size_ = static_cast<int>(size->data.uint32);
    }

    void put(const std::string& key, const std::string& value) override {
        own_[key] = value;
        pmix_value_t bytes{.type = PMIX_BYTE_OBJECT};
        bytes.data.bo = {own_[key].data(), value.size()};
        pmix_key_t name{};
        full_key(key).copy(name, PMIX_MAX_KEYLEN);
        require("PMIx_Put", VENDOR_FUNCTION(library_, PMIx_Put)(PMIX_GLOBAL, name, &bytes));
        require("PMIx_Commit", VENDOR_FUNCTION(library_, PMIx_Commit)());
    }

    void gather(const std::vector<int>& ranks, const std::string& key, Deadline deadline,
                const Receiver& receive) override {
        std::map<int, PmixCall*> pending;
        for (const int rank : ranks) {
            if (rank != rank_) pending[rank] = nullptr;
            if (rank == rank_ && own_.contains(key)) receive(rank, own_.at(key));
        }
        // A node answers with what its rank has put so far, so a later key has to be asked for again.
        const std::chrono::duration<double> allowed = deadline - std::chrono::steady_clock::now();
        const double longest_pause = std::clamp(allowed.count() / 100, 0.005, 0.5);
        for (double pause = 0.002; !pending.empty(); pause = std::min(pause * 1.3, longest_pause)) {
            for (auto& [rank, call] : pending)
                if (call == nullptr) call = ask(rank, key);
            const Deadline next = std::min(deadline, deadline_in(pause));
            for (auto entry = pending.begin(); entry != pending.end();) {
                PmixCall* call = entry->second;
                const bool answered = call->wait(next);
                const bool found = answered && call->value;
                if (answered) entry->second = nullptr;
                if (found) receive(entry->first, *std::exchange(call->value, std::nullopt));
                if (answered && !found) seems_local_[entry->first] = !seems_local_[entry->first];
                entry = found ? pending.erase(entry) : std::next(entry);
            }
            if (has_passed(deadline) || visit_.is_ending()) return;
            if (!pending.empty()) std::this_thread::sleep_until(next);
        }
    }

    std::vector<int> close_membership() override { return {}; }

    void leave(const LeavingPlan& leaving) override {
        // A fence that some rank never enters stays open in the server, and the job's MPI_Init would complete it.
        if (leaving.all_will_leave)
            fence(leaving.latest);
        else
            std::this_thread::sleep_until(leaving.soon);
        // The program that comes next can start PMIx again only after this, and it too may block.
        PmixCall& finished = calls_.emplace_back();
        answer_delay_.hold_answer();
        std::thread([finalize = VENDOR_FUNCTION(library_, PMIx_Finalize), &finished] {
            finalize(nullptr, 0);
            finished.answer("");
        }).detach();
        answer_delay_.release_answer();
        finished.wait(std::max(leaving.latest, deadline_in(0.5)));
        visit_.wait_for_others(leaving.soon, std::max(leaving.latest, deadline_in(0.5)));
    }

private:
    std::string full_key(const std::string& key) const { return sformat("ncclpreflight.{}.{}", visit_.number(), key); }

    void fence(Deadline deadline) {
        PmixCall& call = calls_.emplace_back();
        const auto on_done = [](pmix_status_t /*status*/, void* done) { static_cast<PmixCall*>(done)->answer(""); };
        if (VENDOR_FUNCTION(library_, PMIx_Fence_nb)(nullptr, 0, nullptr, 0, on_done, &call) == PMIX_SUCCESS)
            call.wait(deadline);
    }

    void require(const char* call, pmix_status_t status) const {
        if (status != PMIX_SUCCESS)
            throw Unknown{sformat("{} returned {}", call, VENDOR_FUNCTION(library_, PMIx_Error_string)(status))};
    }

    PmixCall* ask(int rank, const std::string& key) {
        PmixCall& call = calls_.emplace_back();
        call.peer = self_;
        call.peer.rank = static_cast<pmix_rank_t>(rank);
        full_key(key).copy(call.key, PMIX_MAX_KEYLEN);
        // A rank of another node needs a refresh, and for one of its own node the server answers that with nothing.
        // PMIX_LOCAL_PEERS does not tell them apart with every store, so after a miss the other way is tried.
        std::string_view(seems_local_[rank] ? PMIX_IMMEDIATE : PMIX_GET_REFRESH_CACHE)
            .copy(call.option.key, PMIX_MAX_KEYLEN);
        call.option.value.type = PMIX_BOOL;
        call.option.value.data.flag = true;
        if (VENDOR_FUNCTION(library_, PMIx_Get_nb)(&call.peer, call.key, &call.option, 1, on_value, &call) !=
            PMIX_SUCCESS)
            call.answer(std::nullopt);
        return &call;
    }

    OpenLibrary library_;
    PmixVisit visit_;
    PmixAnswerDelay answer_delay_;
    pmix_proc_t self_{};
    std::map<int, bool> seems_local_; ///< by rank
    Environment own_;
    std::deque<PmixCall>& calls_ = *new std::deque<PmixCall>;
};

} // namespace

std::unique_ptr<Exchange> open_pmix(const Environment& environment) { return std::make_unique<Pmix>(environment); }

} // namespace preflight
