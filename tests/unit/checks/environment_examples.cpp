// The neighbours' variables, what is injected, and what is legal but slow.
#include "unit/checks/scene.h"

namespace preflight {
namespace {

void add_extension(Scene& s, const Extension& extension) {
    s.libraries().injected = Injected{.extensions = {{base_name(extension.path), extension}}};
}

void add_googles_tuner(Scene& s) {
    add_extension(s, {.path = "/lib/libnccl-tuner.so", .tuner_apis = {2}, .variables = {"NCCL_TUNER_CONFIG_PATH"}});
}

void add_plugin_file(Scene& s, const char* variable, const PluginFile& file) {
    s.set(variable, "/file.textproto");
    s.facts.config_files->plugin_files = std::map<std::string, PluginFile>{{"/file.textproto", file}};
}

void add_preload(Scene& s, const Preload& preload) { s.libraries().injected = Injected{.preloads = {preload}}; }

} // namespace

const Examples environment_examples = {
    {"binding.parallel-sizes", Severity::warn,
     [](Scene& s, bool fault) {
         s.facts.job.parallel = {{"tp", 4}, {"pp", fault ? 3 : 2}, {"ep", 3}};
     }},
    {"env.gloo-interface", Severity::warn,
     [](Scene& s, bool fault) { s.set("GLOO_SOCKET_IFNAME", fault ? "eth" : "eth0"); }},
    {"env.gloo-interface", Severity::warn,
     [](Scene& s, bool fault) {
         s.set("GLOO_SOCKET_IFNAME", "lo");
         s.facts.job.nnodes = fault ? 2 : 1;
     }},
    {"env.torch-refuses", Severity::fail,
     [](Scene& s, bool fault) {
         s.set(fault ? "TORCH_NCCL_ASYNC_ERROR_HANDLING" : "TORCH_NCCL_BLOCKING_WAIT", "true");
     }},
    {"env.torch-refuses", Severity::warn,
     [](Scene& s, bool fault) { s.set("TORCH_NCCL_DUMP_ON_TIMEOUT", fault ? "on" : "Yes"); }},
    {"env.torch-refuses", Severity::fail,
     [](Scene& s, bool fault) { s.set("TORCH_DISTRIBUTED_DEBUG", fault ? "WARN" : "info"); }},
    {"env.allocator-config", Severity::fail,
     [](Scene& s, bool fault) {
         s.set("PYTORCH_CUDA_ALLOC_CONF",
               fault ? "expandable_segments=True" : "roundup_power2_divisions:[256:1,>:8], expandable_segments:True");
     }},
    {"env.allocator-config", Severity::fail,
     [](Scene& s, bool fault) { s.set("PYTORCH_ALLOC_CONF", fault ? "max_split_size:512" : "max_split_size_mb:512"); }},
    {"env.torch-refuses", Severity::warn,
     [](Scene& s, bool fault) { s.set("TORCH_NCCL_TRACE_BUFFER_SIZE", fault ? "2k" : "2000"); }},
    {"env.efa-unused", Severity::warn,
     [](Scene& s, bool fault) {
         s.make_efa();
         s.set("FI_PROVIDER", fault ? "tcp" : "efa");
     }},
    {"env.efa-unused", Severity::warn,
     [](Scene& s, bool fault) {
         s.make_efa();
         s.set("FI_EFA_IFACE", fault ? "eth0" : "all");
     }},
    {"env.efa-unused", Severity::warn,
     [](Scene& s, bool fault) {
         s.make_efa();
         s.set("FI_EFA_USE_DEVICE_RDMA", fault ? "0" : "1");
     }},
    {"env.libfabric-refuses", Severity::warn,
     [](Scene& s, bool fault) {
         s.make_efa();
         s.set("FI_EFA_USE_HUGE_PAGE", fault ? "n" : "no");
     }},
    {"env.libfabric-refuses", Severity::warn,
     [](Scene& s, bool fault) {
         if (fault) s.make_efa();
         s.set("FI_EFA_MTU_SIZE", "8192");
     }},
    {"env.plugin-not-loaded", Severity::warn,
     [](Scene& s, bool fault) {
         add_extension(s, {.path = "/lib/libnccl-tuner-site.so", .tuner_apis = {fault ? 6 : 5}});
         s.write_conf("NCCL_TUNER_PLUGIN", "site");
     }},
    {"env.plugin-not-loaded", Severity::warn,
     [](Scene& s, bool fault) {
         s.libraries().injected = Injected{};
         s.set("NCCL_PROFILER_PLUGIN", fault ? "inspector" : "none");
     }},
    {"env.tuner-without-config", Severity::fail,
     [](Scene& s, bool fault) {
         add_googles_tuner(s);
         if (!fault) add_plugin_file(s, "NCCL_TUNER_CONFIG_PATH", {});
     }},
    {"env.tuner-without-config", Severity::fail,
     [](Scene& s, bool fault) {
         add_googles_tuner(s);
         add_plugin_file(s, "NCCL_TUNER_CONFIG_PATH", {.open_error = "No such file"});
         if (!fault) s.set("NCCL_TUNER_PLUGIN", "none");
     }},
    {"env.policy-violated", Severity::fail,
     [](Scene& s, bool fault) {
         s.add_plugin({.path = "/lib/libnccl-net.so", .api_versions = {8}, .variables = {"NCCL_SHIMNET_SHIM_LAYERS"}});
         add_plugin_file(s, policy_variable, {.demands = {{"NCCL_MIN_NCHANNELS", "4", true}}});
         s.set("NCCL_MIN_NCHANNELS", fault ? "8" : "4");
     }},
    {"env.cuda-intercepted", Severity::warn,
     [](Scene& s, bool fault) {
         add_preload(s, {.path = "/usr/local/vgpu/libvgpu.so"});
         if (!fault) s.set("CUDA_DISABLE_CONTROL", "true");
     }},
    {"env.cuda-intercepted", Severity::warn,
     [](Scene& s, bool fault) {
         add_preload(s, {.path = "/lib/libshare.so", .driver_calls = fault ? Strings{"cuMemCreate"} : Strings()});
     }},
    {"env.preload-unloadable", Severity::fail,
     [](Scene& s, bool fault) {
         s.program().source = ProgramSource::named;
         add_preload(s, {.path = "/lib/hook.so", .load_error = fault ? "it needs libcudart.so.13" : ""});
     }},
    {"env.few-channels", Severity::warn,
     [](Scene& s, bool fault) { s.write_conf("NCCL_MAX_NCHANNELS", fault ? "7" : "8"); }},
    {"env.few-channels", Severity::warn,
     [](Scene& s, bool fault) {
         s.facts.job.nnodes = 1;
         s.set("NCCL_MAX_CTAS", "2");
         if (!fault) s.remove_nvlinks();
     }},
    {"env.small-buffer", Severity::warn,
     [](Scene& s, bool fault) { s.write_conf("NCCL_BUFFSIZE", fault ? "65536" : "1048576"); }},
    {"env.forced-protocol", Severity::warn,
     [](Scene& s, bool fault) { s.write_conf("NCCL_PROTO", fault ? "LL" : "Simple"); }},
    {"env.forced-protocol", Severity::warn,
     [](Scene& s, bool fault) {
         s.set("NCCL_PROTO", "Simple,LL128");
         if (fault) s.remove_nvlinks();
     }},
    {"env.forced-algorithm", Severity::info,
     [](Scene& s, bool fault) { s.set("NCCL_ALGO", fault ? "Ring" : "Ring,Tree,NVLSTree"); }},
    {"env.debugging-left-on", Severity::warn,
     [](Scene& s, bool fault) {
         s.set("NCCL_DEBUG", "INFO");
         s.write_conf("NCCL_DEBUG_SUBSYS", fault ? "ALL" : "INIT,NET,GRAPH");
     }},
    {"env.debugging-left-on", Severity::warn,
     [](Scene& s, bool fault) { s.set("TORCH_DISTRIBUTED_DEBUG", fault ? "DETAIL" : "INFO"); }},
};

} // namespace preflight
