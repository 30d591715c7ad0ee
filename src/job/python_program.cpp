// What a Python program's arguments, source and configuration say of the job.
#include <re2/re2.h>

#include "base/error.h"
#include "job/launcher.h"
#include "job/unknown_programs.h"

namespace preflight {
namespace {

constexpr std::string_view resharding_name = "reshard_after_forward";

/// Blanks comments and long strings, and keeps the lines' numbers.
std::string code_of(std::string source) {
    const auto blank = [&](std::size_t from, std::size_t to) {
        for (std::size_t i = from; i < std::min(to, source.size()); ++i)
            if (source[i] != '\n') source[i] = ' ';
    };
    for (std::size_t at = 0; (at = source.find_first_of("#'\"", at)) != std::string::npos; ++at) {
        const char opening = source[at];
        const std::string triple(3, opening);
        const std::size_t start = at;
        if (opening == '#') {
            at = std::min(source.find('\n', at), source.size());
            blank(start, at);
        } else if (source.compare(at, 3, triple) == 0) {
            at = std::min(source.find(triple, at + 3), source.size()) + 2;
            blank(start, at + 1);
        } else {
            for (++at; at < source.size() && source[at] != opening && source[at] != '\n'; ++at)
                if (source[at] == '\\') ++at;
        }
    }
    return source;
}

void note_resharding(Launch& launch, const std::string& value, const std::string& place) {
    // FSDP takes 1 for False.
    if (const auto ranks = as_count(value); ranks > 1 && !launch.reading.resharding)
        launch.reading.resharding = Resharding{place, *ranks};
}

void look_in_source(Launch& launch, const PythonProgram& program) {
    if (!has_text(program.source, resharding_name)) return;
    static const RE2 given(R"((reshard_after_forward(?:["']\]?\s*[:=]|(?:\s*:[^=\n]*)?\s*=)\s*)(\w+)\s*(?:[,)}\n]|$))",
                           RE2::Latin1);
    re2::StringPiece rest(program.source);
    re2::StringPiece start;
    for (std::string value; RE2::FindAndConsume(&rest, given, &start, &value);) {
        if (!as_count(value) && !is_one_of(value, {"True", "False", "None"})) // it may be a constant of the file
            RE2::PartialMatch(program.source,
                              RE2(sformat(R"((?m)^{}\s*(?::\s*int\s*)?=\s*(\d+)\s*$)", value), RE2::Latin1), &value);
        const auto line = std::count(program.source.data(), start.data(), '\n') + 1;
        note_resharding(launch, value, sformat("{}:{}", program.path, line));
    }
}

void look_in_config(Launch& launch, const std::string& path) {
    const std::string text = launch.read_if_there(path).value_or("");
    if (!has_text(text, resharding_name)) return;
    try {
        for (const auto& [key, value] : parse_config(text, launch.absolute(path)))
            if (key.ends_with(resharding_name)) note_resharding(launch, value.text, value.place);
    } catch (const InputError&) {
        return; // its real reader may have a dialect of its own
    }
}

void find_resharding(Launch& launch, const PythonProgram& program) {
    bool is_overridden = false;
    for (const LauncherOption& option : program.options.given)
        if (option.name.ends_with("reshard-after-forward")) {
            note_resharding(launch, option.value, launch.where());
            is_overridden = true;
        }
    for (const std::string& argument : program.arguments)
        if (const Strings parts = split(argument, "="); parts.size() == 2 && parts.front().ends_with(resharding_name)) {
            note_resharding(launch, parts.back(), launch.where());
            is_overridden = true;
        }
    if (is_overridden) return;
    for (const std::string& argument : program.arguments)
        if (is_one_of(split(argument, ".").back(), {"yaml", "yml", "toml", "json"}))
            look_in_config(launch, split(argument, "=").back());
    look_in_source(launch, program);
}

PythonTraits traits_in(const std::string& source) {
    const auto mentions = [&](const char* texts) {
        return any(words(texts), [&](const std::string& text) { return has_text(source, text); });
    };
    PythonTraits traits{.starts_ranks =
                            mentions("spawn( start_processes Process( elastic_launch Popen Trainer( Fabric("),
                        .asks_scheduler = mentions("SLURM_ OMPI_")};
    if (traits.starts_ranks || !has_text(source, "init_process_group(")) return traits;
    static const RE2 says_more(R"(init_process_group\([^)]*(?:size|rank|store|tcp:|file:|url|\*|method\s*=\s*[^"'\s]))",
                               RE2::Latin1);
    static const RE2 assigns(R"(["'](?:MASTER_ADDR|MASTER_PORT|RANK|WORLD_SIZE)["']\]\s*=[^=]|environ\.update|putenv)",
                             RE2::Latin1);
    traits.joins_by_variables = !RE2::PartialMatch(source, says_more) && !RE2::PartialMatch(source, assigns);
    return traits;
}

} // namespace

void follow_python(Launch& launch, bool is_module) {
    const std::string name = launch.take();
    if (is_wholly_unknown(name) && !launch.done()) launch.lose("words of the launch line are computed");
    // As in `python $(which torchrun)`.
    const bool may_be_launcher = !launch.program_is_python;
    if (const auto* hooks = may_be_launcher ? LauncherEntry::named(is_module ? name : base_name(name)) : nullptr)
        return hooks->read(launch);
    const bool is_chore =
        is_module && is_one_of(name, {"pip", "venv", "ensurepip", "json.tool", "torch.utils.collect_env"});
    launch.weigh(is_chore || name.empty() ? Weight::tool : Weight::python);
    // A program that submits jobs takes the job's own line after two dashes.
    const auto dashes =
        std::find(launch.words.begin() + static_cast<std::ptrdiff_t>(launch.next), launch.words.end(), "--");
    if (may_be_launcher && lose_launch_among_arguments(launch, static_cast<std::size_t>(dashes - launch.words.begin())))
        return;
    PythonProgram program{.arguments = launch.take_rest()};
    program.options = options_among(program.arguments);
    if (is_module) program.module = name;
    program.path = launch.absolute(is_module ? join(split(name, "."), "/") + ".py" : name);
    program.source = code_of(launch.read_if_there(program.path).value_or(""));
    launch.python = traits_in(program.source);
    launch.python.is_blank = !name.empty() && trim(name).empty();
    for (const LauncherEntry::Hooks& hooks : LauncherEntry::all())
        if (hooks.inspect != nullptr) hooks.inspect(launch, program);
    find_resharding(launch, program);
}

} // namespace preflight
