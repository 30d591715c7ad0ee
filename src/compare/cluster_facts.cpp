#include "compare/cluster_facts.h"

#include <set>

#include "base/lists.h"

namespace preflight {

void UnknownOn::add(const std::string& host, const std::string& why) {
    if (hosts.empty()) reason = why;
    if (hosts.empty() || hosts.back() != host) hosts.push_back(host);
}

Unknown UnknownOn::as_unknown() const { return {sformat("on {}: {}", host_list(hosts), reason)}; }

namespace {

Strings folded_hosts(Strings hosts) {
    constexpr std::size_t most_digits = 9;
    std::map<std::pair<std::string, std::size_t>, std::set<std::int64_t>> numbered; // by prefix and padded width
    std::set<std::string> plain;
    std::sort(hosts.begin(), hosts.end()); // so that node09 sets the width before node10 is met
    for (const std::string& host : hosts) {
        const std::size_t start = host.find_last_not_of("0123456789") + 1;
        const std::string digits = host.substr(start);
        if (digits.empty() || digits.size() > most_digits || has_text(host, " ")) {
            plain.insert(host);
            continue;
        }
        const std::pair key(host.substr(0, start), digits.size());
        const bool padded = (digits.size() > 1 && digits[0] == '0') || numbered.contains(key);
        numbered[{key.first, padded ? key.second : 0}].insert(parse_integer(digits).value_or(0));
    }
    Strings parts;
    for (const auto& [key, numbers] : numbered) {
        const auto text = [width = std::max<std::size_t>(key.second, 1)](std::int64_t n) {
            return sformat("{:0{}}", n, width);
        };
        Strings ranges;
        for (const std::int64_t number : numbers) {
            if (!numbers.contains(number - 1))
                ranges.push_back(text(number));
            else if (!numbers.contains(number + 1))
                ranges.back() += "-" + text(number);
        }
        parts.push_back(key.first + (numbers.size() == 1 ? ranges.front() : "[" + join(ranges, ",") + "]"));
    }
    parts.insert(parts.end(), plain.begin(), plain.end());
    return parts;
}

} // namespace

std::string host_list(Strings hosts) { return join(folded_hosts(std::move(hosts)), ","); }

std::string host_ranges(const Strings& hosts) {
    std::map<std::string, Strings> by_domain;
    for (const std::string& host : hosts) {
        const bool ends_in_number = host.find_last_not_of("0123456789") + 1 < host.size();
        const std::size_t dot = ends_in_number ? host.size() : std::min(host.find('.'), host.size());
        by_domain[host.substr(dot)].push_back(host.substr(0, dot));
    }
    Strings parts;
    for (const auto& [domain, names] : by_domain)
        for (const std::string& part : folded_hosts(names)) parts.push_back(part + domain);
    return join(parts, ",");
}

} // namespace preflight
