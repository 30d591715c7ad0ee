#include "job/launch.h"

#include "base/error.h"
#include "base/lists.h"
#include "job/secrets.h"
#include "nccl/variables.h"

namespace preflight {
namespace {

bool may_be_changed(const std::string& name, Reach reach) {
    if (name.starts_with("SLURM_")) return false;
    return reach == Reach::anything || (is_recorded_variable(name) && variable_named(name).reader != Reader::launcher);
}

std::string as_typed(const std::string& word) {
    if (!is_known(word)) return "...";
    return word.empty() || word.find_first_of(" \t\n'\"\\$`;&|<>()*?[#~!{") != std::string::npos ? shell_quoted(word)
                                                                                                 : word;
}

} // namespace

Strings Launch::take_rest() {
    Strings rest;
    while (!done()) rest.push_back(take());
    return rest;
}

const std::string* Launch::variable(const std::string& name) const {
    const JobVariable* found = lookup(variables, name);
    return found != nullptr && !found->items.empty() ? &found->items.front() : nullptr;
}

std::string Launch::text_of(const std::string& name, const std::string& fallback) const {
    const std::string* value = variable(name);
    return value != nullptr ? *value : fallback;
}

Environment Launch::environment() const {
    Environment known;
    for (const auto& [name, each] : variables)
        if (each.exported == Exported::yes && !each.items.empty() && is_known(each.items.front()))
            known[name] = each.items.front();
    return known;
}

void Launch::set(const std::string& name, const std::string& value, const std::string& where) {
    variables[name] = {.items = {value}, .place = where.empty() ? place : where};
}

void Launch::assign(const std::string& word) {
    const std::size_t equals = word.find('=');
    if (equals == std::string::npos) return;
    set(word.substr(0, equals), word.substr(equals + 1));
    variables[word.substr(0, equals)].doubtful = contains(guessed_words, word);
}

void Launch::unset(const std::string& name) { variables[name] = {.place = place, .exported = Exported::no}; }

void Launch::clear_variables() {
    variables.clear();
    cleared = true;
}

void Launch::leave_to_launcher(std::string_view names) {
    for (const std::string& name : preflight::words(names)) variables[name] = {.items = {unknown_part}};
}

void Launch::put_first_on_path(const std::string& path) {
    set("PATH", sformat("{}:{}", path, text_of("PATH", "/bin:/usr/bin")));
}

std::string Launch::absolute(const std::string& path) const {
    if (path.starts_with(unknown_part)) return path;
    Strings parts;
    for (std::string& part : preflight::words(path.starts_with('/') ? path : sformat("{}/{}", folder, path), "/"))
        if (part != ".") parts.push_back(std::move(part));
    return "/" + join(parts, "/");
}

bool Launch::is_written_by_script(const std::string& path) const { return contains(written, absolute(path)); }

void Launch::note_written(const std::string& path, const std::string& text) {
    // Every branch of a script copies them.
    constexpr std::size_t most_texts = 8;
    constexpr std::size_t longest_text = 8192;
    const std::string whole = absolute(path);
    if (!is_known(whole)) return;
    add_once(written, whole);
    written_texts.erase(whole);
    if (is_known(text) && text.size() <= longest_text && written_texts.size() < most_texts &&
        !whole.starts_with("/dev/"))
        written_texts[whole] = text;
}

FileKind Launch::kind_of(const std::string& path) const {
    const std::string whole = absolute(path);
    // Reading a descriptor would take its bytes from the job.
    if (in_container || !is_known(whole) || contains(written, whole) ||
        starts_with_any(whole, {"/dev/std", "/dev/fd/", "/proc/self/"}))
        return FileKind::other;
    return surroundings->kind_of(whole);
}

bool Launch::has_file(const std::string& path) const {
    const FileKind kind = kind_of(path);
    return kind == FileKind::file || kind == FileKind::executable;
}

std::string Launch::find_executable(const std::string& name) const {
    if (has_text(name, "/")) return has_file(name) ? absolute(name) : "";
    for (const std::string& entry : split(text_of("PATH", "/bin:/usr/bin"), ":")) {
        if (!is_known(entry)) break;
        const std::string path = sformat("{}/{}", entry.empty() ? "." : entry, name);
        if (kind_of(path) == FileKind::executable) return absolute(path);
    }
    return "";
}

std::optional<std::string> Launch::read_if_there(const std::string& path) const {
    if (const std::string* text = lookup(written_texts, absolute(path))) return *text;
    if (!has_file(path)) return std::nullopt;
    FileText file = surroundings->read(absolute(path));
    return file.error.empty() ? std::optional(std::move(file.text)) : std::nullopt;
}

std::optional<std::string> Launch::read_needed(const std::string& path, std::string_view reader) {
    if (const std::string* text = lookup(written_texts, absolute(path))) return *text;
    const FileKind kind = kind_of(path);
    const std::string name =
        is_known(absolute(path)) ? without_credentials(absolute(path)) : "a file with a computed name";
    if (kind == FileKind::other || (kind == FileKind::missing && files_may_change)) {
        lose(sformat("{} reads {}, which cannot be read beforehand", reader, name));
        return std::nullopt;
    }
    if (kind == FileKind::missing || kind == FileKind::folder) {
        object({.kind = Objection::Kind::file,
                .place = name,
                .text = sformat("{} {}, so {} will stop.", name,
                                kind == FileKind::folder ? "is a folder" : "does not exist", reader),
                .fix = "correct the path at " + place});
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
    if (place != the_command) stage.place = place;
    stages.push_back(std::move(stage));
}

void Launch::object(Objection objection) {
    if (objection.place.empty()) objection.place = place;
    if (in_container || reading.doubts.shape) objection.harm = std::min(objection.harm, Objection::Harm::possible);
    if (!any(reading.objections, [&](const Objection& other) { return other.text == objection.text; }))
        reading.objections.push_back(std::move(objection));
}

void Launch::refuse_file(const std::string& where, const std::string& text) {
    object({.kind = Objection::Kind::file, .place = where, .text = text, .fix = "correct " + where});
    lose(where + " is malformed");
}

void Launch::pass_over(const std::string& what, std::optional<Reach> reach) {
    add_once(reading.not_run, {place, what});
    if (!reach) return;
    put_first_on_path(unknown_part);
    if (*reach == Reach::python) return;
    reading.doubts.variables = true;
    if (*reach == Reach::anything) reading.doubts.limits = true;
    for (auto& [name, each] : variables)
        if (may_be_changed(name, *reach)) each.doubtful = true;
}

void Launch::lose(const std::string& why) {
    if (!reading.lost) reading.lost = Remark{place, why};
}

void Launch::rewrite_before(std::size_t word) {
    Strings line;
    for (std::size_t i = 0; i < words.size(); ++i) {
        if (i == word) line.emplace_back("ncclpreflight --");
        line.push_back(as_typed(words[i]));
    }
    rewritten_line = word < words.size() ? without_secrets(join(line, " ")) : "";
}

} // namespace preflight
