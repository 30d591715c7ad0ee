// The server of PMIx 4.2 answers PMIx_Finalize first, and then notes that the client has finalized. If it sees the
// connection close in between, it takes the rank for dead and counts it in no later fence: the job's MPI_Init hangs.
#pragma once

#include <vector>

#include "os/files.h"

namespace preflight {

/// Keeps the server's answer from libpmix for a moment, since libpmix hangs up as soon as it has it.
class PmixAnswerDelay {
public:
    /// Just after PMIx_Init, when the connection to the server is this process's only one.
    void find_connection();
    /// Before PMIx_Finalize starts.
    void hold_answer() const;
    /// While it waits.
    void release_answer();

private:
    Descriptor connection_; ///< a copy of libpmix's
};

} // namespace preflight
