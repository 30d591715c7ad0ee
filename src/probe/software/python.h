// A Python installation and its PyTorch, read from the files: importing torch would take seconds.
#pragma once

#include "facts/job.h"
#include "facts/software.h"

namespace preflight {

struct PythonPackages {
    std::string prefix;
    Strings search_path;   ///< the folders of sys.path that hold packages, in order
    std::string torch_dir; ///< empty if torch is not installed
    std::optional<Torch> torch;
    std::map<std::string, std::string> nccl_wheels;
    std::string jaxlib; ///< its version
};

PythonPackages read_python_packages(const std::string& python, const Environment& environment);

/// The copies of libnccl that wheels installed, in the order in which torch looks for them.
Strings wheel_libraries(const PythonPackages& packages);

} // namespace preflight
