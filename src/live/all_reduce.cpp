#include "live/all_reduce.h"

#include <chrono>
#include <cstdlib>

#include <nccl.h>
#include <unistd.h>

#include "live/gpu_session.h"
#include "live/pattern.h"
#include "live/trial_child.h"

namespace preflight {
namespace {

#define NCCL_TRY(name, ...) check(#name, VENDOR_FUNCTION(nccl_, name)(__VA_ARGS__))

constexpr std::size_t chunk_bytes = 1 << 20;
constexpr std::size_t most_bytes_compared = 1 << 30; ///< of each GPU's; comparing takes far longer than the all-reduce
static_assert(sizeof(ncclUniqueId) == communicator_id_bytes);

/// One process drives all of its GPUs, each on its default stream, in place.
class AllReduce {
public:
    explicit AllReduce(const AllReduceRequest& request)
        : nccl_({request.library}), gpus_(request.gpus, request.visible), bytes_(request.bytes),
          ranks_(static_cast<int>(gpus_.size())), communicators_(gpus_.size()) {
        if (!nccl_.loaded()) throw Unknown{nccl_.load_error()};
        for (std::size_t gpu = 0; gpu < gpus_.size(); ++gpu) buffers_.push_back(gpus_.allocate(gpu, bytes_));
    }

    void connect_alone() {
        NCCL_TRY(ncclCommInitAll, communicators_.data(), ranks_, nullptr);
        for (ncclComm_t communicator : communicators_)
            cleanup_.add([this, communicator] { VENDOR_FUNCTION(nccl_, ncclCommDestroy)(communicator); });
    }

    std::string make_id() {
        ncclUniqueId id{};
        NCCL_TRY(ncclGetUniqueId, &id);
        return {std::begin(id.internal), std::end(id.internal)};
    }

    void connect(const Seat& seat) {
        first_rank_ = seat.first_rank;
        ranks_ = seat.ranks;
        ncclUniqueId id{};
        seat.id.copy(std::data(id.internal), sizeof id.internal);
        NCCL_TRY(ncclGroupStart);
        for (std::size_t gpu = 0; gpu < gpus_.size(); ++gpu) {
            gpus_.select(gpu);
            NCCL_TRY(ncclCommInitRank, &communicators_[gpu], ranks_, id, rank_of(gpu));
        }
        NCCL_TRY(ncclGroupEnd);
        for (ncclComm_t communicator : communicators_) cleanup_.add([this, communicator] { leave(communicator); });
    }

    std::uint64_t count_wrong_values() {
        const CudaLibrary& cuda = gpus_.cuda;
        const std::size_t compared = std::min(bytes_, most_bytes_compared);
        const Pattern pattern(ranks_, chunk_bytes / sizeof(float));
        for (std::size_t gpu = 0; gpu < gpus_.size(); ++gpu) {
            gpus_.select(gpu);
            const std::vector<float> own = pattern.of_rank(rank_of(gpu));
            for (std::size_t at = 0; at < compared; at += chunk_bytes)
                CUDA_TRY(cuMemcpyHtoD, buffers_[gpu] + at, own.data(), chunk_bytes);
        }
        run(1);
        const std::vector<float> expected = pattern.sum();
        std::vector<float> seen(expected.size());
        std::uint64_t wrong = 0;
        for (std::size_t gpu = 0; gpu < gpus_.size(); ++gpu) {
            gpus_.select(gpu);
            for (std::size_t at = 0; at < compared; at += chunk_bytes) {
                CUDA_TRY(cuMemcpyDtoH, seen.data(), buffers_[gpu] + at, chunk_bytes);
                for (std::size_t i = 0; i < seen.size(); ++i) wrong += seen[i] != expected[i] ? 1 : 0;
            }
        }
        return wrong;
    }

    std::uint64_t nanoseconds_for_one(int timed) {
        constexpr int warm_up = 2; // it also brings the processes into step
        run(warm_up);
        const auto start = std::chrono::steady_clock::now();
        run(timed);
        const std::chrono::nanoseconds taken = std::chrono::steady_clock::now() - start;
        return static_cast<std::uint64_t>(std::max<std::int64_t>(1, taken.count() / timed));
    }

    /// What NCCL's own model gives for one. Nothing is launched.
    Fact<std::uint64_t> nanoseconds_by_nccl() {
        try {
            const auto simulate = VENDOR_FUNCTION(nccl_, ncclGroupSimulateEnd);
            ncclSimInfo_t answer = NCCL_SIM_INFO_INITIALIZER;
            start_group();
            check("ncclGroupSimulateEnd", simulate(&answer));
            constexpr float most_microseconds = 1e9;
            if (answer.estimatedTime > 0 && answer.estimatedTime < most_microseconds)
                return static_cast<std::uint64_t>(answer.estimatedTime * 1000);
            return Unknown{"NCCL gave no estimate"};
        } catch (const VendorError& error) {
            return Unknown{error.describe()};
        } catch (const Unknown& unknown) { // before 2.22
            return unknown;
        }
    }

    void distrust_peers() { trusts_peers_ = false; }

private:
    int rank_of(std::size_t gpu) const { return first_rank_ + static_cast<int>(gpu); }

    void check(const char* call, ncclResult_t result) const {
        if (result == ncclSuccess) return;
        std::string text = VENDOR_FUNCTION(nccl_, ncclGetErrorString)(result);
        const auto detail = attempt([&] { return trim(VENDOR_FUNCTION(nccl_, ncclGetLastError)(nullptr)); });
        if (!detail.value_or("").empty()) text += ": " + *detail;
        throw VendorError{call, result, text};
    }

