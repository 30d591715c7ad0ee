#pragma once

#include "base/lists.h"
#include "job/launch_line.h"

namespace preflight {

using FileTexts = std::map<std::string, std::string>;

/// A machine that has only these files. Those that start with #! are executable.
class StandInFiles : public Surroundings {
public:
    explicit StandInFiles(FileTexts texts = {}) : texts_(std::move(texts)) {
        folder = "/job";
        host = "a";
    }

    FileKind kind_of(const std::string& path) const override {
        if (const std::string* text = lookup(texts_, path))
            return text->starts_with("#!") ? FileKind::executable : FileKind::file;
        const bool holds_some = any(texts_, [&](const auto& file) { return file.first.starts_with(path + "/"); });
        return holds_some || path == folder ? FileKind::folder : FileKind::missing;
    }
    FileText read(const std::string& path) const override { return {texts_.at(path)}; }
    std::string head_of(const std::string& path) const override { return texts_.at(path).substr(0, 256); }
    std::optional<Strings> list(const std::string& path) const override {
        const std::string inside = path == "/" ? path : path + "/";
        Strings names;
        for (const auto& [file, text] : texts_)
            if (file.starts_with(inside)) add_once(names, split(file.substr(inside.size()), "/").front());
        return names;
    }
    std::string resolved(const std::string& path) const override { return path; }
    std::optional<int> cores() const override { return 112; }

private:
    FileTexts texts_;
};

/// The words of `command` have spaces between them.
inline LaunchLine launch_line_of(const std::string& command, const FileTexts& files = {},
                                 const Environment& environment = {}) {
    return read_launch_line(words(command), environment, StandInFiles(files));
}

} // namespace preflight
