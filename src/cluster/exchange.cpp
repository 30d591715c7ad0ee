#include "cluster/exchange.h"

#include "base/error.h"

namespace preflight {

ExchangeKind choose_exchange(const Environment& environment) {
    if (environment.contains("TORCHELASTIC_USE_AGENT_STORE")) {
        if (environment.at("TORCHELASTIC_USE_AGENT_STORE") == "True") return ExchangeKind::torch_store;
        throw InputError(
            "--cluster needs the store of torchrun's agent, and this agent does not serve it to its workers. "
            "Use --rdzv-backend static, or torch 2.5 or later without TORCH_DISABLE_SHARE_RDZV_TCP_STORE.");
    }
    if (environment.contains("PMIX_RANK")) return ExchangeKind::pmix;
    throw InputError("--cluster needs a launcher that carries the exchange. Use one of:\n"
                     "  srun --mpi=pmix ncclpreflight --cluster ...\n"
                     "  mpirun ncclpreflight --cluster ...\n"
                     "  torchrun ... --no-python ncclpreflight --cluster -- python train.py\n"
                     "In a torchrun line the tool goes after torchrun's options, before the script and its Python.\n"
                     "Or compare snapshots:\n"
                     "  srun --output=snap-%N.json ncclpreflight snapshot; ncclpreflight --from snap-*.json");
}

} // namespace preflight
