#include "cli/command_line.h"

#include <boost/program_options/options_description.hpp>
#include <boost/program_options/parsers.hpp>

#include "base/error.h"

namespace preflight {
namespace {

namespace po = boost::program_options;

class UntypedValues : public po::untyped_value {
public:
    explicit UntypedValues(Takes takes) : po::untyped_value(takes == Takes::nothing), takes_(takes) {}
    unsigned max_tokens() const override { return takes_ == Takes::many_values ? INT32_MAX : min_tokens(); }

private:
    Takes takes_;
};

} // namespace

std::vector<TypedOption> split_command_line(const Strings& line, const std::vector<OptionSyntax>& known) {
    po::options_description table;
    Strings names;
    for (const OptionSyntax& option : known) {
        table.add_options()(option.name.c_str(), new UntypedValues(option.takes)); // which the table then owns
        names.push_back("--" + option.name);
    }
    // No guessing from a prefix: an abbreviation would become a promise.
    const int style = po::command_line_style::unix_style ^ po::command_line_style::allow_guessing;
    std::vector<TypedOption> typed;
    try {
        const po::parsed_options parsed = po::command_line_parser(line).options(table).style(style).run();
        for (const po::option& option : parsed.options) typed.push_back({option.string_key, option.value});
    } catch (const po::unknown_option& error) {
        throw InputError(unknown_name("option", split(error.get_option_name(), "=").front(), names));
    } catch (const po::error& error) {
        throw InputError(error.what());
    }
    return typed;
}

} // namespace preflight
