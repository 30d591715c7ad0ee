// The job's program, the libraries that it will load, and the files that NCCL will read.
#pragma once

#include <map>

#include "base/fact.h"
#include "base/text.h"
#include "base/version.h"
#include "facts/injected.h"

namespace preflight {

/// How the loader came to a library.
enum class Route { preload, rpath, library_path, runpath, cache, system, python_path, linked_in };

struct NcclLibrary {
    std::string path;
    Route route = Route::system;
    Fact<Version> version;
    std::optional<Version> cuda;
    Strings variables;       ///< the names that it reads
    Strings missing_symbols; ///< imported by the program, and not in this library
    std::string load_error;
};

/// What a network plugin drives its devices through.
enum class PluginKind { other, libfabric, verbs };

struct Plugin {
    std::string path;
    std::vector<int> api_versions;
    Strings variables;
    std::string load_error;
    std::optional<Version> ofi_release; ///< if it is aws-ofi-nccl
    Fact<PluginKind> kind;
};

/// What loads under one setting of LD_PRELOAD and LD_LIBRARY_PATH.
struct Resolution {
    std::string ld_preload;
    std::string ld_library_path;
    std::optional<NcclLibrary> nccl;
    std::map<std::string, Plugin> plugins; ///< by the name that NCCL would give to dlopen
    std::string cuda_driver;
    Fact<Injected> injected;
};

struct Torch {
    std::string version;
    std::optional<Version> cuda; ///< none for a CPU or ROCm build
    std::optional<Version> built_for_nccl;
    bool conda = false;
};

struct NcclCopy {
    std::string path;
    Version version;
};

/// Who chose the program: the user, or this tool (because none was named, or because COMMAND is a script).
enum class ProgramSource { named, assumed, behind_script };

struct Program {
    std::string path; ///< empty if there is none, and only the loader's own search was made
    ProgramSource source = ProgramSource::assumed;
    bool python = false;
    bool needs_nccl = false;
    std::optional<Torch> torch;
    std::map<std::string, std::string> nccl_wheels; ///< distribution name and version
    Fact<std::string> jaxlib;                       ///< its version; empty if it is not installed
};

struct Software {
    Program program;
    /// First the job's own, then the other settings that advice may propose, so that it can be proved from a snapshot.
    std::vector<Resolution> resolutions;
    std::vector<NcclCopy> copies;
};

/// A line of nccl.conf, split at its first '=' and otherwise untouched.
struct ConfLine {
    int number = 0;
    std::string name;
    std::string value;

    /// The name without an `export`, blanks or a byte-order mark, all of which NCCL takes for a part of it.
    std::string name_intended() const {
        const Strings parts = words(name, " \t\xef\xbb\xbf");
        return parts.empty() ? "" : parts.back();
    }
};

struct ConfFile {
    std::string error; ///< why it cannot be opened, by NCCL either
    std::vector<ConfLine> lines;
};

/// An element of a topology file, with the attributes that NCCL reads.
struct XmlElement {
    std::string tag;
    int parent = -1; ///< an earlier element's index
    std::map<std::string, std::string> attributes;

    /// Empty if it has none.
    std::string text(const std::string& name) const { return attributes.contains(name) ? attributes.at(name) : ""; }
};

/// What NCCL's own parser makes of a topology file.
struct TopologyFile {
    std::string refusal; ///< why it stops, whatever the release
    int elements_in_all = 0;
    std::vector<XmlElement> elements; ///< empty if there are more than any release takes
};

/// NCCL reads this if NCCL_TOPO_FILE is unset.
inline constexpr const char* default_topology_file = "/var/run/nvidia-topologyd/virtualTopology.xml";

/// A topology or graph file.
struct XmlFile {
    std::string open_error;
    std::string syntax_error;
    Strings gpu_addresses;                      ///< of a topology
    std::vector<std::vector<int>> channel_gpus; ///< of a graph: each distinct set of GPUs that a channel visits
    Fact<TopologyFile> topology;
};

struct ConfigFiles {
    std::string account_home;             ///< from the passwd entry
    std::map<std::string, ConfFile> conf; ///< every file that some release would read, by path
    std::map<std::string, XmlFile> xml;
    Fact<std::map<std::string, PluginFile>> plugin_files;
};

} // namespace preflight
