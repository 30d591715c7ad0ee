#include "report/manual.h"

#include "base/error.h"
#include "base/layout.h"
#include "site/signals.h"

namespace preflight {
namespace {

std::string full_explanation(const Check& check, const Rulebook& catalogue) {
    const Rule* own_rule = first(catalogue.rules(), [&](const Rule& rule) { return rule.id == check.id; });
    std::string text = own_rule != nullptr ? explanation_of(*own_rule) : check.explanation;
    for (const Rule& rule : catalogue.rules())
        if (rule.reported_by == check.id)
            text += sformat("\nKnown issue {}: {} It affects {}. Source: {}", rule.id, rule.effect, rule.range_text(),
                            join(rule.sources, " and "));
    return text;
}

std::string entry(const Check& check, const Rulebook& catalogue, std::size_t width) {
    return wrapped("", check.id + ": " + check.summary, width) + "\n" +
           wrapped_paragraphs(full_explanation(check, catalogue), width);
}

} // namespace

std::string list_checks(const Rulebook& catalogue, std::size_t width) {
    std::size_t longest = 0;
    for (const Check& check : catalogue.checks()) longest = std::max(longest, check.id.size());
    std::string text;
    for (const Check& check : catalogue.checks())
        text += wrapped(sformat("{:<{}}  ", check.id, longest), check.summary, width);
    return text;
}

std::string explain(const Rulebook& catalogue, const std::string& name, std::size_t width) {
    Strings entries;
    for (const Check& check : catalogue.checks())
        if (check.is_among({name})) entries.push_back(entry(check, catalogue, width));
    for (const Rule& rule : catalogue.rules())
        if (rule.id == name && !rule.reported_by.empty())
            entries.push_back(entry(check_for(rule), catalogue, width) + "\nReported as " + rule.reported_by + ".\n");
    if (!entries.empty()) return join(entries, "\n");
    Strings names = catalogue.ids();
    append(names, mapped(catalogue.rules(), &Rule::id));
    throw InputError(unknown_name("check", name, names));
}

std::string checks_page(const Rulebook& catalogue) {
    constexpr std::size_t width = 120;
    std::string page = "# Checks\n\nThis page is generated from the checks: `ncclpreflight list --format markdown`. "
                       "`ncclpreflight explain ID` prints one entry.\n";
    std::string family;
    for (const Check& check : catalogue.checks()) {
        if (family != family_of(check.id)) page += sformat("\n## {}\n", family = family_of(check.id));
        page += sformat("\n### {}\n\n{}", check.id,
                        wrapped_paragraphs(check.summary + ". " + full_explanation(check, catalogue), width));
    }
    page += "\n## Signals\n\nThese are the values that a [rule](extending.md) can test, besides variables.\n\n"
            "| Signal | Meaning |\n|---|---|\n";
    for (const Signal& signal : all_signals()) page += sformat("| `{}` | {} |\n", signal.name, signal.meaning);
    return page;
}

} // namespace preflight
