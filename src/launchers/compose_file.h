// A compose project, as far as its services go.
#pragma once

#include <list>

#include "base/yaml.h"
#include "job/launcher.h"

namespace preflight {

/// What each file says of one service, the weakest first.
struct ComposeService {
    std::vector<const Yaml*> layers;
    bool is_partial = false; ///< more of it is in a file that was not read

    /// The strongest layer's.
    const Yaml& at(std::string_view path) const;
    /// Of all layers. A scalar counts as a list of one.
    std::vector<const Yaml*> items(std::string_view path) const;
};

class ComposeProject {
public:
    /// A file that cannot be read loses the launch.
    ComposeProject(Launch& launch, const Strings& paths, const Strings& env_files);

    Strings service_names() const;
    ComposeService service(const std::string& name);
    /// With the caller's variables and those of .env put in.
    std::string text(const Yaml& scalar) const { return interpolated(scalar.text); }
    /// It has those variables, and the project's folder.
    const Process& caller() const { return caller_; }

private:
    const Yaml* load(const std::string& path, const std::string& text);
    void add_layers(const Yaml& file, const std::string& name, int depth, ComposeService& service);
    std::string interpolated(std::string_view text, int depth = 0) const;
    std::string value_of(std::string_view expression, int depth) const;

    Launch* launch_;
    Launch caller_;
    std::list<Yaml> documents_;
    std::vector<const Yaml*> files_;
};

/// As compose splits a `command` that is a string: at blanks, with quotes and backslashes, and with no shell.
Strings command_words(std::string_view text);

} // namespace preflight
