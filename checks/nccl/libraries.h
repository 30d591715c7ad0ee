#pragma once

#include "engine/blind_spots.h"
#include "engine/check.h"
#include "preconditions.h"

namespace preflight {

inline Precondition gpus_may_be_nvidias() {
    return unless([](const Input& in) { return foreign_gpus(in.facts).has_value(); }, "the GPUs are AMD's",
                  need::devices);
}

inline std::string route_text(Route route) {
    switch (route) {
    case Route::preload: return "forced by LD_PRELOAD";
    case Route::rpath: return "found by RPATH";
    case Route::library_path: return "found on LD_LIBRARY_PATH";
    case Route::runpath: return "found by RUNPATH";
    case Route::cache: return "found in the loader's cache";
    case Route::system: return "found in a system folder";
    case Route::python_path: return "found on Python's path";
    case Route::linked_in: break;
    }
    return "linked in";
}

/// Where the loaded library came from, and the others within reach.
inline Strings library_evidence(const Input& in) {
    const NcclLibrary* loaded = in.plan.nccl();
    Strings evidence;
    if (loaded != nullptr) evidence.push_back(sformat("{}, {}", loaded->path, route_text(loaded->route)));
    for (const NcclCopy& copy : in.facts.software->copies)
        if (loaded == nullptr || copy.path != loaded->path)
            evidence.push_back(sformat("not loaded: {} at {}", copy.version.text(), copy.path));
    if (in.facts.software->program.source == ProgramSource::behind_script)
        evidence.emplace_back("that holds unless the script sets up another environment first");
    return evidence;
}

/// Each other setting of the loader's variables that the probe resolved.
inline std::vector<Cure> other_library_paths(const Input& in) {
    const Resolution& own = **in.plan.libraries;
    std::vector<Cure> cures;
    for (const Resolution& other : in.facts.software->resolutions) {
        Cure cure;
        const auto change = [&](const char* name, const std::string& from, const std::string& to) {
            if (from != to && to.empty()) cure.unset.emplace_back(name);
            if (from != to && !to.empty()) cure.set[name] = to;
        };
        change("LD_PRELOAD", own.ld_preload, other.ld_preload);
        change("LD_LIBRARY_PATH", own.ld_library_path, other.ld_library_path);
        if (!cure.empty()) cures.push_back(cure);
    }
    return cures;
}

inline std::string how_to_install_nccl(const Program& program) {
    if (!program.torch || !program.torch->cuda) return "install the NCCL that the program was built for";
    const std::optional<Version>& wanted = program.torch->built_for_nccl;
    if (program.torch->conda) return sformat("conda install 'nccl{}'", wanted ? ">=" + wanted->text() : "");
    return sformat("pip install --force-reinstall --no-deps nvidia-nccl-cu{}{}", program.torch->cuda->major,
                   wanted ? "==" + wanted->text() : "");
}

inline std::string how_to_load_right_nccl(const Input& in) {
    const NcclLibrary& nccl = *in.plan.nccl();
    if (nccl.route == Route::preload) return sformat("take {} out of LD_PRELOAD", nccl.path);
    if (nccl.route == Route::library_path) return sformat("take {} off LD_LIBRARY_PATH", parent_path(nccl.path));
    return how_to_install_nccl(in.facts.software->program);
}

/// A script may set up another environment before it starts the real program.
inline Severity if_program_is_sure(const Input& in, Severity severity) {
    return in.facts.software->program.source == ProgramSource::behind_script ? std::min(severity, Severity::warn)
                                                                             : severity;
}

} // namespace preflight
