#include "workloads/objects.h"

#include <cmath>
#include <cstdlib>

#include "base/lists.h"
#include "shell/unknown.h"

namespace preflight {
namespace {

[[noreturn]] void refuse_field(const Yaml& field, const std::string& why) {
    throw YamlError(field.file ? *field.file : "", field.line, why);
}

[[noreturn]] void refuse_as_template(const Yaml& field) {
    refuse_field(field, "it is a template that has not been rendered; give the output of `helm template`, `envsubst` "
                        "or the like");
}

} // namespace

std::string object_name(const Yaml& object) {
    const std::string& name = object.at("metadata.name").text;
    const bool is_made_up = name.empty() || name.find_first_of("${<") != std::string::npos;
    return is_made_up ? object.at("metadata.generateName").text + unknown_part : name;
}

std::string object_namespace(const Yaml& object) {
    const std::string& space = object.at("metadata.namespace").text;
    return space.find_first_of("${<") == std::string::npos ? space : "";
}

std::optional<int> count_in(const Yaml& field) {
    constexpr int most = 100'000;
    if (!field) return std::nullopt;
    if (field.text.find_first_of("${<") != std::string::npos) refuse_as_template(field);
    const std::optional<std::int64_t> number = parse_integer(trim(field.text));
    if (!number || *number < 0 || *number > most)
        refuse_field(field, sformat("{} should be a whole number from 0 to {}", field.key, most));
    return static_cast<int>(*number);
}

std::optional<std::uint64_t> quantity_in(const Yaml& field) {
    constexpr std::string_view prefixes = "KMGTP";
    constexpr double largest = 1e18;
    char* end = nullptr;
    double amount = std::strtod(field.text.c_str(), &end);
    const std::string unit = end;
    if (unit == field.text) return std::nullopt;
    if (unit == "m") {
        amount /= 1000;
    } else if (!unit.empty()) {
        const std::size_t power = prefixes.find(upper(unit).front());
        if (power == std::string_view::npos || !is_one_of(unit.substr(1), {"", "i"})) return std::nullopt;
        amount *= std::pow(unit.ends_with('i') ? 1024 : 1000, power + 1);
    }
    if (std::isnan(amount) || amount < 0 || amount >= largest) return std::nullopt;
    return static_cast<std::uint64_t>(std::ceil(amount));
}

Strings texts_in(const Yaml& list) { return mapped(list.items, &Yaml::text); }

const Yaml& item_named(const Yaml& list, const std::string& name) {
    static const Yaml absent;
    const Yaml* found = first(list.items, [&](const Yaml& item) { return item["name"].text == name; });
    return found != nullptr ? *found : absent;
}

void refuse_templates(const Yaml& value) {
    if (has_text(value.text, "{{") && (has_text(value.text, ".Values.") || has_text(value.text, ".Release.")))
        refuse_as_template(value);
    for (const Yaml& item : value.items)
        if (item.key != "annotations") refuse_templates(item); // those may be another program's templates
}

void Objects::add(Yaml object) {
    if (object["kind"].text == "Secret") return;
    by_kind_[object["kind"].text].push_back(objects_.size());
    objects_.push_back(std::move(object));
}

std::vector<const Yaml*> Objects::of_kind(const std::string& kind, const std::string& space) const {
    std::vector<const Yaml*> found;
    const std::vector<std::size_t>* positions = lookup(by_kind_, kind);
    if (positions == nullptr) return found;
    for (const std::size_t position : *positions) {
        const std::string own = object_namespace(objects_[position]);
        if (own.empty() || space.empty() || own == space) found.push_back(&objects_[position]);
    }
    return found;
}

const Yaml& Objects::named(const std::string& kind, const std::string& name, const std::string& space,
                           const std::string& file) const {
    static const Yaml absent;
    const Yaml* found = &absent;
    for (const Yaml* object : of_kind(kind, space))
        if (object->at("metadata.name").text == name && (!*found || *found->file != file || *object->file == file))
            found = object; // the last, as applying them in turn would have it
    return *found;
}

} // namespace preflight
