#include "launchers/compose_file.h"

#include "job/container.h"
#include "job/site_software.h"

namespace preflight {
namespace {

constexpr int deepest_nesting = 8;

std::size_t length_of_name(std::string_view text) {
    const auto is_letter = [](char letter) {
        return std::isalnum(static_cast<unsigned char>(letter)) || letter == '_';
    };
    if (text.empty() || std::isdigit(static_cast<unsigned char>(text.front())) != 0) return 0;
    return static_cast<std::size_t>(std::ranges::find_if_not(text, is_letter) - text.begin());
}

/// Of a text that starts with the opening one.
std::size_t closing_brace(std::string_view text) {
    int open = 0;
    for (std::size_t at = 0; at < text.size(); ++at) {
        if (text[at] == '{') ++open;
        if (text[at] == '}' && --open == 0) return at;
    }
    return std::string_view::npos;
}

} // namespace

const Yaml& ComposeService::at(std::string_view path) const {
    static const Yaml absent;
    const Yaml* found = &absent;
    for (const Yaml* layer : layers)
        if (const Yaml& value = layer->at(path)) found = &value;
    return *found;
}

std::vector<const Yaml*> ComposeService::items(std::string_view path) const {
    std::vector<const Yaml*> found;
    for (const Yaml* layer : layers) {
        const Yaml& value = layer->at(path);
        if (value.kind == Yaml::Kind::scalar) found.push_back(&value);
        for (const Yaml& item : value.items) found.push_back(&item);
    }
    return found;
}

ComposeProject::ComposeProject(Launch& launch, const Strings& paths, const Strings& env_files)
    : launch_(&launch), caller_(launch) {
    for (const std::string& path : paths)
        if (const std::optional<std::string> text = launch.read_needed(path, "compose"))
            if (const Yaml* file = load(launch.absolute(path), *text)) files_.push_back(file);
    caller_.folder = parent_path(launch.absolute(paths.front()));
    for (const std::string& path : env_files.empty() ? Strings{caller_.absolute(".env")} : env_files)
        if (launch.has_file(path)) pass_variables_in_file(caller_, launch, path, true);
    for (const std::string& name : launch.variables.names())
        if (launch.variable(name) != nullptr) caller_.variables.put(name, launch.variables.get(name));
}

const Yaml* ComposeProject::load(const std::string& path, const std::string& text) {
    try {
        std::vector<Yaml> documents = parse_yaml(text, path);
        const auto own = std::ranges::find_if(documents, [](const Yaml& each) { return bool(each["services"]); });
        return &documents_.emplace_back(own != documents.end() ? std::move(*own) : Yaml());
    } catch (const YamlError& error) {
        launch_->refuse_file(path, sformat("compose will stop at {}.", error.what()));
        return nullptr;
    }
}

Strings ComposeProject::service_names() const {
    Strings names;
    for (const Yaml* file : files_)
        for (const Yaml& service : (*file)["services"].items) add_once(names, service.key);
    return names;
}

ComposeService ComposeProject::service(const std::string& name) {
    ComposeService found;
    for (const Yaml* file : files_) add_layers(*file, name, 0, found);
    if (!found.at("image") && !found.at("build")) found.is_partial = true;
    return found;
}

void ComposeProject::add_layers(const Yaml& file, const std::string& name, int depth, ComposeService& service) {
    const Yaml& own = file["services"][name];
    if (!own) return;
    if (const Yaml& base = own["extends"]) {
        const std::string path = caller_.absolute(text(base["file"]));
        const std::optional<std::string> other = base["file"] ? caller_.read_if_there(path) : std::nullopt;
        const Yaml* source = &file;
        if (base["file"]) source = other ? load(path, *other) : nullptr;
        if (source != nullptr && depth < deepest_nesting)
            add_layers(*source, base["service"].text_or(base.text), depth + 1, service);
        else
            service.is_partial = true;
    }
    service.layers.push_back(&own);
}

std::string ComposeProject::interpolated(std::string_view text, int depth) const {
    std::string result;
    for (std::size_t at = 0; (at = text.find('$')) != std::string_view::npos && result.size() < largest_job_file;) {
        result += text.substr(0, at);
        text.remove_prefix(at + 1);
        std::size_t length = length_of_name(text);
        if (text.starts_with('{')) {
            length = closing_brace(text);
            if (length == std::string_view::npos) return result + unknown_words;
            result += value_of(text.substr(1, length++ - 1), depth);
        } else if (length > 0) {
            result += value_of(text.substr(0, length), depth);
        } else {
            result += '$';
            length = text.starts_with('$') ? 1 : 0;
        }
        text.remove_prefix(length);
    }
    return result + std::string(text);
}

/// NAME, and perhaps one of - + ? with or without a colon, and a word.
std::string ComposeProject::value_of(std::string_view expression, int depth) const {
    const std::string name(expression.substr(0, length_of_name(expression)));
    std::string_view rest = expression.substr(name.size());
    const std::string* value = caller_.variable(name);
    const bool is_absent = value == nullptr || (value->empty() && rest.starts_with(':'));
    if (rest.starts_with(':')) rest.remove_prefix(1);
    if (depth == deepest_nesting) return unknown_words;
    if (rest.starts_with('+')) return is_absent ? "" : interpolated(rest.substr(1), depth + 1);
    if (rest.starts_with('-') && is_absent) return interpolated(rest.substr(1), depth + 1);
    if (value != nullptr) return *value;
    const bool may_be_set = !rest.empty() || caller_.may_come_from_caller(name) || may_have_been_set(caller_, name);
    return may_be_set ? unknown_words : "";
}

Strings command_words(std::string_view text) {
    Strings found;
    std::optional<std::string> word;
    char quote = 0;
    for (std::size_t at = 0; at < text.size(); ++at) {
        const char letter = text[at];
        if (quote == 0 && has_text(" \t\r\n", {&letter, 1})) {
            if (word) found.push_back(*word);
            word.reset();
            continue;
        }
        if (!word) word = "";
        if (letter == '\\' && quote != '\'') {
            if (++at < text.size()) *word += text[at];
        } else if (quote != 0 ? letter == quote : letter == '"' || letter == '\'') {
            quote = quote != 0 ? '\0' : letter;
        } else {
            *word += letter;
        }
    }
    if (word) found.push_back(*word);
    return found;
}

} // namespace preflight
