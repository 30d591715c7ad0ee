// What a snapshot may hold, and what follows from a gap in one.
#include "base/json.h"
#include "base/json_index.h"
#include "job/secrets.h"
#include "report/formats.h"
#include "unit/checks/scene.h"

namespace preflight {
namespace {

using FieldsByPath = std::map<std::string, const JsonValue*>;

/// Of a list, only those in its first item.
void collect_fields(const JsonValue& json, const std::string& path, FieldsByPath& fields) {
    if (json.kind == JsonValue::Kind::list && json.size > 0) collect_fields(*json.first_item(), path + "/0", fields);
    if (json.kind != JsonValue::Kind::object || json.find("?") != nullptr) return;
    // These are maps, whose keys are data.
    if (is_one_of(base_name(path),
                  {"conf", "resources", "error_counters", "lookups", "nccl_wheels", "plugin_files", "extensions"}))
        return;
    for (const JsonValue* member : json.items()) {
        const std::string own = sformat("{}/{}", path, member->key);
        if (member->find("?") == nullptr) fields[own] = member;
        collect_fields(*member, own, fields);
    }
}

FieldsByPath known_fields(const JsonIndex& snapshot) {
    FieldsByPath fields;
    for (const char* part : {"system", "devices", "nvml", "cuda", "verbs", "software", "config_files"})
        collect_fields(snapshot.root().at(part), part, fields);
    return fields;
}

Json copy_without(const JsonValue& json, const JsonValue* left_out) {
    using Kind = JsonValue::Kind;
    if (json.kind == Kind::null) return {};
    if (json.kind == Kind::text) return json.text;
    if (json.kind == Kind::boolean) return json.integer != 0;
    if (json.is_number()) return json.kind == Kind::integer ? Json(json.integer) : Json(json.real);
    Json copy = json.kind == Kind::list ? Json::array() : Json::object();
    for (const JsonValue* item : json.items()) {
        if (json.kind == Kind::list) copy.push_back(copy_without(*item, left_out));
        if (json.kind == Kind::object && item != left_out) copy[item->key] = copy_without(*item, left_out);
    }
    return copy;
}

} // namespace

TEST_CASE("a field that a snapshot lacks is unknown, and never its default") {
    Facts small = healthy();
    small.nvml->gpus.resize(1);
    small.cuda->devices.resize(1);
    small.devices->gpus.resize(1);
    small.devices->adapters.resize(1);
    small.verbs->devices.resize(1);
    const JsonIndex whole(write_snapshot(small), "whole");
    const FieldsByPath fields = known_fields(whole);
    CHECK(fields.size() > 140);
    for (const auto& [path, field] : fields) {
        const std::string cut = json_text(copy_without(whole.root(), field));
        const JsonIndex read_again(write_snapshot(read_snapshot(cut, "cut")), "again");
        CHECK_MESSAGE(!known_fields(read_again).contains(path), path);
    }
}

TEST_CASE("no value leaves that has no known reader, and no password in a URL") {
    Scene scene;
    for (const char* name : {"NCCL_DB_PWD", "NCC_DATABASE_URL", "NCCL_INSPECTOR_URL", "TORCH_NCCL_MINE", "nccl_mine",
                             "NCCL_SOCKET_MAGIC"}) {
        scene.set(name, "hunter2");
        scene.facts.job.command_variables[name] = "hunter2";
        scene.facts.config_files->conf["/etc/nccl.conf"].lines.push_back({1, std::string("export ") + name, "hunter2"});
    }
    scene.set("NCCL_TOPO_DUMP_FILE", "https://me:hunter2@host/topo.xml?token=hunter2");
    scene.set("PET_RDZV_ENDPOINT", "me:hunter2@etcd:2379");
    scene.set("SLURM_EXPORT_ENV", "ALL,HF_TOKEN=hunter2");
    scene.set("NCCL_DEBGU", "INFO");
    scene.set("NCCL_SITE_RACK", "r12");
    withhold_secrets(scene.facts, {"NCCL_SITE_RACK"});

    std::string everything = write_snapshot(scene.facts);
    const Report report = judge(scene.facts, criteria_for());
    for (const std::string& format : names_of(Format{}))
        everything += render(report, *value_named<Format>(format), {.verbose = true});
    CHECK_FALSE(has_text(everything, "hunter2"));
    CHECK(scene.facts.environment.contains("NCCL_DB_PWD"));
    CHECK(scene.facts.environment.at("NCCL_SITE_RACK") == "r12");
    CHECK(combined(report.advice.recommended).set.at("NCCL_DEBUG") == "INFO");
}

} // namespace preflight
