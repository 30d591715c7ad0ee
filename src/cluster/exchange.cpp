#include "cluster/exchange.h"

#include "base/error.h"
#include "cluster/meeting.h"

namespace preflight {

std::optional<ExchangeKind> choose_exchange(const Environment& environment, const PlannedNode& node) {
    if (environment.contains("TORCHELASTIC_USE_AGENT_STORE")) {
        if (environment.at("TORCHELASTIC_USE_AGENT_STORE") == "True") return ExchangeKind::torch_store;
        throw InputError(
            "--cluster needs the store of torchrun's agent, and this agent does not serve it to its workers. "
            "Use --rdzv-backend static, or torch 2.5 or later without TORCH_DISABLE_SHARE_RDZV_TCP_STORE.");
    }
    if (environment.contains("PMIX_RANK")) return ExchangeKind::pmix;
    if (is_in_gang(environment)) return ExchangeKind::gang;
    const Fact<Meeting> meeting = attempt([&] { return named_meeting(node, environment); });
    if (meeting.known()) return ExchangeKind::meeting_point;
    // NVSentinel adds the same container to every pod with a GPU, also to those of no gang.
    if (environment.contains("PLATFORM_CONNECTOR_SOCKET")) return std::nullopt;
    throw InputError(
        sformat("--cluster cannot find the other nodes: there is no PMIx, and {}. Use one of:\n"
                "  srun --mpi=pmix ncclpreflight --cluster ...\n"
                "  mpirun ncclpreflight --cluster ...\n"
                "  ncclpreflight --cluster -- torchrun --nnodes N --node-rank I --master-addr HOST ...\n"
                "  torchrun ... --no-python ncclpreflight --cluster -- python train.py\n"
                "In the last, the tool goes after torchrun's options, before the script and its Python.\n"
                "An init container needs the PET_ variables, those of a LeaderWorkerSet, or NVSentinel's gang.\n"
                "Or compare snapshots:\n"
                "  srun --output=snap-%N.json ncclpreflight snapshot; ncclpreflight --from snap-*.json",
                meeting.reason()));
}

} // namespace preflight
