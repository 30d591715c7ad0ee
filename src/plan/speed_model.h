// How fast an all-reduce is on NVSwitch nodes: a closed form of NCCL's search for channels and of its model of costs.
// Speeds are in GB/s.
#pragma once

#include "plan/graph/path.h"

namespace preflight {

/// The size at which figures are quoted.
inline constexpr std::uint64_t large_message = std::uint64_t{8} << 30;

/// A node, as NCCL counts them, and how many like it the job has.
struct SpeedInputs {
    Version gpu; ///< its compute capability
    int nodes = 1;
    int gpus = 0;
    double nvlink = 0;           ///< between the weakest GPU and the NVSwitches
    double host_path = 0;        ///< between GPUs, if they talk through host memory; otherwise 0
    std::vector<Path> rails;     ///< for each adapter, the best path from any GPU
    double pcie = no_bottleneck; ///< what all the rails together can bring to the GPUs
    std::vector<double> heads;   ///< for each GPU that NVLS takes to the network, the speed of its rail
    bool amd = false;            ///< the CPUs
    Strings algorithms = {"Ring", "Tree", "NVLS", "NVLSTree"};
    Strings protocols = {"LL", "LL128", "Simple"};
};

/// The bus bandwidth of the quickest algorithm; 0 if none can run.
double modelled_busbw(const SpeedInputs& inputs, const ReleaseBehaviour& behaviour, std::uint64_t bytes);

/// The share of the modelled figure below which a measured one is slow.
double least_sound_share(int nodes, std::uint64_t bytes);

/// "461", or "9.6".
std::string speed_text(double busbw);

} // namespace preflight
