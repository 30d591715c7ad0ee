// The stored names of every fact. They are a promise to users: add fields and values, never rename or remove one.
// A new field must be a Fact, or the Fact around it would be unknown in every older snapshot.
#pragma once

#include "base/codec.h"
#include "facts/facts.h"

namespace preflight {

FIELDS(VendorError, call, code, text)
FIELDS(VendorLibrary, path, load_error, start_error)
FIELDS(NvLink, number, up, to_switch, recoveries, peer)
VALUES(FabricHealth, "not_supported", "healthy", "unhealthy", "limited")
FIELDS(GpuMemory, total, used)
FIELDS(GpuProcess, pid, memory)
FIELDS(Fabric, state, error, health, cluster, clique)
FIELDS(RowRemap, rows, pending, failed)
FIELDS(Gpu, index, error, uuid, name, pci, compute_capability, nvlinks, peers_without_p2p, c2c_speed, row_remap,
       retirement_pending, retired_pages, uncorrected_errors, recovery_action, recovery_code, slowdowns, temperature,
       performance_state, memory, bar1, reports_memory, processes, compute_mode, mig, vgpu, persistence, fabric, vbios,
       power_limit, pcie_replays, refused_calls)
FIELDS(Nvml, library, driver_version, cuda_version, gpus)
FIELDS(CudaDevice, uuid, name, pci, compute_capability, multicast, gpudirect, dma_buf, virtual_memory, memory_pools)
FIELDS(Cuda, library, api_version, devices, has_mps_pipe)
FIELDS(Gid, index, address, roce_version)
FIELDS(VerbsPort, number, active, mtu, gid_table_length, gids)
FIELDS(VerbsDevice, name, error, dma_buf, ports, mlx5)
FIELDS(Verbs, library, devices)

VALUES(LinkLayer, "other", "infiniband", "ethernet")
VALUES(Container, "none", "kubernetes", "other")
FIELDS(PciLink, address, width, best_width, speed, best_speed)
FIELDS(PciSwitch, address, id, peers)
FIELDS(PciDevice, address, device_id, numa_node, bridges, links, redirecting_bridges, translated, switches)
FIELDS(AdapterPort, number, state, physical_state, link_layer, rate, error_counters, ecn, pfc)
FIELDS(Adapter, name, pci, efa, ports, firmware, internal)
FIELDS(SlingshotAdapter, name, interface, granted)
FIELDS(Devices, gpus, nvswitches, adapters, kernel_driver, peer_memory, imex_channels, efa_installer, driven_gpus,
       gpus_withheld, ib_umad, slingshot, amd_gpus)
FIELDS(Interface, name, index, running, bridge, physical, default_route, mtu, speed, pci)
FIELDS(InterfaceAddress, interface, address, prefix_length)
FIELDS(Network, interfaces, addresses, listening_ports)
FIELDS(Limit, soft, hard)
FIELDS(Limits, resources, may_lock_memory, cgroup_processes, cgroup_memory, cgroup_millicores)
FIELDS(SharedMemory, size, free, error)
FIELDS(CpuModel, family, model)
FIELDS(Platform, architecture, cpu_vendor, container, virtual_machine, kernel, product, boot, cpu_model)
FIELDS(Cpus, allowed, allowed_numa_nodes, numa_node_without_memory, numa_calls_work, numa_nodes_without_cpus)
FIELDS(KernelEvent, kind, code, address, age, fatal)
FIELDS(Logs, kernel, fabric_manager)
FIELDS(System, platform, limits, shared_memory, network, cpus, uptime, stray_cma)

VALUES(Route, "preload", "rpath", "library_path", "runpath", "cache", "system", "python_path", "linked_in")
VALUES(ProgramSource, "named", "assumed", "behind_script")
FIELDS(NcclLibrary, path, route, version, cuda, variables, missing_symbols, load_error)
VALUES(PluginKind, "other", "libfabric", "verbs")
FIELDS(Plugin, path, api_versions, variables, load_error, ofi_release, kind)
FIELDS(Resolution, ld_preload, ld_library_path, nccl, plugins, cuda_driver, injected)
FIELDS(Torch, version, cuda, built_for_nccl, conda)
FIELDS(NcclCopy, path, version)
FIELDS(Program, path, source, python, needs_nccl, torch, nccl_wheels, jaxlib)
FIELDS(Software, program, resolutions, copies)
FIELDS(ConfLine, number, name, value)
FIELDS(ConfFile, error, lines)
FIELDS(XmlElement, tag, parent, attributes)
FIELDS(TopologyFile, refusal, elements_in_all, elements)
FIELDS(XmlFile, open_error, syntax_error, gpu_addresses, channel_gpus, topology)
FIELDS(ConfigFiles, account_home, conf, xml, plugin_files)
FIELDS(Preload, path, driver_calls, load_error)
FIELDS(Extension, path, tuner_apis, profiler_apis, variables, load_error)
FIELDS(Injected, preloads, extensions)
FIELDS(PolicyDemand, name, value, enforced)
FIELDS(PluginFile, open_error, demands)

VALUES(Launcher, "none", "torchrun", "accelerate", "deepspeed", "srun", "mpirun", "framework")
VALUES(Objection::Kind, "file", "counts", "line", "slurm", "no_srun", "world", "meeting", "shared_gpus", "stop",
       "unexported", "variables")
VALUES(Objection::Harm, "none", "possible", "fatal")
FIELDS(Remark, place, text)
FIELDS(Objection, kind, harm, place, text, fix, ends_reading)
FIELDS(Doubts, variables, limits, python, shape, settled, computed)
FIELDS(Parallelism, source, sizes, product, is_whole)
FIELDS(Role, name, place, ranks, parallelism, is_sure)
VALUES(Fallback, "none", "one_process", "ray")
FIELDS(Resharding, place, ranks)
FIELDS(ScriptNeeds, others_may_span_nodes, reads, stops_without, sets_limits)
VALUES(MainCommand::Kind, "chore", "job", "unknown")
FIELDS(MainCommand, kind, place, name)
VALUES(Runtime, "docker", "podman", "compose", "kubernetes", "enroot", "apptainer", "other")
VALUES(Given, "yes", "no", "unknown")
VALUES(NetworkKind, "host", "bridge", "pod", "other")
FIELDS(GpuGrant, given, count, numbers, place)
FIELDS(ShmGrant, given, bytes, place)
FIELDS(ContainerSpec, runtime, name, place, gpus, adapters, network, shm, has_own_limits, may_lock_memory, memlock,
       is_tried_on_snapshot)
FIELDS(Reading, has_command, lost, not_run, doubts, objections, places, framework, set_by_framework, parallelism, roles,
       fallback, resharding, submits, may_start_other_nodes, passes_all_variables, one_gpu_for_each_task,
       uses_symmetric_memory, tool_goes, script, main_command, collectives, container)
FIELDS(Placement, nodes, node_rank, local_ranks, ranks, rank_for_each_gpu, source)
FIELDS(LaunchStage, launcher, options, placement, place)
FIELDS(Mesh, dimensions, count)
FIELDS(ProcessGroups, local_ranks, ranks, count)
FIELDS(Job, nnodes, nproc_per_node, node_rank, communicators, meshes, parallel, groups, mapped_nccl, launch,
       command_variables, command_unsets, command_clears_environment, forwarded_variables, reading)

FIELDS(MulticastTrial, gpus, wanted, bound, error, failure)
FIELDS(NcclChoices, interface, network, adapters, gpudirect, nvls)
FIELDS(AllReduceTrial, gpus, bytes, nanoseconds, wrong_values, error, failure, planned, chosen, modelled, nccl_estimate)
FIELDS(PortTrial, port, error, wrote, gpu_memory, rising_counters)
FIELDS(RdmaTrial, ports, failure)
FIELDS(PeerCopy, from, to, wrong_bytes, error, failure)
FIELDS(CopyTrial, bytes, copies, failure)
VALUES(NcclFeature, "p2p", "cumem", "nvls", "gpudirect")
FIELDS(CureTrial, turns_off, variable, value, all_reduce)
FIELDS(Ladder, cures, stopped)
FIELDS(Trials, multicast, all_reduce, rdma, copies, ladder)

FIELDS(ProbeFailure, probe, step, in_driver, hung, detail)
FIELDS(RecordedProfile, name, text)
FIELDS(Facts, host, label, profile, job, environment, system, devices, nvml, cuda, verbs, software, config_files,
       lookups, logs, daemons, trials, probe_failures, taken_at)

} // namespace preflight
