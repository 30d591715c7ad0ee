#include "workloads/pod_variables.h"

#include "base/lists.h"
#include "job/look_ups.h"
#include "nccl/variables.h"
#include "shell/stand_in.h"

namespace preflight {

std::string dns_host_of(const PodRole& role, const Pod& pod) {
    return pod.host.empty() ? role.spec()["hostname"].text_or(pod.name) : pod.host;
}

std::string subdomain_of(const PodRole& role) {
    return role.subdomain.empty() ? role.spec()["subdomain"].text : role.subdomain;
}

std::string host_name_in(const PodRole& role, const Pod& pod, std::size_t number) {
    const std::string name = dns_host_of(role, pod);
    const bool is_nodes = role.spec()["hostNetwork"].truth() == true;
    return is_known(name) && !is_nodes ? name : stand_in(StandIn::host, number);
}

std::optional<std::string> label_of(const PodRole& role, const Pod& pod, const std::string& key) {
    if (const std::string* given = lookup(pod.labels, key)) return *given;
    for (const char* table : {"labels", "annotations"})
        if (const Yaml& written = role.pod_template["metadata"][table][key]) return written.text;
    return std::nullopt;
}

PodVariables::PodVariables(const Workload& workload, const PodRole& role, const Pod& pod, const Yaml& container,
                           std::string host)
    : workload_(&workload), role_(&role), pod_(&pod), host_(std::move(host)),
      awaits_envsubst_(has_text(container["image"].text, "$") || has_text(workload.name, unknown_part)) {
    if (role.spec()["enableServiceLinks"].truth() != false) link_services();
    for (const Yaml& source : container["envFrom"].items) take_source(source);
    take_from_operator(PodVariable::Order::first);
    for (const Yaml& entry : container["env"].items) {
        const std::string& name = entry["name"].text;
        const auto is_replaced = [&](const PodVariable& own) {
            return own.name == name && own.order == PodVariable::Order::first;
        };
        if (!any(pod.variables, is_replaced)) values_[name] = value_of(entry);
    }
    for (const PodVariable& variable : pod.variables)
        if (variable.order == PodVariable::Order::unless_set && !item_named(container["env"], variable.name))
            values_[variable.name] = {variable.value, workload.place};
    take_from_operator(PodVariable::Order::last);
}

/// Only NAME_PORT is kept, since programs have variables of that form.
void PodVariables::link_services() {
    for (const Yaml* service : workload_->objects->of_kind("Service", workload_->space)) {
        const Yaml& spec = (*service)["spec"];
        const std::string name = upper(join(split(service->at("metadata.name").text, "-"), "_")) + "_PORT";
        const bool has_address = spec["clusterIP"].text != "None" && spec["type"].text != "ExternalName";
        if (!has_address || spec["ports"].items.empty() || (is_recorded_variable(name) && !is_listed_variable(name)))
            continue;
        values_[name] = {"tcp://ADDRESS:" + spec["ports"].items.front()["port"].text,
                         service->at("metadata.name").place()};
    }
}

void PodVariables::take_source(const Yaml& source) {
    const std::string& prefix = source["prefix"].text;
    const Yaml& name = source.at("configMapRef.name");
    const Yaml& map = workload_->named("ConfigMap", name.text);
    if (name && map) {
        for (const Yaml& entry : map["data"].items) values_[prefix + entry.key] = {entry.text, entry.place()};
        return;
    }
    has_unread_source_ = true;
    for (auto& [variable, value] : values_)
        if (variable.starts_with(prefix)) value.is_doubtful = true;
}

void PodVariables::take_from_operator(PodVariable::Order order) {
    for (const PodVariable& variable : pod_->variables)
        if (variable.order == order)
            values_[variable.name] = {variable.value, variable.place.empty() ? workload_->place : variable.place};
}

PodValue PodVariables::value_of(const Yaml& entry) const {
    const Yaml& source = entry["valueFrom"];
    if (!source) return {expanded_word(entry["value"].text), entry.place()};
    if (const Yaml& field = source.at("fieldRef.fieldPath")) return {field_value(field.text), entry.place()};
    if (const Yaml& key = source["configMapKeyRef"]) {
        const Yaml& map = workload_->named("ConfigMap", key["name"].text);
        if (const Yaml& value = map["data"][key["key"].text]) return {value.text, value.place()};
    }
    return {unknown_part, entry.place()};
}

std::string PodVariables::field_value(const std::string& path) const {
    if (path == "metadata.name") return pod_->name;
    if (path == "metadata.namespace") return workload_->space_or_default();
    if (is_one_of(path, {"status.podIP", "status.hostIP"})) return address_of(host_);
    const Strings parts = split(path, "'\"");
    return parts.size() == 3 ? label_of(*role_, *pod_, parts[1]).value_or(unknown_part) : unknown_part;
}

std::string PodVariables::expanded(const std::string& text) const {
    constexpr std::size_t longest = 1 << 17; // as Linux allows, and so values that double cannot fill the memory
    std::string result;
    for (std::size_t at = 0; at < text.size(); ++at) {
        const std::string_view rest = std::string_view(text).substr(at);
        const std::size_t end = rest.starts_with("$(") ? rest.substr(0, 256).find(')') : std::string_view::npos;
        if (end == std::string_view::npos) {
            result += text[at];
            if (rest.starts_with("$$")) ++at;
            continue;
        }
        const std::string name(rest.substr(2, end - 2));
        const PodValue* value = lookup(values_, name);
        if (value != nullptr)
            result += value->is_doubtful ? unknown_part : value->text;
        else if ((has_unread_source_ || role_->is_partial || has_text(name, "_SERVICE_")) && is_variable_name(name) &&
                 name == upper(name))
            result += unknown_part;
        else
            result += rest.substr(0, end + 1);
        if (result.size() > longest) return unknown_part;
        at += end;
    }
    return result;
}

std::string PodVariables::expanded_word(const std::string& text) const {
    const std::string word = expanded(text);
    const std::size_t dollar = word.find('$');
    const bool is_placeholder = awaits_envsubst_ && dollar != std::string::npos && word.compare(dollar, 2, "$(") != 0;
    return is_placeholder ? word.substr(0, dollar) + unknown_part : word;
}

} // namespace preflight
