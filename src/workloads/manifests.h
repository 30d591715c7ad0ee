#pragma once

#include "workloads/workload.h"

namespace preflight {

struct ManifestFile {
    std::string path; ///< absolute
    std::string text;
};

struct Manifests {
    std::vector<Workload> jobs; ///< in the files' order
    std::vector<YamlError> errors;
    Strings unknown_kinds;    ///< a remark on each object that asks for GPUs and is of no kind that is read
    std::vector<Yaml> others; ///< documents that are no Kubernetes objects, such as compose files
};

/// The files are one input, since an object may name one in another. An error costs only its file or its object.
Manifests read_manifests(const std::vector<ManifestFile>& files);

} // namespace preflight
