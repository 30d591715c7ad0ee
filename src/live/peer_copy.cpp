#include "live/peer_copy.h"

#include <cstring>
#include <random>

#include "live/gpu_session.h"

namespace preflight {
namespace {

constexpr std::size_t copy_bytes = 2 << 20;

class Copier {
public:
    explicit Copier(const CopyRequest& request) : gpus_(request.gpus), seen_(copy_bytes) {
        std::mt19937 random; // NOLINT(bugprone-random-generator-seed): any bytes will do
        noise_.resize(copy_bytes / sizeof(std::uint32_t) + 2 * request.pairs.size());
        for (std::uint32_t& word : noise_) word = static_cast<std::uint32_t>(random());
        for (std::size_t gpu = 0; gpu < gpus_.size(); ++gpu) buffers_.push_back(gpus_.allocate(gpu, copy_bytes));
    }

    /// NCCL asks this too, and goes through host memory if the answer is no.
    bool may_reach(std::size_t from, std::size_t to) const {
        const CudaLibrary& cuda = gpus_.cuda;
        int may = 0;
        CUDA_REQUIRE(cuDeviceCanAccessPeer, &may, gpus_.device(from), gpus_.device(to));
        return may != 0;
    }

    /// Throws VendorError.
    std::uint64_t count_wrong_bytes(std::size_t from, std::size_t to) {
        const CudaLibrary& cuda = gpus_.cuda;
        // Each copy has other bytes, so that what an earlier one left cannot pass for it.
        const auto* sent = reinterpret_cast<const unsigned char*>(&noise_.at(copies_made_++));
        // Without this the driver would copy through host memory. Over PCIe a GPU may have only eight peers at once.
        gpus_.select(to);
        CUDA_TRY(cuCtxEnablePeerAccess, gpus_.context(from), 0);
        gpus_.select(from);
        CUDA_TRY(cuCtxEnablePeerAccess, gpus_.context(to), 0);
        CUDA_REQUIRE(cuMemcpyHtoD, buffers_[from], sent, copy_bytes);
        CUDA_TRY(cuMemcpyPeer, buffers_[to], gpus_.context(to), buffers_[from], gpus_.context(from), copy_bytes);
        CUDA_TRY(cuCtxSynchronize);
        CUDA_REQUIRE(cuCtxDisablePeerAccess, gpus_.context(to));
        gpus_.select(to);
        CUDA_TRY(cuCtxSynchronize);
        CUDA_REQUIRE(cuCtxDisablePeerAccess, gpus_.context(from));
        CUDA_REQUIRE(cuMemcpyDtoH, seen_.data(), buffers_[to], copy_bytes);
        if (std::memcmp(seen_.data(), sent, copy_bytes) == 0) return 0;
        std::uint64_t wrong = 0;
        for (std::size_t i = 0; i < copy_bytes; ++i) wrong += seen_[i] != sent[i] ? 1 : 0;
        return wrong;
    }

private:
    GpuSession gpus_;
    std::vector<CUdeviceptr> buffers_;
    std::vector<std::uint32_t> noise_;
    std::vector<unsigned char> seen_;
    std::size_t copies_made_ = 0;
};

} // namespace

CopyTrial try_copies(const CopyRequest& request, CopyUnderWay& under_way) {
    Copier copier(request);
    CopyTrial trial{.bytes = copy_bytes};
    for (const CopyRequest::Pair& pair : request.pairs) {
        if (!copier.may_reach(pair.one, pair.other) || !copier.may_reach(pair.other, pair.one)) continue;
        for (const auto& [from, to] : {pair, CopyRequest::Pair{.one = pair.other, .other = pair.one}}) {
            PeerCopy& copy =
                trial.copies.emplace_back(PeerCopy{.from = request.indices[from], .to = request.indices[to]});
            under_way = {.is_set = true, .from = copy.from, .to = copy.to};
            try {
                copy.wrong_bytes = copier.count_wrong_bytes(from, to);
            } catch (const VendorError& error) {
                copy.error = error;
                return trial;
            }
            under_way.is_set = false;
        }
    }
    return trial;
}

} // namespace preflight
