// The Kubernetes objects of an input, and how their fields are read.
#pragma once

#include <map>

#include "base/yaml.h"

namespace preflight {

/// What a name is where the API server will make it up.
std::string object_name(const Yaml& object);
/// Empty if the object leaves it to kubectl's line.
std::string object_namespace(const Yaml& object);

/// Throws YamlError if the field holds no count, as where a template left a variable.
std::optional<int> count_in(const Yaml& field);
/// Of a quantity such as 32Gi. Nothing if it is none.
std::optional<std::uint64_t> quantity_in(const Yaml& field);
Strings texts_in(const Yaml& list);
/// The item of a list that has this `name`; null if there is none.
const Yaml& item_named(const Yaml& list, const std::string& name);
/// Throws YamlError if the value still holds one of Helm's actions.
void refuse_templates(const Yaml& value);

/// Everything but the Secrets.
class Objects {
public:
    void add(Yaml object);
    const std::vector<Yaml>& all() const { return objects_; }
    /// Those that something in the namespace can name.
    std::vector<const Yaml*> of_kind(const std::string& kind, const std::string& space) const;
    /// Null if the input lacks it, and then the cluster may have it. One in `file` beats those in others.
    const Yaml& named(const std::string& kind, const std::string& name, const std::string& space,
                      const std::string& file) const;

private:
    std::vector<Yaml> objects_;
    std::map<std::string, std::vector<std::size_t>> by_kind_;
};

} // namespace preflight
