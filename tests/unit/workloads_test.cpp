#include "support.h"
#include "workloads/manifests.h"
#include "workloads/pod_variables.h"

namespace preflight {
namespace {

void compare_pod(const Workload& workload, const PodRole& role, const Pod& pod, const Yaml& wanted) {
    const std::vector<Yaml>& containers = role.spec()["containers"].items;
    const PodVariables variables(workload, role, pod, containers.empty() ? Yaml() : containers.front(), wanted.key);
    for (const Yaml& variable : wanted.items) {
        CAPTURE(variable.place());
        CAPTURE(variable.key);
        const PodValue* value = lookup(variables.values(), variable.key);
        CHECK((value != nullptr) == static_cast<bool>(variable));
        if (value != nullptr) CHECK(value->text == variable.text);
    }
}

TEST_CASE("workloads: our pods are the operators' own") {
    const std::string path = "tests/workloads/pods.yaml";
    const Manifests manifests = read_manifests({{path, source_file(path)}});
    REQUIRE(manifests.errors.empty());
    REQUIRE(!manifests.jobs.empty());
    REQUIRE(manifests.jobs.size() == manifests.jobs.front().objects->all().size());
    for (const Workload& workload : manifests.jobs) {
        CAPTURE(workload.place);
        const Yaml& expected = workload.named(workload.kind, workload.name)["expected"];
        int count = 0;
        std::set<std::string> compared;
        for (const PodRole& role : workload.roles) {
            count += role.count;
            if (expected["subdomain"]) CHECK(subdomain_of(role) == expected["subdomain"].text);
            for (int index = 0; index < role.count; ++index) {
                const Pod pod = role.pod_at(index);
                const Yaml& wanted = expected["pods"][dns_host_of(role, pod)];
                if (wanted) compared.insert(wanted.key);
                compare_pod(workload, role, pod, wanted);
            }
        }
        CHECK(count == count_in(expected["count"]));
        CHECK(compared.size() == expected["pods"].items.size());
        for (const Yaml& file : expected["files"].items) CHECK(variable_text(workload.files, file.key) == file.text);
    }
}

} // namespace
} // namespace preflight
