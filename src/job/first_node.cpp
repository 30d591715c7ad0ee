#include "job/first_node.h"

#include "base/lists.h"
#include "job/look_ups.h"
#include "shell/stand_in.h"

namespace preflight {

void mark_meeting_on_first_node(Launch& launch) {
    if (launch.stages.empty()) return;
    LaunchStage& stage = launch.stages.back();
    std::string meeting = launch.text_of("MASTER_ADDR");
    for (const char* name : {"master-addr", "main-process-ip", "dist-init-addr", "rdzv-endpoint"})
        if (const std::string* value = lookup(stage.options, name)) meeting = *value;
    const std::string host = stand_in(StandIn::host, 0);
    if (has_text(meeting, host) || has_text(meeting, address_of(host))) stage.options[first_node_mark] = "given";
}

} // namespace preflight
