#include "unit/checks/scene.h"

namespace preflight {

const Examples gpu_examples = {
    {"gpu.cannot-be-opened", Severity::fail,
     [](Scene& s, bool fault) {
         s.gpu().compute_mode = ComputeMode::exclusive;
         s.gpu().processes = std::vector<GpuProcess>{{.pid = 7}};
         s.facts.daemons = fault ? Strings() : Strings{"nvidia-cuda-mps"};
     }},
    {"gpu.driver-mismatch", Severity::fail,
     [](Scene& s, bool fault) {
         s.facts.cuda->library.start_error = VendorError{"cuInit", fault ? 803 : 802, "an error"};
     }},
    {"gpu.driver-unavailable", Severity::fail,
     [](Scene& s, bool fault) {
         s.facts.nvml->gpus.clear();
         s.facts.cuda->library.start_error = VendorError{"cuInit", fault ? 999 : 100, "an error"};
     }},
    {"gpu.driver-unavailable", Severity::fail,
     [](Scene& s, bool fault) {
         s.facts.system->platform.container = Container::other;
         s.facts.nvml->gpus.clear();
         if (fault) s.facts.nvml->library.start_error = VendorError{"nvmlInit", 999, "an error"};
         s.facts.cuda->library.start_error = VendorError{"cuInit", 100, "an error"};
     }},
    {"gpu.in-use", Severity::warn,
     [](Scene& s, bool fault) { s.gpu().memory->used = fault ? std::uint64_t{60} << 30 : std::uint64_t{500} << 20; }},
    {"gpu.lost", Severity::fail,
     [](Scene& s, bool fault) {
         s.gpu().error = VendorError{"nvmlDeviceGetHandleByIndex", fault ? 15 : 4, "an error"};
     }},
    {"gpu.lost", Severity::fail,
     [](Scene& s, bool fault) {
         s.gpu().error = VendorError{"nvmlDeviceGetRemappedRows", fault ? 16 : 17, "an error"};
     }},
    {"gpu.mig-enabled", Severity::fail,
     [](Scene& s, bool fault) {
         s.gpu().mig = true;
         s.set("CUDA_VISIBLE_DEVICES", fault ? "0,1" : "0,2");
     }},
    {"gpu.missing", Severity::fail,
     [](Scene& s, bool fault) {
         s.facts.nvml->gpus.pop_back();
         s.facts.cuda->devices.pop_back();
         if (fault) s.facts.devices->gpus.pop_back();
     }},
    {"gpu.missing", Severity::warn,
     [](Scene& s, bool fault) {
         s.profile = load_profile("auto", {});
         s.facts.devices->gpus.resize(fault ? 7 : 4);
     }},
    {"gpu.needs-reset", Severity::fail,
     [](Scene& s, bool fault) {
         s.gpu().row_remap->rows = 3;
         if (fault) s.gpu().recovery_action = std::string("a GPU reset");
         s.gpu().recovery_code = static_cast<int>(fault ? RecoveryAction::reset : RecoveryAction::none);
     }},
    {"gpu.needs-reset", Severity::warn,
     [](Scene& s, bool fault) { s.gpu().row_remap = RowRemap{.rows = 3, .pending = fault}; }},
    {"gpu.no-persistence", Severity::info, [](Scene& s, bool fault) { s.gpu().persistence = !fault; }},
    {"gpu.not-started", Severity::fail,
     [](Scene& s, bool fault) {
         s.facts.nvml->gpus.pop_back();
         s.facts.in_prolog = fault;
     }},
    {"gpu.not-started", Severity::fail,
     [](Scene& s, bool fault) {
         s.facts.nvml->gpus.clear();
         s.facts.in_prolog = true;
         if (!fault) s.facts.devices->driven_gpus->clear();
     }},
    {"gpu.power-capped", Severity::warn,
     [](Scene& s, bool fault) {
         s.profile.power_limit = 700;
         for (Gpu& gpu : s.facts.nvml->gpus) gpu.power_limit = 700;
         s.gpu().power_limit = fault ? 699 : 750;
     }},
    {"gpu.query-refused", Severity::fail,
     [](Scene& s, bool fault) {
         if (fault) s.gpu().refused_calls->push_back({"nvmlDeviceGetP2PStatus", 3, "Not Supported"});
     }},
    {"gpu.recent-xid", Severity::warn,
     [](Scene& s, bool fault) { s.log({.code = 149, .address = s.gpu_pci().address, .fatal = fault}); }},
    {"gpu.recent-xid", Severity::warn,
     [](Scene& s, bool fault) { s.log({.code = 48, .address = s.gpu_pci().address, .age = fault ? 7200 : 7201}); }},
    {"gpu.remap-failed", Severity::fail,
     [](Scene& s, bool fault) { s.gpu().row_remap = RowRemap{.rows = 8, .failed = fault}; }},
    {"gpu.retired-pages", Severity::warn,
     [](Scene& s, bool fault) {
         s.make_gpus("Tesla V100", {7});
         for (Gpu& gpu : s.facts.nvml->gpus) gpu.retired_pages = 0;
         s.gpu().retired_pages = fault ? 60 : 59;
     }},
    {"gpu.slowed-down", Severity::warn,
     [](Scene& s, bool fault) {
         s.gpu().temperature = 88;
         if (fault) s.gpu().slowdowns = Strings{"thermal slowdown"};
     }},
    {"gpu.uncorrected-errors", Severity::warn,
     [](Scene& s, bool fault) {
         s.gpu().row_remap->rows = 2;
         s.gpu().uncorrected_errors = std::uint64_t{fault ? 1U : 0U};
     }},
    {"gpu.unexpected-driver", Severity::warn,
     [](Scene& s, bool fault) {
         s.profile.drivers = {"575.57.08", "580.*"};
         s.facts.nvml->driver_version = std::string(fault ? "575.57.01" : "580.95.05");
     }},
    {"gpu.unexpected-vbios", Severity::warn,
     [](Scene& s, bool fault) {
         s.profile.vbios = {"96.00.A5.00.03"};
         for (Gpu& gpu : s.facts.nvml->gpus) gpu.vbios = std::string("96.00.A5.00.03");
         s.gpu().vbios = std::string(fault ? "96.00.74.00.01" : "96.00.a5.00.03");
     }},
    {"gpu.unknown-model", Severity::info,
     [](Scene& s, bool fault) {
         s.profile = load_profile("auto", {});
         if (fault) s.facts.devices->gpus.front().device_id = 0x1234;
     }},
    {"gpu.worn", Severity::warn,
     [](Scene& s, bool fault) {
         s.profile.max_remapped_rows = 7;
         s.gpu().row_remap->rows = fault ? 8 : 7;
     }},
    {"gpu.worn", Severity::warn,
     [](Scene& s, bool fault) {
         s.profile.max_pcie_replays = 1000;
         for (Gpu& gpu : s.facts.nvml->gpus) gpu.pcie_replays = std::uint64_t{0};
         s.gpu().pcie_replays = std::uint64_t{fault ? 1001U : 1000U};
     }},
    {"gpu.wrong-model", Severity::fail,
     [](Scene& s, bool fault) {
         if (!fault) s.facts.devices->gpus.push_back(s.gpu_pci());
         s.gpu_pci().device_id = 0x1234;
     }},
};

} // namespace preflight
