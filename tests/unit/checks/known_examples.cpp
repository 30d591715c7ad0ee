// Stages the `example` and `near_miss` of each known issue. A key is a variable, or one of the words below.
#include "base/toml.h"
#include "unit/checks/scene.h"

namespace preflight {
namespace {

struct SceneWord {
    std::string key;
    void (*stage)(Scene& s, const TomlValue& value);
};

Version version_in(const TomlValue& value) { return Version::parse(value.as_text()).value(); }
int count_in(const TomlValue& value) { return static_cast<int>(value.as_number()); }

std::vector<SceneWord> hardware_words() {
    using V = const TomlValue&;
    return {
        {"gpu", [](Scene& s, V v) { s.make_gpus(v.as_text(), {9}); }},
        {"compute_capability", [](Scene& s, V v) { s.make_gpus(s.gpu().name, version_in(v)); }},
        {"vgpu_without_memory_pools",
         [](Scene& s, V v) {
             for (Gpu& gpu : s.facts.nvml->gpus) gpu.vgpu = true;
             for (CudaDevice& device : s.facts.cuda->devices) device.memory_pools = !v.as_flag();
         }},
        {"p2p",
         [](Scene& s, V v) {
             if (!v.as_flag()) s.gpu().peers_without_p2p = std::vector{0};
         }},
        {"p2p_through_cpu",
         [](Scene& s, V v) {
             if (v.as_flag()) s.remove_nvlinks();
         }},
        {"nvlink_between_nodes",
         [](Scene& s, V v) {
             if (v.as_flag()) s.join_nvlink_rack();
         }},
        {"rdma",
         [](Scene& s, V v) {
             if (!v.as_flag()) s.facts.devices->adapters.clear();
         }},
        {"roce",
         [](Scene& s, V v) {
             if (v.as_flag()) s.make_roce();
         }},
        {"efa",
         [](Scene& s, V v) {
             if (v.as_flag()) s.make_efa();
         }},
        {"gid_gap",
         [](Scene& s, V v) {
             if (v.as_flag()) s.verbs_port().gids.erase(s.verbs_port().gids.begin());
         }},
        {"connectx8",
         [](Scene& s, V v) {
             if (v.as_flag()) s.adapter().pci->device_id = 0x1023;
         }},
        {"port_without_numa_node",
         [](Scene& s, V v) {
             if (v.as_flag()) s.adapter().pci->numa_node = -1;
         }},
        {"interface_without_numa_node",
         [](Scene& s, V v) {
             for (Interface& interface : s.network().interfaces)
                 if (v.as_flag()) interface.pci = std::optional(PciDevice{.address = "0000:f0:00.0"});
         }},
        {"nvlink_without_switch",
         [](Scene& s, V v) {
             for (NvLink& link : *s.gpu().nvlinks) link.to_switch = !v.as_flag();
         }},
        {"adapter_name", [](Scene& s, V v) { s.adapter().name = s.facts.verbs->devices.at(1).name = v.as_text(); }},
        {"listening", [](Scene& s, V v) { s.network().listening_ports = std::vector{count_in(v)}; }},
        {"mlx5_adapters",
         [](Scene& s, V v) {
             int left = count_in(v);
             for (VerbsDevice& device : s.facts.verbs->devices) device.mlx5 = left-- > 0;
         }},
        {"product", [](Scene& s, V v) { s.facts.system->platform.product = v.as_text(); }},
        {"architecture", [](Scene& s, V v) { s.facts.system->platform.architecture = v.as_text(); }},
        {"cpu_vendor", [](Scene& s, V v) { s.facts.system->platform.cpu_vendor = v.as_text(); }},
        {"virtual_machine", [](Scene& s, V v) { s.facts.system->platform.virtual_machine = v.as_flag(); }},
        {"numa_calls_work", [](Scene& s, V v) { s.facts.system->cpus->numa_calls_work = v.as_flag(); }},
        {"numa_node_without_memory",
         [](Scene& s, V v) { s.facts.system->cpus->numa_node_without_memory = v.as_flag(); }},
        {"numa_node_without_cpus",
         [](Scene& s, V v) { s.facts.system->cpus->numa_nodes_without_cpus = std::vector{count_in(v)}; }},
    };
}

std::vector<SceneWord> software_words() {
    using V = const TomlValue&;
    return {
        {"nodes", [](Scene& s, V v) { s.facts.job.nnodes = count_in(v); }},
        {"local_ranks", [](Scene& s, V v) { s.facts.job.nproc_per_node = count_in(v); }},
        {"meshes",
         [](Scene& s, V v) {
             if (v.as_flag()) s.facts.job.meshes = {{.dimensions = {4, 2}}};
         }},
        {"framework", [](Scene& s, V v) { s.facts.job.reading = Reading{.framework = v.as_text()}; }},
        {"nccl", [](Scene& s, V v) { s.release(version_in(v)); }},
        {"nccl_cuda", [](Scene& s, V v) { s.nccl().cuda = version_in(v); }},
        {"nccl_linked_in",
         [](Scene& s, V v) {
             if (v.as_flag()) s.nccl().route = Route::linked_in;
         }},
        {"nccl_from_wheel",
         [](Scene& s, V v) {
             if (!v.as_flag()) s.nccl().path = "/usr/lib/libnccl.so.2";
         }},
        {"torch", [](Scene& s, V v) { s.program().torch->version = v.as_text(); }},
        {"kernel_release", [](Scene& s, V v) { s.facts.system->platform.kernel = v.as_text(); }},
        {"driver", [](Scene& s, V v) { s.facts.nvml->driver_version = v.as_text(); }},
        {"driver_cuda", [](Scene& s, V v) { s.facts.nvml->cuda_version = s.facts.cuda->api_version = version_in(v); }},
        {"compat_libcuda",
         [](Scene& s, V v) {
             if (v.as_flag()) s.libraries().cuda_driver = "/usr/local/cuda/compat/libcuda.so.1";
         }},
        {"topology_file",
         [](Scene& s, V v) {
             s.facts.config_files->xml[default_topology_file] = {.open_error = v.as_flag() ? "" : "No such file"};
         }},
        {"mps", [](Scene& s, V v) { s.facts.daemons = v.as_flag() ? Strings{"nvidia-cuda-mps"} : Strings(); }},
        {"efa_installer", [](Scene& s, V v) { s.facts.devices->efa_installer = v.as_text(); }},
        {"ofi_plugin", [](Scene& s, V v) { s.libraries().plugins.at("libnccl-net.so").ofi_release = version_in(v); }},
        {"idle_ofi_plugin",
         [](Scene& s, V v) {
             s.add_plugin({.path = "/opt/amazon/ofi-nccl/lib/libnccl-net.so",
                           .api_versions = {11},
                           .ofi_release = version_in(v)});
         }},
        {"plugin_api",
         [](Scene& s, V v) {
             s.add_plugin(
                 {.path = "/opt/plugin/libnccl-net.so", .api_versions = {count_in(v)}, .kind = PluginKind::other});
         }},
        {"tuner",
         [](Scene& s, V v) {
             const Extension tuner{.path = "/lib/" + v.as_text(), .tuner_apis = {2, 3}};
             s.libraries().injected = Injected{.extensions = {{v.as_text(), tuner}}};
         }},
    };
}

void stage_known_issue(const TomlValue& rule, Scene& scene, bool fault) {
    std::map<std::string, TomlValue> values;
    for (const TomlValue& value : rule.at("example").as_table()) values[value.key] = value;
    if (!fault)
        for (const TomlValue& value : rule.at("near_miss").as_table()) values[value.key] = value;

    for (const std::vector<SceneWord>& words : {hardware_words(), software_words()})
        for (const SceneWord& word : words)
            if (auto entry = values.extract(word.key)) word.stage(scene, entry.mapped());
    for (const auto& [name, value] : values) {
        if (name != upper(name)) value.refuse("this is no variable, and no word that the tests can stage");
        // From the file, which shows that the rule has it read.
        if (name.starts_with("NCCL_"))
            scene.facts.config_files->conf["/etc/nccl.conf"].lines.push_back({1, name, value.text});
        else
            scene.set(name, value.text);
    }
}

} // namespace

std::vector<Example> known_issue_examples() {
    const std::string path = "checks/known-issues.toml";
    const TomlValue file = parse_toml(source_file(path), path);
    std::vector<Example> examples;
    for (const TomlValue& rule : file.at("rule").as_list())
        if (rule.find("example") != nullptr)
            examples.push_back({rule.at("id").as_text(), rule.at("severity").as_enum<Severity>(),
                                [rule](Scene& scene, bool fault) { stage_known_issue(rule, scene, fault); }});
    return examples;
}

} // namespace preflight
