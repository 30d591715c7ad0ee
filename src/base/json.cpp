#include "base/json.h"

#include <cmath>

namespace preflight {

Json::Json(std::initializer_list<JsonMember> members) : kind_(Kind::object) {
    for (const JsonMember& member : members) (*this)[member.key] = member.value;
}

Json Json::array() { return std::vector<Json>(); }

Json Json::object() { return std::map<std::string, Json>(); }

Json Json::literal(std::string text) {
    Json json;
    json.text_ = std::move(text);
    return json;
}

Json Json::real(double number) {
    if (!std::isfinite(number)) return {};
    const std::string text = sformat("{}", number);
    return literal(text.find_first_of(".e") == std::string::npos ? text + ".0" : text); // it stays a float in Python
}

void Json::push_back(Json item) {
    kind_ = Kind::list;
    items_.push_back(std::move(item));
}

Json& Json::operator[](std::string_view key) {
    kind_ = Kind::object;
    for (std::size_t i = 0; i < keys_.size(); ++i)
        if (keys_[i] == key) return items_[i];
    keys_.emplace_back(key);
    return items_.emplace_back();
}

} // namespace preflight
