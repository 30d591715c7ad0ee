# Puts the profiles and the other data files into the binary. Sets built_in_source.
file(GLOB data_files CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} profiles/*.toml checks/*.toml src/*/*.toml)
set(entries "")
foreach(path IN LISTS data_files)
    file(READ ${PROJECT_SOURCE_DIR}/${path} text)
    string(REGEX REPLACE "\n(example|near_miss) = {[^\n]*" "\n" text "${text}") # they are for the tests
    string(APPEND entries "        {\"${path}\", R\"built_in(${text})built_in\"},\n")
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${path})
endforeach()

set(built_in_source ${PROJECT_BINARY_DIR}/built_in.cpp)
file(CONFIGURE OUTPUT ${built_in_source} @ONLY CONTENT [[
#include "base/built_in.h"

const std::map<std::string, std::string_view>& preflight::built_in_files() { // NOLINT(readability-function-size)
    static const std::map<std::string, std::string_view> files = {
@entries@    };
    return files;
}
]])
