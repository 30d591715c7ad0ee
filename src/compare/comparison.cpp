#include "compare/comparison.h"

#include <utility>

#include "base/lists.h"
#include "engine/consequences.h"
#include "engine/waiving.h"

namespace preflight {
namespace {

/// One fault on several nodes is one finding, whichever of their devices it has struck.
std::string merging_key(const Finding& finding) {
    Strings parts = {finding.id, name_of(finding.severity), name_of(finding.owner),
                     name_of(finding.action.value_or(Action::none))};
    for (const Subject& subject : finding.subjects)
        if (subject.kind == Subject::Kind::variable || subject.kind == Subject::Kind::input)
            parts.push_back(subject.name);
    return join(parts);
}

} // namespace

void Comparison::add_findings(const Digest& digest) {
    for (const Finding& finding : digest.findings) {
        Merged& merged = findings_[merging_key(finding)];
        if (merged.hosts.empty()) merged = {.finding = finding, .first_host = digest.host};
        merged.hosts.insert(digest.host);
        merged.messages_differ |= merged.finding.message != finding.message;
        merged.evidence_differs |= merged.finding.evidence != finding.evidence || merged.finding.price != finding.price;
        for (const Subject& subject : finding.subjects) add_once(merged.finding.subjects, subject);
        for (const Subject& subject : finding.affects) add_once(merged.finding.affects, subject);
    }
    for (const BlindSpot& spot : digest.blind_spots)
        blind_spots_.try_emplace(spot.missing, spot).first->second.nodes.push_back(digest.host);
    for (const std::string& id : digest.found) tallies_[id].found = true;
    for (const std::string& id : digest.passed) tallies_[id].passed = true;
    for (const auto& [id, reason] : digest.unknown) tallies_[id].blind.add(digest.host, reason);
}

void Comparison::add_traits(const Digest& digest, Machine& machine) {
    const bool is_leader = digest.leads_node && !machine.has_leader;
    for (const auto& [trait, value] : digest.traits) {
        if (!is_leader && !is_each_ranks_own(trait)) continue;
        if (!value.known()) {
            facts_.unknown_traits[trait].add(digest.host, value.reason());
            continue;
        }
        if (is_each_ranks_own(trait)) {
            if (contains(machine.traits_given[trait], *value)) continue;
            machine.traits_given[trait].push_back(*value);
        }
        facts_.traits[trait][*value].push_back(digest.host);
    }
}

bool Comparison::add(const Digest& digest, const std::string& who) {
    add_findings(digest);
    advice_.add(digest);
    waived_.add(digest.host, digest.waived);
    if (!digest.gpus.known()) facts_.unknown_gpus.add(digest.host, digest.gpus.reason());
    for (const std::string& uuid : digest.gpus.value_or({})) {
        const GpuClaim unclaimed{.host = digest.host, .uuid = uuid};
        gpu_claims_.emplace(digest.host + "\n" + uuid, unclaimed).first->second.ranks.push_back(who);
    }
    if (digest.rank >= 0) facts_.rank_claims[sformat("rank {}", digest.rank)].push_back(digest.host);

    const auto [entry, is_new] = machines_.try_emplace(digest.host + "\n" + digest.boot, Machine{.host = digest.host});
    Machine& machine = entry->second;
    if (is_new) hosts_.push_back(digest.host);
    if (is_new && digest.node_rank >= 0)
        facts_.rank_claims[sformat("node rank {}", digest.node_rank)].push_back(digest.host);
    if (is_new && !digest.nccl_host_id.empty()) facts_.identities[digest.nccl_host_id].push_back(digest.host);
    if (digest.variables.known())
        machine.ranks_by_variables[*digest.variables].push_back(who);
    else
        facts_.unknown_variables.add(digest.host, digest.variables.reason());
    add_traits(digest, machine);
    return digest.leads_node && !std::exchange(machine.has_leader, true);
}

void Comparison::group_variables(ClusterFacts& facts) const {
    for (const auto& [key, machine] : machines_)
        for (const auto& [variables, ranks] : machine.ranks_by_variables)
            for (const auto& [name, value] : variables) facts.variables.try_emplace(name);
    for (auto& [name, hosts_by_value] : facts.variables)
        for (const auto& [key, machine] : machines_) {
            Groups ranks_by_value;
            for (const auto& [variables, ranks] : machine.ranks_by_variables)
                append(ranks_by_value[variable_text(variables, name)], ranks);
            for (const auto& [value, ranks] : ranks_by_value) {
                hosts_by_value[value].push_back(machine.host);
                if (ranks_by_value.size() > 1 && facts.odd_ranks[name].size() < most_evidence)
                    facts.odd_ranks[name].push_back(sformat("on {} it is {} for {}", machine.host,
                                                            value.empty() ? "unset" : value, prose_list(ranks)));
            }
        }
}

ClusterFacts Comparison::finished_facts() const {
    ClusterFacts facts = facts_;
    facts.nodes = machines_.size();
    for (Groups* claims : {&facts.rank_claims, &facts.identities})
        std::erase_if(*claims, [](const auto& claim) { return claim.second.size() < 2; });
    for (const auto& [key, claim] : gpu_claims_)
        if (claim.ranks.size() > 1) facts.gpu_claims.push_back(claim);
    group_variables(facts);
    return facts;
}

Survey Comparison::findings(const Criteria& criteria, std::vector<WaivedFinding>* waived) const {
    Survey result = survey_cluster(finished_facts(), criteria);
    std::vector<WaivedFinding> taken = waived_.take_from(result, facts_, criteria);
    if (waived != nullptr) *waived = std::move(taken);
    for (const auto& [key, merged] : findings_) {
        Finding finding = merged.finding;
        if (!finding.is_about(Subject::Kind::input)) finding.nodes.assign(merged.hosts.begin(), merged.hosts.end());
        // The formats of one line show no evidence.
        if (merged.messages_differ && merged.hosts.size() > 1)
            finding.message += sformat(" That is on {}; the others have the like.", merged.first_host);
        if ((merged.messages_differ || merged.evidence_differs) && merged.hosts.size() > 1)
            finding.evidence.push_back("these details are from " + merged.first_host);
        result.findings.push_back(finding);
    }
    return result;
}

/// A check has passed only if no rank found a fault, and each of them could look.
CheckResult Comparison::result_for_job(CheckResult first) const {
    const Tally* tally = lookup(tallies_, first.id);
    if (tally == nullptr) return first;
    if (tally->found)
        return first.status == Status::found ? first : CheckResult{.id = first.id, .status = Status::found};
    if (!tally->blind.empty())
        return {.id = first.id, .status = Status::unknown, .reason = tally->blind.as_unknown().reason};
    if (!facts_.heard_every_rank())
        return {.id = first.id, .status = Status::unknown, .reason = "not every rank was heard"};
    return {.id = first.id, .status = Status::passed};
}

void Comparison::conclude(Judgement& first, const Criteria& criteria) const {
    Survey result = findings(criteria, &first.waived);
    const std::vector<CheckResult> cluster_checks = std::exchange(result.checks, first.checks);
    for (const auto& [id, tally] : tallies_) // a site's check that the first node lacks
        if (std::ranges::find(result.checks, id, &CheckResult::id) == result.checks.end())
            result.checks.push_back({.id = id});
    for (CheckResult& check : result.checks) {
        const CheckResult* compared =
            preflight::first(cluster_checks, [&](const CheckResult& other) { return other.id == check.id; });
        check = compared != nullptr ? *compared : result_for_job(check);
    }
    // Each rank has merged its own already, and knew better which devices were whose.
    merge_consequences(result, *criteria.catalogue, is_cluster_check);
    mark_waived_checks(result, first.waived);

    first.advice = advice_.result();
    // The cure of a finding on the job as a whole has been tried between the nodes, so it outranks a rank's own.
    for (const Finding& finding : result.findings) {
        if (!is_cluster_check(finding.id) || finding.cures.empty()) continue;
        const Cure& cure = finding.cures.front();
        drop(first.advice.recommended, [&](const Change& change) { return conflicts(cure, {change}); });
        if (!any(cure.variables(), [&](const std::string& name) { return contains(criteria.keep, name); }))
            first.advice.recommended.push_back({.cure = cure, .finding = finding});
    }
    first.findings = result.findings;
    first.checks = result.checks;
    first.blind_spots = mapped(blind_spots_, [](const auto& entry) {
        BlindSpot spot = entry.second;
        const std::set<std::string> hosts(spot.nodes.begin(), spot.nodes.end());
        spot.nodes.assign(hosts.begin(), hosts.end());
        return spot;
    });
    first.nodes_checked = static_cast<int>(machines_.size());
    first.decision = decide(first.findings, criteria);
}

} // namespace preflight
