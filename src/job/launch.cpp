#include "job/launch.h"

#include "base/error.h"
#include "base/lists.h"
#include "job/launcher.h"
#include "nccl/secret_text.h"

namespace preflight {

Strings Launch::take_rest() {
    Strings rest;
    while (!done()) rest.push_back(take());
    return rest;
}

void Launch::assign(const std::string& word) {
    const std::size_t equals = word.find('=');
    if (equals == std::string::npos) return;
    variables.put(word.substr(0, equals), {.items = {as_one_word(word.substr(equals + 1))},
                                           .assigned = true,
                                           .place = place,
                                           .doubtful = contains(guessed_words, word)});
}

void Launch::clear_variables() {
    variables.clear();
    cleared = true;
}

void Launch::leave_to_launcher(std::string_view names) {
    for (const std::string& name : preflight::words(names)) variables.put(name, {.items = {unknown_part}});
}

std::optional<std::string> Launch::read_needed(const std::string& path, std::string_view reader) {
    if (const std::string* text = text_written_to(path)) return *text;
    const FileKind kind = kind_of(path);
    const std::string shown = is_known(absolute(path)) ? absolute(path) : path;
    const std::string name = is_known(shown) ? without_credentials(shown) : "a file with a computed name";
    if (kind == FileKind::other || (kind == FileKind::missing && files.may_be_any)) {
        lose(sformat("{} reads {}, which cannot be read beforehand", reader, name));
        return std::nullopt;
    }
    if (kind == FileKind::missing || kind == FileKind::folder) {
        object({.kind = Objection::Kind::file,
                .place = name,
                .text = sformat("{} {}, so {} will stop.", name,
                                kind == FileKind::folder ? "is a folder" : "does not exist", reader),
                .fix = "correct the path at " + where(),
                .ends_reading = true});
        lose(sformat("{} cannot read {}", reader, name));
        return std::nullopt;
    }
    FileText file = surroundings->read(absolute(path));
    if (file.error.empty()) return std::move(file.text);
    lose(sformat("{} was not read: {}", name, file.error));
    return std::nullopt;
}

std::optional<Config> Launch::read_config(const std::string& path, std::string_view reader) {
    const std::optional<std::string> text = read_needed(path, reader);
    if (!text) return std::nullopt;
    try {
        return parse_config(*text, absolute(path));
    } catch (const InputError& error) {
        refuse_file(absolute(path), sformat("{} will stop at {}.", reader, error.what()));
        return std::nullopt;
    }
}

void Launch::add_stage(LaunchStage stage) {
    stage.place = place;
    is_launched = true;
    stages.push_back(std::move(stage));
}

void Launch::object(Objection objection) {
    if (objection.place.empty()) objection.place = where();
    objection.ends_reading = objection.ends_reading.value_or(false);
    if (doubts.shape) objection.harm = std::min(objection.harm, Objection::Harm::possible);
    if (!any(reading.objections, [&](const Objection& other) { return other.text == objection.text; }))
        reading.objections.push_back(std::move(objection));
}

std::string Launch::fix_for_empty_value() const {
    if (empty_variables.empty()) return "set the variable that should give the value";
    return sformat("{} {} unset where {} read: check the spelling, and that a script which reads it gets it exported",
                   prose_list(empty_variables), empty_variables.size() > 1 ? "are" : "is",
                   empty_variables.size() > 1 ? "they are" : "it is");
}

void Launch::refuse_file(const std::string& file_place, const std::string& text, const std::string& fix) {
    object({.kind = Objection::Kind::file,
            .place = file_place,
            .text = text,
            .fix = fix.empty() ? "correct " + file_place : fix,
            .ends_reading = !reading.lost});
    lose(file_place + " is malformed");
}

void Launch::lose(const std::string& why) {
    if (reading.lost) return;
    reading.lost = Remark{where(), why};
    reading.tool_goes = {};
}

void Launch::lose_before(std::size_t word, const std::string& why) {
    if (reading.lost) return;
    suggest_tool_before(word);
    reading.lost = Remark{where(), why};
}

void Launch::suggest_tool_before(std::size_t word) {
    if (reading.lost) return;
    reading.tool_goes = {};
    if (word < words.size())
        reading.tool_goes = Remark{where(), starts_a_job(words[word]) ? base_name(words[word]) : ""};
}

} // namespace preflight
