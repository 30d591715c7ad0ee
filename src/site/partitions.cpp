#include "site/partitions.h"

#include "base/lists.h"
#include "site/profiles.h"

namespace preflight {

Partition read_partition(const TomlValue& table, const std::string& folder) {
    const auto in_folder = [&](const std::string& path) { return path.starts_with('/') ? path : folder + "/" + path; };
    const TomlValue& name = table.at("name");
    const TomlValue* is_default = table.find("default");
    Partition partition{.names = name.kind == TomlValue::Kind::list ? name.as_texts() : words(name.as_text(), ", "),
                        .snapshot = table.text_or("snapshot"),
                        .profile = table.text_or("profile"),
                        .is_default = is_default != nullptr && is_default->as_flag(),
                        .place = name.place};
    if (partition.names.empty()) name.refuse("'name' is empty");
    if (partition.snapshot.empty() == partition.profile.empty())
        table.refuse("[[partition]] needs either 'snapshot' or 'profile'");
    if (!partition.snapshot.empty())
        partition.snapshot = in_folder(partition.snapshot);
    else if (is_profile_path(partition.profile))
        partition.profile = in_folder(partition.profile);
    else if (!contains(built_in_profile_names(), partition.profile))
        table.at("profile").refuse(unknown_name("profile", partition.profile, built_in_profile_names()));
    return partition;
}

const Partition* partition_for(const std::vector<Partition>& partitions, const std::string& list) {
    const Strings names = words(list, ",");
    return first(partitions, [&](const Partition& partition) {
        if (names.empty()) return partition.is_default;
        return all(names, [&](const std::string& name) { return contains(partition.names, name); });
    });
}

} // namespace preflight
