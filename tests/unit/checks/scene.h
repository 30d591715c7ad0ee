// Each check's fault and near miss, on plain facts.
#pragma once

#include "compare/cluster_facts.h"
#include "unit/stand_in_files.h"
#include "unit/support.h"

namespace preflight {

/// A sound H200 node of a two-node job, for an example to spoil. Faults strike GPU 1 and port 1.
struct Scene {
    Facts facts = healthy();
    Profile profile = criteria_for("h200").profile;
    std::optional<Facts> peer; ///< for a comparison
    ClusterFacts exchange;     ///< what only the launcher's exchange finds

    Gpu& gpu() { return facts.nvml->gpus.at(1); }
    PciDevice& gpu_pci() { return facts.devices->gpus.at(1); }
    Adapter& adapter() { return facts.devices->adapters.at(1); }
    AdapterPort& port() { return adapter().ports.front(); }
    VerbsPort& verbs_port() { return facts.verbs->devices.at(1).ports.front(); }
    Resolution& libraries() { return facts.software->resolutions.front(); }
    NcclLibrary& nccl() { return *libraries().nccl; }
    Program& program() { return facts.software->program; }
    Limits& limits() { return facts.system->limits; }
    Network& network() { return *facts.system->network; }
    Trials& trials() { return facts.trials ? *facts.trials : facts.trials.emplace(); }

    void set(const std::string& name, const std::string& value) { facts.environment[name] = value; }
    void launch(const std::string& command, const FileTexts& files = {}) {
        facts.job = launch_line_of(command, files, facts.environment).job;
    }
    void write_conf(const std::string& name, const std::string& value) {
        facts.config_files->conf["/etc/nccl.conf"] = {.lines = {{1, name, value}}};
    }
    void release(Version version) {
        nccl().version = version;
        program().torch->built_for_nccl = version;
    }
    void log(const KernelEvent& event, std::size_t times = 1) { facts.logs->kernel = std::vector(times, event); }

    /// Takes the scene as it is so far.
    void add_peer();
    void add_interface(const Interface& interface, const std::string& address);
    void add_plugin(const Plugin& plugin);
    void make_gpus(const std::string& name, Version compute_capability);
    void remove_nvlinks();
    void join_nvlink_rack();
    void make_roce();
    void make_efa();
    void make_slingshot();
};

struct Example {
    std::string id;
    Severity severity;                             ///< of the fault's finding
    std::function<void(Scene&, bool fault)> stage; ///< the fault, or else what comes closest without being one

    Scene scene(bool fault) const {
        Scene staged;
        stage(staged, fault);
        return staged;
    }
};

/// One of these at namespace scope adds examples.
struct Examples {
    Examples(std::initializer_list<Example> more) { all().insert(all().end(), more); }
    static std::vector<Example>& all();
};

/// Those in checks/known-issues.toml.
std::vector<Example> known_issue_examples();

} // namespace preflight
