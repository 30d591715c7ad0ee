#include "cli/arguments.h"

#include <boost/program_options/options_description.hpp>
#include <boost/program_options/parsers.hpp>

#include "base/error.h"
#include "base/lists.h"
#include "base/toml.h"
#include "cli/option_table.h"

namespace preflight {
namespace {

namespace po = boost::program_options;

std::string dashed(const std::string& name) { return join(split(name, "_"), "-"); }

/// torchrun's users type --nproc_per_node.
std::string normal_spelling(const std::string& word) {
    if (word == "-h") return "--help";
    const std::size_t end = std::min(word.find('='), word.size());
    return word.starts_with("--") ? dashed(word.substr(0, end)) + word.substr(end) : word;
}

const OptionSpec* find_option(const std::string& name) {
    return first(option_table(), [&](const OptionSpec& option) { return option.name == name; });
}

std::vector<po::option> read_options(const Strings& line) {
    po::options_description known;
    for (const OptionSpec& option : option_table())
        known.add_options()(option.name.c_str(), new po::untyped_value(option.value.empty()));
    try {
        // No guessing from a prefix: an abbreviation would become a promise.
        const int style = po::command_line_style::unix_style ^ po::command_line_style::allow_guessing;
        return po::command_line_parser(mapped(line, normal_spelling)).options(known).style(style).run().options;
    } catch (const po::unknown_option& error) {
        const Strings names = mapped(option_table(), [](const OptionSpec& option) { return "--" + option.name; });
        throw InputError(unknown_name("option", split(error.get_option_name(), "=").front(), names));
    } catch (const po::error& error) {
        throw InputError(error.what());
    }
}

} // namespace

Arguments parse_arguments(const Strings& line) {
    Arguments arguments;
    const auto divider = std::find(line.begin(), line.end(), "--");
    if (divider != line.end()) {
        arguments.command.assign(divider + 1, line.end());
        if (arguments.command.empty()) throw InputError("a COMMAND should follow --");
    }
    std::string previous;
    for (const po::option& option : read_options({line.begin(), divider})) {
        const bool is_operand = option.string_key.empty();
        if (is_operand && previous != "from") {
            append(arguments.operands, option.value);
            continue;
        }
        if (!is_operand) previous = option.string_key;
        GivenOption& given = arguments.options[previous];
        if (!find_option(previous)->repeats) given.values.clear(); // the last one wins
        given.source = "--" + previous;
        append(given.values, option.value.empty() ? Strings{"true"} : option.value);
    }
    return arguments;
}

void add_environment_defaults(Arguments& arguments, const Environment& environment) {
    for (const OptionSpec& option : option_table()) {
        const std::string name = "NCCLPREFLIGHT_" + upper(join(split(option.name, "-"), "_"));
        const std::string* value = lookup(environment, name);
        if (option.has_default && value != nullptr && !value->empty())
            arguments.options.emplace(option.name, GivenOption{{*value}, name});
    }
}

void add_site_defaults(Arguments& arguments, const std::string& toml, const std::string& source) {
    const TomlValue file = parse_toml(toml, source);
    file.require_schema(1);
    for (const TomlValue& entry : file.as_table()) {
        if (entry.key == "schema") continue;
        const OptionSpec* option = find_option(dashed(entry.key));
        if (option == nullptr || !option->has_default)
            entry.refuse(unknown_name("key", entry.key,
                                      mapped(filtered(option_table(), &OptionSpec::has_default), &OptionSpec::name)));
        const bool is_list = entry.kind == TomlValue::Kind::list && option->repeats;
        if (!is_list && entry.text.empty()) entry.refuse(sformat("'{}' should be one value", entry.key));
        arguments.options.emplace(option->name, GivenOption{is_list ? entry.as_texts() : Strings{entry.text},
                                                            sformat("{}: {}", entry.place, entry.key)});
    }
}

} // namespace preflight
