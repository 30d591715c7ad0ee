// The site's file, taken apart into options and tables so that a mistake in one table spoils nothing else.
#pragma once

#include "base/toml.h"

namespace preflight {

struct SiteFile {
    struct Table {
        std::string name;
        TomlValue entries; ///< as far as they could be read
        std::string error; ///< with its place; empty unless the heading or the TOML is wrong
    };

    std::string path;
    Strings option_names;           ///< the plain keys that it may have
    std::vector<TomlValue> options; ///< those that it has
    std::vector<Table> tables;
};

/// Throws InputError, which names the line, but only for a mistake above the first table.
SiteFile parse_site_file(const std::string& text, const std::string& path, const Strings& option_names);

/// An option may be written with underscores.
inline std::string option_name(const std::string& written) { return join(split(written, "_"), "-"); }

} // namespace preflight