    /// ncclCommDestroy waits for what is still on its way.
    void leave(ncclComm_t communicator) const {
        if (trusts_peers_)
            VENDOR_FUNCTION(nccl_, ncclCommDestroy)(communicator);
        else
            VENDOR_FUNCTION(nccl_, ncclCommAbort)(communicator);
    }

    void start_group() {
        NCCL_TRY(ncclGroupStart);
        for (std::size_t gpu = 0; gpu < gpus_.size(); ++gpu) {
            gpus_.select(gpu);
            void* data = reinterpret_cast<void*>(buffers_[gpu]); // NOLINT(performance-no-int-to-ptr): CUDA's way
            NCCL_TRY(ncclAllReduce, data, data, bytes_ / sizeof(float), ncclFloat, ncclSum, communicators_[gpu],
                     nullptr);
        }
    }

    void run(int times) {
        const CudaLibrary& cuda = gpus_.cuda;
        for (int i = 0; i < times; ++i) {
            start_group();
            NCCL_TRY(ncclGroupEnd);
        }
        for (std::size_t gpu = 0; gpu < gpus_.size(); ++gpu) {
            gpus_.select(gpu);
            CUDA_TRY(cuCtxSynchronize);
        }
    }

    OpenLibrary nccl_;
    GpuSession gpus_;
    std::size_t bytes_;
    int first_rank_ = 0;
    int ranks_;
    bool trusts_peers_ = true;
    std::vector<CUdeviceptr> buffers_;
    std::vector<ncclComm_t> communicators_;
    Cleanup cleanup_;
};

#undef NCCL_TRY

/// The loader read LD_LIBRARY_PATH when the tool started, so it does not search the folders that COMMAND adds.
void lead_to_plugin(const AllReduceRequest& request) {
    if (request.plugin.empty()) return;
    const OpenLibrary by_name({base_name(request.plugin)});
    if (by_name.loaded() && real_path(by_name.path()) == real_path(request.plugin)) return;
    if (!request.takes_plugin_path || !OpenLibrary({request.plugin}).loaded())
        throw Unknown{
            sformat("{} loads only with the job's LD_LIBRARY_PATH; set that before the tool starts", request.plugin)};
    setenv("NCCL_NET_PLUGIN", request.plugin.c_str(), 1);
}

std::optional<VendorError> error_of(const std::function<void()>& calls) {
    try {
        calls();
        return std::nullopt;
    } catch (const VendorError& error) {
        return error;
    }
}

template <class Steps>
AllReduceTrial run_all_reduce(const AllReduceRequest& request, NcclLog& log, Steps steps) {
    unsetenv("NCCL_COMM_ID"); // it is the address of the job's own communicator
    log.capture();
    lead_to_plugin(request);
    AllReduceTrial trial{.gpus = static_cast<int>(request.gpus.size()),
                         .bytes = request.bytes,
                         .planned = request.planned,
                         .modelled = request.modelled};
    AllReduce all_reduce(request);
    // Destroying a broken communicator can hang, so the result is sent first. The exit of the process frees the rest.
    const auto give_up = [&](const Fact<AllReduceTrial>& answer) {
        constexpr unsigned seconds_to_tidy_up = 3;
        deliver(as_answer(&Trials::all_reduce, answer));
        alarm(seconds_to_tidy_up);
        all_reduce.distrust_peers();
    };
    try {
        trial.error = error_of([&] { steps(all_reduce, trial); });
        trial.chosen = attempt([&] { return choices_in(log.text()); });
        if (trial.error || trial.wrong_values > 0) give_up(trial);
    } catch (const Unknown& unknown) {
        give_up(unknown);
        throw;
    } catch (const std::exception& error) {
        give_up(Unknown{sformat("the trial stopped: {}", error.what())});
        throw;
    }
    return trial;
}

} // namespace

AllReduceTrial try_all_reduce(const AllReduceRequest& request, NcclLog& log) {
    constexpr int timed = 10;
    return run_all_reduce(request, log, [&](AllReduce& all_reduce, AllReduceTrial& trial) {
        all_reduce.connect_alone();
        trial.wrong_values = all_reduce.count_wrong_values();
        if (trial.wrong_values == 0) {
            trial.nanoseconds = all_reduce.nanoseconds_for_one(timed);
            if (trial.bandwidth().bus < request.floor)
                trial.nanoseconds = std::min(trial.nanoseconds, all_reduce.nanoseconds_for_one(timed));
        }
        if (trial.gpus > 1) trial.nccl_estimate = all_reduce.nanoseconds_by_nccl();
    });
}

AllReduceTrial try_all_reduce(const AllReduceRequest& request, NcclLog& log, const Seat& seat,
                              const std::function<void(const std::string& id)>& made_id) {
    constexpr int timed = 5;
    return run_all_reduce(request, log, [&](AllReduce& all_reduce, AllReduceTrial& trial) {
        Seat own = seat;
        if (own.id.empty()) {
            own.id = all_reduce.make_id();
            made_id(own.id);
        }
        all_reduce.connect(own);
        // Every process makes the same calls whatever it finds, or the others would hang.
        trial.wrong_values = all_reduce.count_wrong_values();
        const std::uint64_t first_attempt = all_reduce.nanoseconds_for_one(timed);
        trial.nanoseconds = std::min(first_attempt, all_reduce.nanoseconds_for_one(timed));
        if (seat.ranks > 1) trial.nccl_estimate = all_reduce.nanoseconds_by_nccl();
    });
}

} // namespace preflight
