// The single probes. Each may block or crash, so `probe_node` runs each in a child.
#pragma once

#include "facts/facts.h"
#include "probe/request.h"

namespace preflight {

System probe_system(const ProbeRequest& request);
/// Listing the ports can make the kernel walk all of its sockets, so it is done only on request.
Network probe_network(bool with_listening_ports);
Devices probe_devices();
Strings probe_daemons();
Logs probe_logs();
Nvml probe_nvml();
Cuda probe_cuda(bool bypasses_mps);
Verbs probe_verbs(const Environment& environment);
Software probe_software(const ProbeRequest& request);
ConfigFiles probe_config_files(const Environment& environment);
Lookups probe_lookups(const ProbeRequest& request, const std::string& host);

ConfFile parse_conf_file(const std::string& text);
/// Every value that a variable has in the environment or in a file. Which of them counts depends on the release.
Strings possible_values(const std::string& name, const Environment& environment);

} // namespace preflight
