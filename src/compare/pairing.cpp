#include "compare/pairing.h"

#include "base/lists.h"

namespace preflight {
namespace {

std::vector<Strings> neighbours_from(std::size_t start, const Strings& hosts) {
    std::vector<Strings> pairs;
    pairs.reserve(hosts.size() / 2);
    for (std::size_t i = 0; i < hosts.size() / 2; ++i)
        pairs.push_back({hosts[(start + 2 * i) % hosts.size()], hosts[(start + 2 * i + 1) % hosts.size()]});
    return pairs;
}

std::vector<Strings> with_sound_partners(const Strings& hosts, const std::vector<TeamTrial>& earlier) {
    const PairVerdicts verdicts(earlier);
    const Strings broken = verdicts.broken_nodes(); // a slow one is tried again, since a timing can mislead
    std::map<std::string, Strings> has_met;
    for (const TeamTrial& pair : earlier)
        for (const std::string& host : pair.hosts) append(has_met[host], pair.hosts);
    Strings sound = filtered(hosts, [&](const std::string& host) { return verdicts.is_cleared(host); });
    std::vector<Strings> pairs;
    for (const std::string& host : hosts) {
        if (verdicts.is_cleared(host) || contains(broken, host)) continue;
        const auto partner =
            std::ranges::find_if(sound, [&](const std::string& other) { return !contains(has_met[host], other); });
        if (partner == sound.end()) continue;
        pairs.push_back({host, *partner});
        sound.erase(partner);
    }
    return pairs;
}

} // namespace

std::vector<Strings> pairs_for_round(int round, const Strings& hosts, const std::vector<TeamTrial>& earlier) {
    // Of three nodes, two pairs that are alike may both hold the slow one.
    if (round < 2 || hosts.size() == 3) return neighbours_from(static_cast<std::size_t>(round), hosts);
    return with_sound_partners(hosts, earlier);
}

PairVerdicts::PairVerdicts(const std::vector<TeamTrial>& pairs) {
    std::map<int, std::vector<double>> speeds;
    for (const TeamTrial& pair : pairs)
        if (pair.result == TeamResult::works) speeds[pair.gpus].push_back(pair.bandwidth().bus);
    // The upper quartile: in a small job the one slow node is in half of the pairs, or more.
    for (auto& [gpus, measured] : speeds) {
        std::ranges::sort(measured);
        usual_[gpus] = measured[measured.size() * 3 / 4];
    }
    for (const TeamTrial& pair : pairs) {
        if (pair.result == TeamResult::untried) continue;
        Strings Partners::*kind = &Partners::good;
        if (pair.is_broken()) kind = &Partners::broken;
        if (is_slow(pair)) kind = &Partners::slow;
        (partners_[pair.hosts.front()].*kind).push_back(pair.hosts.back());
        (partners_[pair.hosts.back()].*kind).push_back(pair.hosts.front());
    }
}

double PairVerdicts::usual_bandwidth(int gpus) const {
    const double* usual = lookup(usual_, gpus);
    return usual != nullptr ? *usual : 0;
}

bool PairVerdicts::is_slow(const TeamTrial& pair) const {
    return pair.result == TeamResult::works && pair.bandwidth().bus < share_of_usual * usual_bandwidth(pair.gpus);
}

bool PairVerdicts::is_cleared(const std::string& host) const {
    const Partners* partners = lookup(partners_, host);
    return partners != nullptr && !partners->good.empty();
}

Strings PairVerdicts::accused_by(Strings Partners::*kind) const {
    Strings hosts;
    for (const auto& [host, partners] : partners_) {
        const Strings& witnesses = partners.*kind;
        if (partners.good.empty() && witnesses.size() > 1 &&
            any(witnesses, [&](const std::string& other) { return is_cleared(other); }))
            hosts.push_back(host);
    }
    return hosts;
}

Strings PairVerdicts::broken_nodes() const { return accused_by(&Partners::broken); }
Strings PairVerdicts::slow_nodes() const { return accused_by(&Partners::slow); }

} // namespace preflight
