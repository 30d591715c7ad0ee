#include "triage/diagnosis.h"

#include "base/lists.h"
#include "nccl/secret_text.h"

namespace preflight::triage {
namespace {

/// The strongest lead, with what the others add: a log may hold the error, and only the dumps say whose it is.
Lead strongest(const std::vector<Lead>& leads) {
    const Lead& best = *std::ranges::max_element(leads, {}, &Lead::strength);
    Lead cause = best;
    for (const Lead& other : leads) {
        if (&other == &best) continue;
        cause.evidence.push_back(other.evidence.front());
        if (!cause.program_line) cause.program_line = other.program_line;
        if (cause.rank == no_number && cause.host.empty() && other.ranks.size() == 1 && cause.ranks.empty() &&
            cause.strength > other.strength && other.signature->role == Role::cause) {
            cause.rank = other.rank;
            cause.ranks = other.ranks;
        }
    }
    return cause;
}

Strings variables_for_next_run(const Diagnosis& diagnosis) {
    const Signature& signature = *diagnosis.cause->signature;
    const bool settled = signature.family != "unknown" && signature.role != Role::hint;
    if (settled || diagnosis.job.watch) return {};
    if (!signature.next_run.empty()) return signature.next_run;
    Strings variables = {"NCCL_DEBUG=INFO", "NCCL_DEBUG_FILE=nccl.%h.%p.log"};
    if (diagnosis.job.dumps == 0)
        append(variables, {"TORCH_NCCL_TRACE_BUFFER_SIZE=2000", "TORCH_NCCL_DUMP_ON_TIMEOUT=1"});
    variables.emplace_back("PYTHONFAULTHANDLER=1");
    return variables;
}

/// Quotes from logs and dumps have lost theirs already. This is for single names, and for what RAS said.
void withhold_secrets(JobState& job) {
    for (Strings* names : {&job.setup.releases, &job.setup.interfaces, &job.setup.networks})
        *names = mapped(*names, without_secrets);
    if (!job.watch) return;
    job.notes = mapped(job.notes, without_secrets);
    for (Lead& lead : job.leads) lead.detail = without_secrets(lead.detail);
}

} // namespace

std::vector<Unread> Diagnosis::unread_logs() const { return filtered(unread, &Unread::may_be_log); }

Diagnosis diagnose(JobState job) {
    withhold_secrets(job);
    Diagnosis diagnosis{.job = std::move(job)};
    if (diagnosis.job.leads.empty()) return diagnosis;
    Lead& cause = diagnosis.cause.emplace(strongest(diagnosis.job.leads));
    std::vector<RankState>& ranks = diagnosis.job.ranks;
    const auto exists = [&](int rank) { return rank >= 0 && rank < std::ssize(ranks); };
    if (exists(cause.rank)) {
        if (cause.host.empty()) cause.host = ranks[cause.rank].host;
        if (cause.pid == no_number) cause.pid = ranks[cause.rank].pid;
    }
    for (const int rank : cause.ranks)
        if (cause.standing && exists(rank) && ranks[rank].standing != Standing::failed)
            ranks[rank].standing = *cause.standing;

    std::size_t unheard = 0;
    for (int rank = 0; exists(rank); ++rank) {
        const Standing standing = ranks[rank].standing;
        if (standing == Standing::waiting) diagnosis.waiting.push_back(rank);
        if (standing <= Standing::quiet) diagnosis.silent.push_back(rank);
        if (standing == Standing::unheard) ++unheard;
    }
    if (unheard > 0 && !diagnosis.job.watch && diagnosis.job.dumps == 0)
        diagnosis.job.notes.push_back(
            sformat("No line could be traced to {} of the silent ranks; a log may be missing.", unheard));
    diagnosis.next_run = variables_for_next_run(diagnosis);
    return diagnosis;
}

} // namespace preflight::triage
