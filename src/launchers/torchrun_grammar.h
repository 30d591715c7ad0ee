#pragma once

#include "job/launcher.h"

namespace preflight {

inline constexpr Grammar torchrun_grammar{
    .switches = "standalone module no-python run-path virtual-local-rank use-env help",
    .valued = "nnodes nproc-per-node rdzv-backend rdzv-endpoint rdzv-id rdzv-conf max-restarts monitor-interval "
              "start-method event-log-handler role log-dir redirects tee local-ranks-filter duplicate-stdout-filters "
              "duplicate-stderr-filters node-rank master-addr master-port local-addr logs-specs numa-binding "
              "signals-to-handle log-line-prefix-template shutdown-timeout exit-barrier-timeout print-completion",
    .aliases = "m=module r=redirects t=tee h=help",
    .kept = "nnodes nproc-per-node rdzv-backend rdzv-endpoint rdzv-conf standalone node-rank master-addr master-port "
            "local-addr no-python virtual-local-rank",
    .abbreviates = true};

} // namespace preflight
