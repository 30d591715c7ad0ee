// What glibc's dynamic loader would map, worked out from the files without running any of them.
#pragma once

#include <deque>

#include "facts/software.h"
#include "probe/software/elf_file.h"

namespace preflight {

struct LoadedObject {
    std::string path;
    Route route = Route::system;
    Fact<ElfFile> elf;                    ///< unknown if the loader would stop at this file
    const LoadedObject* parent = nullptr; ///< the object that needed it
    Strings names;                        ///< by which it was asked for
    Strings missing;                      ///< the libraries that it needs and that are nowhere
    std::string real_path;
};

class Loader {
public:
    /// Starts `executable`, which may be empty: the preloads, then what it needs, breadth first.
    Loader(const std::string& executable, const std::string& ld_preload, const std::string& ld_library_path);
    Loader(const Loader&) = delete;
    Loader& operator=(const Loader&) = delete;

    /// dlopen, called from `caller` or else from the executable. Null if the library is nowhere.
    const LoadedObject* open(const std::string& name, const LoadedObject* caller = nullptr);
    /// In the order of loading, the executable first.
    const std::deque<LoadedObject>& objects() const { return objects_; }
    /// Why the object, or one that it needs, does not load; empty if all do.
    std::string load_error(const LoadedObject& object) const;
    /// Every file of this name that a search from `caller` could reach, the winner first.
    Strings reachable(const std::string& name, const LoadedObject& caller) const;

private:
    struct Candidate {
        std::string path;
        Route route;
    };

    std::vector<Candidate> candidates(const std::string& name, const LoadedObject& caller) const;
    const LoadedObject* map(const std::string& name, const LoadedObject& caller, const LoadedObject* parent);
    void map_dependencies();

    std::deque<LoadedObject> objects_;
    std::size_t next_to_complete_ = 0;
    std::string library_path_;
    std::string cache_;
};

} // namespace preflight
