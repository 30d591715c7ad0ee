#include "workloads/pod_files.h"

#include "base/lists.h"

namespace preflight {

PodFiles::PodFiles(const Workload& workload, const PodRole& role, const Yaml& container) : workload_(&workload) {
    is_stored_node = true;
    for (const Yaml& mount : container["volumeMounts"].items) {
        const Yaml& volume = item_named(role.spec()["volumes"], mount["name"].text);
        mount_config_map(volume["configMap"], mount);
        for (const Yaml& source : volume.at("projected.sources").items) mount_config_map(source["configMap"], mount);
    }
}

void PodFiles::mount_config_map(const Yaml& source, const Yaml& mount) {
    if (!source) return;
    const Yaml& data = workload_->named("ConfigMap", source["name"].text)["data"];
    const auto add = [&](const std::string& name, const Yaml& text) {
        const std::string& only = mount["subPath"].text;
        if (!text || !(only.empty() || name == only || name.starts_with(only + "/"))) return;
        texts_["/" + join(words(sformat("{}/{}", mount["mountPath"].text, name.substr(only.size())), "/"), "/")] =
            &text;
    };
    for (const Yaml& item : source["items"].items) add(item["path"].text, data[item["key"].text]);
    if (!source["items"].items.empty()) return;
    for (const Yaml& entry : data.items) add(entry.key, entry);
}

void PodFiles::note_word(const std::string& expanded, const Yaml& written) {
    if (!written.file) return;
    const std::string path = written.place();
    paths_of_words_[expanded] = path;
    texts_[path] = &written;
}

FileKind PodFiles::kind_of(const std::string& path) const {
    return texts_.contains(path) || workload_->files.contains(path) ? FileKind::file : FileKind::other;
}

FileText PodFiles::read(const std::string& path) const {
    if (const std::string* text = lookup(workload_->files, path)) return {*text};
    const Yaml* const* text = lookup(texts_, path);
    if (text == nullptr) return {.error = "the input does not hold it"};
    return (*text)->text.size() <= largest_job_file ? FileText{(*text)->text} : FileText{.error = "it is too large"};
}

std::string PodFiles::path_of_text(const std::string& text) const { return variable_text(paths_of_words_, text); }

std::string PodFiles::place_of(const std::string& path, int line) const {
    if (const Yaml* const* text = lookup(texts_, path)) return (*text)->place_of_line(line);
    return Surroundings::place_of(path, line);
}

std::string PodFiles::in_manifest(const std::string& place) const {
    if (const Yaml* const* text = lookup(texts_, place)) return (*text)->place();
    const std::string path = place.substr(0, place.rfind(':'));
    if (workload_->files.contains(path)) return workload_->place;
    if (!texts_.contains(path)) return place;
    return place_of(path, static_cast<int>(parse_integer(place.substr(path.size() + 1)).value_or(1)));
}

} // namespace preflight
