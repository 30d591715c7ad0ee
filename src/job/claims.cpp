#include "job/claims.h"

#include "base/lists.h"

namespace preflight {
namespace {

std::string at_line(const LaunchStage& stage) { return stage.place.empty() ? "" : " at " + stage.place; }

} // namespace

Origin origin_in_line(const LaunchStage& stage, const std::string& option, const std::string& value) {
    return {.kind = Origin::Kind::command, .name = option, .text = sformat("--{}={}{}", option, value, at_line(stage))};
}

Origin origin_in_variable(const std::string& name, const std::string& value) {
    return {.kind = name.starts_with("SLURM_") ? Origin::Kind::scheduler : Origin::Kind::environment,
            .name = name,
            .text = sformat("{}={}", name, value)};
}

MaybeCount count_from(const std::string& text, const Origin& origin) {
    const Strings ends = split(text, "-"); // of Slurm's range, within which it chooses
    if (ends.front() != ends.back()) return std::nullopt;
    const auto number = parse_integer(trim(split(ends.back(), ":").back()));
    if (!number || *number > largest_count) return std::nullopt;
    return Count{.value = static_cast<int>(*number), .origin = origin, .is_range = has_text(text, ":")};
}

MaybeCount count_in_option(const LaunchStage& stage, const std::string& name) {
    const std::string* value = lookup(stage.options, name);
    return value != nullptr ? count_from(*value, origin_in_line(stage, name, *value)) : std::nullopt;
}

MaybeCount count_in_variable(const Environment& environment, std::string_view names) {
    for (const std::string& name : words(names))
        if (const std::string* value = lookup(environment, name))
            if (MaybeCount count = count_from(*value, origin_in_variable(name, *value))) return count;
    return std::nullopt;
}

MaybeCount divided(const MaybeCount& total, const MaybeCount& parts) {
    if (!total || !parts || parts->value <= 0) return std::nullopt;
    Count share{(total->value + parts->value - 1) / parts->value, total->origin};
    share.origin.text += " and " + parts->origin.text;
    return share;
}

Claim claim_by_placement(const LaunchStage& stage) {
    const Placement& placement = *stage.placement;
    const Origin origin{.kind = Origin::Kind::command, .text = placement.source + at_line(stage)};
    const auto count = [&](const std::optional<int>& value) {
        return value ? MaybeCount({*value, origin}) : std::nullopt;
    };
    Claim claim{count(placement.nodes), count(placement.node_rank), count(placement.local_ranks), std::nullopt,
                count(placement.ranks)};
    if (claim.node_rank)
        claim.node_rank->origin.text = sformat("node rank {}{}", claim.node_rank->value, at_line(stage));
    if (placement.rank_for_each_gpu) claim.rank_for_each_gpu = origin;
    return claim;
}

} // namespace preflight
