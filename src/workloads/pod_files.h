// The files that a container is known to have: those of its ConfigMaps, and the operator's.
#pragma once

#include "shell/surroundings.h"
#include "workloads/workload.h"

namespace preflight {

/// Any other path is the image's or a volume's, so it is unknown and never missing.
class PodFiles : public Surroundings {
public:
    PodFiles(const Workload& workload, const PodRole& role, const Yaml& container);

    /// So that the lines of a word that a shell reads get their places in the manifest.
    void note_word(const std::string& expanded, const Yaml& written);

    FileKind kind_of(const std::string& path) const override;
    FileText read(const std::string& path) const override;
    std::string head_of(const std::string& path) const override { return read(path).text.substr(0, 256); }
    std::optional<Strings> list(const std::string&) const override { return std::nullopt; }
    std::string resolved(const std::string& path) const override { return path; }
    std::optional<int> cores() const override { return std::nullopt; }
    std::string path_of_text(const std::string& text) const override;
    std::string place_of(const std::string& path, int line) const override;

    /// Where the manifest has what a container's PATH or PATH:LINE names. Any other place stays as it is.
    std::string in_manifest(const std::string& place) const;

private:
    void mount_config_map(const Yaml& source, const Yaml& mount);

    const Workload* workload_;
    std::map<std::string, const Yaml*> texts_; ///< by their paths
    Environment paths_of_words_;
};

} // namespace preflight
