#include "cli/setup.h"

#include "base/error.h"
#include "base/toml.h"
#include "cli/io.h"
#include "cli/snapshot_input.h"

namespace preflight {

std::string read_settings_file(const std::string& path, Context context) {
    if (context == Context::prolog) require_trusted(path);
    return read_input(path, largest_toml_file);
}

Profile choose_profile(const Options& options, const Catalogue& catalogue,
                       const std::optional<RecordedProfile>& recorded) {
    const ProfileSources sources{
        catalogue.ids(), [&](const std::string& path) { return read_settings_file(path, options.standard.context); }};
    if (!options.profile.empty() || !recorded)
        return load_profile(options.profile.empty() ? "auto" : options.profile, sources);
    // A snapshot is a stranger's file: it may not make us read another, and it may name checks of its own site.
    const ProfileSources sealed{{}, [](const std::string& path) -> std::string {
                                    throw InputError(sformat("the snapshot's profile refers to the file {}", path));
                                }};
    return recorded->text.empty() ? load_profile(recorded->name, sealed)
                                  : parse_profile(recorded->text, "the snapshot's profile", sealed);
}

Standard make_standard(const Options& options, const Catalogue& catalogue, const Profile& profile) {
    Standard standard = options.standard;
    catalogue.require_names(standard.only, "--only");
    catalogue.require_names(standard.skip, "--skip");
    catalogue.require_names(standard.require, "--require");
    standard.catalogue = &catalogue;
    standard.profile = profile;
    return standard;
}

Facts load_snapshot(const std::string& path, const Options& options) {
    Options one = options;
    one.snapshots = {path};
    std::optional<Facts> first_read;
    each_snapshot(one, [&](Facts facts) {
        if (!first_read) first_read = std::move(facts);
    });
    return *first_read;
}

} // namespace preflight
