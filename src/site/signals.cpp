#include "site/signals.h"

#include "plan/algorithms.h"
#include "plan/extensions.h"
#include "plan/graph/endpoints.h"

namespace preflight {
namespace {

std::string yes_if(bool holds) { return holds ? "yes" : ""; }

const JobGpu& first_gpu(const Input& in) {
    if (in.plan.gpus->used.empty()) throw Unknown{"the job has no GPU"};
    return in.plan.gpus->used.front();
}

std::string ranks(const Input& in) { return std::to_string(in.plan.total_ranks()); }

std::string cuda_build(const Input& in) {
    if (in.plan.nccl() == nullptr || !in.plan.nccl()->cuda) throw Unknown{"the library's CUDA build is not known"};
    return in.plan.nccl()->cuda->major_minor();
}

std::string devices_out_of_order(const Input& in) {
    const std::vector<int> order = mapped(in.plan.gpus->used, &JobGpu::index);
    return yes_if(!std::is_sorted(order.begin(), order.end()));
}

std::string unequal_ranks(const Input& in) {
    const std::vector<int> counts = slurm_task_counts(in.plan.settings.text("SLURM_TASKS_PER_NODE"));
    const Shape& shape = in.plan.shape;
    return yes_if(any(counts, [&](int count) { return count != counts.front(); }) ||
                  (shape.world_size && shape.local_ranks && shape.world_size->value % shape.local_ranks->value != 0));
}

std::string symmetric_memory(const Input& in) {
    return yes_if(reading_of(in.facts.job).uses_symmetric_memory ||
                  in.plan.settings.text("VLLM_USE_NCCL_SYMM_MEM") == "1");
}

std::string ll128_trees(const Input& in) {
    const auto allows = [&](const char* variable, const Strings& choices, const char* choice) {
        const std::string value = in.plan.settings.text(variable);
        return value.empty() ||
               contains(read_choice_list(value, choices, in.plan.behaviour).allowed.at("AllReduce"), choice);
    };
    return yes_if(allows("NCCL_ALGO", in.plan.behaviour.algorithms, "Tree") &&
                  allows("NCCL_PROTO", in.plan.behaviour.protocols, "LL128"));
}

std::string algorithm_for_some_collectives(const Input& in) {
    return yes_if(has_text(split(in.plan.settings.text("NCCL_ALGO"), ";").front(), ":"));
}

template <class Test>
std::string any_used_port(const Input& in, Test test) {
    return yes_if(!in.plan.stays_on_node() && any(in.plan.network->used_ports(), test));
}

bool has_gid_gap(const Port& port) {
    if (!port.gid || port.gid->forced) return false;
    return !port.verbs->gids.empty() && (port.verbs->gids.front().index > 0 ||
                                         any(port.verbs->gids, [](const Gid& gid) { return gid.roce_version == 0; }));
}

std::string p2p_through_cpu(const Input& in) {
    return yes_if(*in.plan.local.p2p &&
                  in.plan.routes->any_pair([](const PeerRoute& peer) { return peer.path.type >= PathType::phb; }));
}

/// NCCL starts its own RDMA transport even if it then takes another, unless a plugin comes first.
std::string rdma_without_mlx5(const Input& in) {
    const NetworkPlan& network = *in.plan.network;
    const auto ports = filtered(network.ports, suits_builtin);
    return yes_if(network.plugin == nullptr && !network.ib_disabled && !ports.empty() &&
                  !any(ports, [](const Port& port) { return *port.device->mlx5; }));
}

std::string ofi_plugin(const Input& in) {
    const Plugin* plugin = in.plan.network->plugin;
    return plugin != nullptr && plugin->ofi_release ? plugin->ofi_release->text() : "";
}

std::string own_host_name(const Input& in) {
    if (in.facts.host.empty()) throw Unknown{"the node's name is not known"};
    return in.facts.host;
}

std::string plugin_api(const Input& in) {
    for (const PluginChoice& choice : in.plan.network->plugins)
        if (choice.found != nullptr && !choice.found->api_versions.empty())
            return std::to_string(choice.found->api_versions.back());
    return "";
}

/// Empty if the program has none.
std::string version_of_torch(const Input& in) {
    const std::optional<Torch>& torch = in.facts.software->program.torch;
    if (!torch && reading_of(in.facts.job).doubts.python) throw Unknown{"the job's Python was not seen"};
    return torch ? torch->version : "";
}

std::string torch_release(const Input& in) {
    const auto release = Version::parse_prefix(version_of_torch(in));
    return release ? release->text() : "";
}

std::string preloads(const Input& in) {
    return join(mapped((*in.plan.libraries)->injected->preloads, &Preload::path), " ");
}

std::string tuner(const Input& in) {
    const ExtensionChoice choice = plan_extension(ExtensionKind::tuner, in.plan);
    return choice.usable() ? choice.found->path : "";
}

std::string idle_ofi_plugin(const Input& in) {
    const Plugin* plugin = loaded_network_plugin(in.plan);
    if (plugin == nullptr || !plugin->ofi_release || plugin == in.plan.network->plugin) return "";
    return any(in.facts.devices->adapters, &Adapter::efa) ? "" : plugin->ofi_release->text();
}

std::string some_gpus_without_cpus(const Input& in) {
    const std::vector<int>& nodes = *in.facts.system->cpus->numa_nodes_without_cpus;
    if (nodes.empty()) return "";
    const auto has_no_cpus = [&](const JobGpu& gpu) {
        return gpu.pci != nullptr && contains(nodes, gpu.pci->numa_node);
    };
    return yes_if(any(in.plan.gpus->used, has_no_cpus) && !all(in.plan.gpus->used, has_no_cpus));
}

std::string vgpu_without_memory_pools(const Input& in) {
    return yes_if(any(in.plan.gpus->used, [](const JobGpu& gpu) {
        const bool has_pools = gpu.cuda_facts != nullptr && gpu.cuda_facts->memory_pools.value_or(false);
        return !has_pools && *gpu.nvml().vgpu && !*gpu.cuda().memory_pools;
    }));
}

std::string torch_wheel_cuda(const Input& in) {
    const Strings parts = split(version_of_torch(in), "+");
    if (parts.size() != 2 || !parts.back().starts_with("cu")) return "";
    const std::optional<std::int64_t> digits = parse_integer(parts.back().substr(2));
    return digits ? sformat("{}.{}", *digits / 10, *digits % 10) : "";
}

std::string nvlink_without_switch(const Input& in) {
    return yes_if(
        any(in.plan.gpus->used, [](const JobGpu& gpu) { return nvlinks_up(gpu) > 0 && !behind_nvswitch(gpu); }));
}

/// The step is NCCL's for the job's slowest kind of path, and never more than an eighth of the buffer.
std::string chunk_exceeds_step(const Input& in) {
    constexpr std::int64_t kibibyte = 1 << 10;
    const Settings& settings = in.plan.settings;
    const std::int64_t chunk = settings.number("NCCL_CHUNK_SIZE", 0);
    if (chunk <= 0) return "";
    std::int64_t step = settings.number("NCCL_P2P_NET_CHUNKSIZE", 128 * kibibyte);
    if (!in.plan.shape.spans_nodes())
        step = all(in.plan.gpus->used, [](const JobGpu& gpu) { return nvlinks_up(gpu) > 0; })
                   ? settings.number("NCCL_P2P_NVL_CHUNKSIZE", 512 * kibibyte)
                   : settings.number("NCCL_P2P_PCI_CHUNKSIZE", 128 * kibibyte);
    return yes_if(chunk > std::min(step, settings.number("NCCL_BUFFSIZE", 4096 * kibibyte) / 8));
}

std::string interface_without_numa_node(const Input& in) {
    const auto lacks_node = [](const ChosenInterface& chosen) {
        const std::optional<PciDevice>& pci = *chosen.interface.pci;
        return pci && pci->numa_node < 0;
    };
    const auto has_node = [](const JobGpu& gpu) { return gpu.pci != nullptr && gpu.pci->numa_node >= 0; };
    return yes_if(in.plan.network->transport == Transport::socket && any(in.plan.sockets->others, lacks_node) &&
                  any(in.plan.gpus->used, has_node));
}

std::string reads_topology_file(const Input& in) {
    const XmlFile* file = lookup(in.facts.config_files->xml, topology_file_path(in.plan.settings));
    if (file == nullptr) throw Unknown{"the topology file was not read"};
    return yes_if(file->open_error.empty());
}

std::string istio_sidecar(const Input& in) {
    constexpr int inbound_port = 15006;
    return yes_if(contains(*in.facts.system->network->listening_ports, inbound_port));
}

std::vector<Signal> job_signals() {
    return {
        {"nccl", "the loaded release", [](const Input& in) { return in.plan.release->text(); }},
        {"nccl_cuda", "the CUDA version that it was built for", cuda_build},
        {"nccl_linked_in", "it is linked statically",
         [](const Input& in) {
             return yes_if(in.plan.nccl() != nullptr && in.plan.nccl()->route == Route::linked_in);
         }},
        {"nccl_from_wheel", "it is the one in NVIDIA's wheel",
         [](const Input& in) {
             return yes_if(in.plan.nccl() != nullptr && has_text(in.plan.nccl()->path, "/nvidia/nccl/lib/"));
         }},
        {"torch", "its release, if the program has it", torch_release},
        {"torch_wheel_cuda", "the CUDA release in the version of PyTorch's own wheel", torch_wheel_cuda},
        {"nvlink_without_switch", "the job's GPUs are linked to each other directly", nvlink_without_switch,
         need::gpus},
        {"chunk_exceeds_step", "NCCL_CHUNK_SIZE is more than a step of send and receive holds", chunk_exceeds_step},
        {"preloads", "the paths of the preloaded libraries, libnccl aside", preloads},
        {"tuner", "the path of the tuner plugin that NCCL will load", tuner},
        {"one_node", "the job is known to have one node",
         [](const Input& in) { return yes_if(in.plan.shape.one_node()); }},
        {"several_nodes", "the job is known to have more",
         [](const Input& in) { return yes_if(in.plan.shape.spans_nodes()); }},
        {"ranks", "in the whole job", ranks},
        {"local_ranks", "on this node", [](const Input& in) { return std::to_string(in.plan.local_ranks()); }},
        {"unequal_ranks", "the nodes have different numbers of ranks", unequal_ranks},
        {"meshes", "the job declares a mesh", [](const Input& in) { return yes_if(!in.facts.job.meshes.empty()); }},
        {"framework", "the one that COMMAND is seen to run, as in vLLM",
         [](const Input& in) { return in.facts.job.reading->framework; }},
        {"broadcasts_or_gathers", "the framework or the program's source is seen to, on several ranks",
         [](const Input& in) {
             return yes_if(surely_runs_one_of({"Broadcast", "AllGather"}, in.facts.job, in.plan));
         }},
        {"symmetric_memory", "vLLM or SGLang is told to use NCCL's", symmetric_memory},
        {"devices_out_of_order", "CUDA_VISIBLE_DEVICES shuffles the GPUs", devices_out_of_order, need::gpus},
        {"nvls", "NCCL will use NVLS", [](const Input& in) { return yes_if(in.plan.nvls->is_on()); }},
        {"nvlink_between_nodes", "the job's nodes are on an NVLink fabric",
         [](const Input& in) { return yes_if(in.plan.has_nvlink_between_nodes()); }},
        {"mnnvl", "NCCL will use that fabric", [](const Input& in) { return yes_if(in.plan.uses_mnnvl()); }},
        {"p2p", "all of the job's GPUs here use P2P", [](const Input& in) { return yes_if(*in.plan.local.p2p); }},
        {"p2p_through_cpu", "some of that passes through the CPU", p2p_through_cpu, need::rails},
        {"some_gpus_without_cpus", "some of the job's GPUs, and not all, are on a NUMA node that shows no CPUs",
         some_gpus_without_cpus, need::variables + need::gpus},
        {"cumem_host", "host buffers come from CUDA",
         [](const Input& in) { return yes_if(*in.plan.local.cumem_host); }},
        {"lazy_connect", "connections are made at first use",
         [](const Input& in) { return yes_if(in.plan.connects_lazily()); }},
        {"topology_file", "NCCL reads one: NCCL_TOPO_FILE, or the hypervisor's", reads_topology_file},
        {"ll128_trees", "Tree with LL128 is allowed", ll128_trees},
        {"algorithm_for_some_collectives", "NCCL_ALGO has no list for all collectives", algorithm_for_some_collectives},
    };
}

std::vector<Signal> network_signals() {
    return {
        {"rdma_without_mlx5", "NCCL finds RDMA ports, and libmlx5 drives none of them", rdma_without_mlx5,
         need::network},
        {"transport",
         "ib, socket, plugin or none",
         [](const Input& in) { return std::string(transport_name(in.plan.network->transport)); },
         need::network,
         {"ib", "socket", "plugin", "none"}},
        {"bootstrap", "the interface's name",
         [](const Input& in) { return in.plan.sockets->bootstrap.value_or(ChosenInterface{}).interface.name; }},
        {"port_for_each_gpu", "as many RDMA ports as GPUs are used",
         [](const Input& in) { return yes_if(in.plan.network->used_ports().size() >= in.plan.gpus->used.size()); }},
        {"rdma", "an RDMA port is used",
         [](const Input& in) { return any_used_port(in, [](const Port& /*port*/) { return true; }); }},
        {"roce", "a RoCE port is used",
         [](const Input& in) { return any_used_port(in, [](const Port& port) { return port.gid.has_value(); }); }},
        {"efa", "an EFA port is used",
         [](const Input& in) { return any_used_port(in, [](const Port& port) { return port.adapter->efa; }); }},
        {"connectx8", "a ConnectX-8 is used",
         [](const Input& in) {
             return any_used_port(
                 in, [](const Port& port) { return port.adapter->pci && port.adapter->pci->device_id == 0x1023; });
         }},
        {"port_without_numa_node", "a port that is used has NUMA node -1",
         [](const Input& in) {
             return any_used_port(
                 in, [](const Port& port) { return port.adapter->pci && port.adapter->pci->numa_node < 0; });
         }},
        {"interface_without_numa_node", "NCCL's sockets use one with NUMA node -1, and a GPU has a node",
         interface_without_numa_node, need::rails},
        {"adapters", "the names of the RDMA ports that are used",
         [](const Input& in) { return join(mapped(in.plan.network->used_ports(), &Port::label), " "); }, need::network},
        {"istio_sidecar", "Istio's proxy listens in this pod", istio_sidecar},
        {"gid_gap", "NCCL chooses from a GID table whose first entries are not this process's",
         [](const Input& in) { return any_used_port(in, has_gid_gap); }},
        {"gpudirect_turned_off", "NCCL_NET_GDR_LEVEL is LOC or 0",
         [](const Input& in) {
             return yes_if(is_one_of(in.plan.settings.text("NCCL_NET_GDR_LEVEL"), {"LOC", "0"}));
         }},
        {"plugin_api", "the newest API of the first network plugin found", plugin_api},
        {"ofi_plugin", "the release of aws-ofi-nccl, if it is used", ofi_plugin},
        {"idle_ofi_plugin", "its release, if it is loaded on a node where it finds no device", idle_ofi_plugin},
        {"efa_installer", "its version, if it was run",
         [](const Input& in) { return in.facts.devices->efa_installer; }},
    };
}

std::vector<Signal> node_signals() {
    return {
        {"host", "this node's name", own_host_name},
        {"product", "the firmware's name for the machine",
         [](const Input& in) { return in.facts.system->platform.product; }},
        {"architecture", "x86_64 or aarch64", [](const Input& in) { return in.facts.system->platform.architecture; }},
        {"cpu_vendor", "as in AuthenticAMD", [](const Input& in) { return in.facts.system->platform.cpu_vendor; }},
        {"kernel", "its version",
         [](const Input& in) {
             return Version::parse_prefix(in.facts.system->platform.kernel).value_or(Version{}).text();
         }},
        {"kernel_release", "the whole of it, as in 6.8.0-1019-nvidia",
         [](const Input& in) { return in.facts.system->platform.kernel; }},
        {"container", "this runs in one",
         [](const Input& in) { return yes_if(in.facts.system->platform.container != Container::none); }},
        {"virtual_machine", "this runs in one",
         [](const Input& in) { return yes_if(in.facts.system->platform.virtual_machine); }},
        {"numa_calls_work", "the process may use NUMA system calls",
         [](const Input& in) { return yes_if(in.facts.system->cpus->numa_calls_work); }},
        {"numa_node_without_memory", "one has CPUs and no memory",
         [](const Input& in) { return yes_if(in.facts.system->cpus->numa_node_without_memory); }},
        {"driver", "NVIDIA's, as in 580.65.06", [](const Input& in) { return *in.facts.nvml->driver_version; }},
        {"driver_cuda", "the newest CUDA that it supports",
         [](const Input& in) { return driver_api(in.facts).major_minor(); }},
        {"compat_libcuda", "libcuda is a forward-compatibility one",
         [](const Input& in) { return yes_if(has_text((*in.plan.libraries)->cuda_driver, "/compat")); }},
        {"mps", "the MPS daemon runs; known only for a B100 or a GPU in exclusive mode",
         [](const Input& in) { return yes_if(contains(*in.facts.daemons, "nvidia-cuda-mps")); }},
        {"vgpu_without_memory_pools", "a GPU of the job is a vGPU on which CUDA offers none",
         vgpu_without_memory_pools},
        {"gpu", "the name of the job's first GPU", [](const Input& in) { return first_gpu(in).name; }},
        {"compute_capability", "of that GPU",
         [](const Input& in) { return first_gpu(in).compute_capability->major_minor(); }},
    };
}

} // namespace

const std::vector<Signal>& all_signals() {
    static const std::vector<Signal> signals = [] {
        std::vector<Signal> list = job_signals();
        append(list, network_signals());
        for (Signal& signal : node_signals()) {
            signal.needs = {};
            list.push_back(std::move(signal));
        }
        return list;
    }();
    return signals;
}

const Signal* find_signal(const std::string& name) {
    return first(all_signals(), [&](const Signal& signal) { return signal.name == name; });
}

} // namespace preflight
