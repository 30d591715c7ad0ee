// YAML, and so JSON too, as a tree that knows its lines.
#pragma once

#include <memory>

#include "base/error.h"
#include "base/text.h"

namespace preflight {

struct Yaml {
    enum class Kind { null, scalar, list, table };

    Kind kind = Kind::null;
    std::string key;         ///< in its table
    std::string text;        ///< of a scalar
    std::vector<Yaml> items; ///< of a list or a table, with aliases and `<<` resolved
    bool is_quoted = false;  ///< or a block, so it is a string whatever it looks like
    std::shared_ptr<const std::string> file;
    int line = 0; ///< of its key, if it has one
    std::vector<int>
        text_lines; ///< where each line of a scalar's text starts in the file; the last stands for the rest

    explicit operator bool() const { return kind != Kind::null; }
    /// A null value if there is no such key, so that look-ups can be chained.
    const Yaml& operator[](std::string_view name) const;
    /// By keys with dots between them.
    const Yaml& at(std::string_view path) const;
    std::string text_or(const std::string& fallback) const { return text.empty() ? fallback : text; }
    /// In the words of YAML 1.1, which Kubernetes and compose read. Nothing if it is neither true nor false.
    std::optional<bool> truth() const;
    /// FILE:LINE; empty for a value that no file has.
    std::string place() const;
    /// The same for a line of a scalar's text, counted from 1.
    std::string place_of_line(int number) const;
};

/// Its words never quote the file.
class YamlError : public InputError {
public:
    YamlError(const std::string& path, int line_number, const std::string& why)
        : InputError(sformat("{}:{}: {}", path, line_number, why)), file(path), line(line_number), cause(why) {}

    std::string file;
    int line;
    std::string cause;
};

/// Each document, an empty one as null. Throws YamlError, also for a template and for aliases that expand too far.
std::vector<Yaml> parse_yaml(const std::string& text, const std::string& path);

} // namespace preflight
