// A job that is confined to some GPUs numbers them from 0. The site knows them by their numbers on the whole node.
#pragma once

#include "facts/facts.h"

namespace preflight {

struct NodeGpu {
    std::optional<int> number; ///< its place by PCI address among the driver's GPUs, which is nvidia-smi's on the host
    std::string address;
    std::string uuid;
};

/// By the number that a finding's subject has.
using NodeGpus = std::map<std::string, NodeGpu>;

NodeGpus gpus_of_node(const Facts& facts);

} // namespace preflight
