cmake_minimum_required(VERSION 3.22)
project(ncclpreflight VERSION 0.1.0 LANGUAGES CXX)

option(PREFLIGHT_TESTS "Build the tests and register them with CTest" OFF)
option(PREFLIGHT_SANITIZE "Build with AddressSanitizer and UBSan" OFF)
option(PREFLIGHT_FUZZ "With clang and the sanitizers: build the fuzzer" OFF)
option(PREFLIGHT_WERROR "Treat warnings as errors" ${PREFLIGHT_TESTS})

if(NOT CMAKE_BUILD_TYPE)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "" FORCE)
endif()
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_CXX_FLAGS_RELEASE "-O1") # it builds faster than -O2, and copies short strings faster than -Os
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

include(GNUInstallDirs)
include(cmake/Dependencies.cmake)
include(cmake/BuiltInFiles.cmake)

add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers -ffunction-sections -fdata-sections
                    -ffile-prefix-map=${PROJECT_SOURCE_DIR}/= $<$<BOOL:${PREFLIGHT_WERROR}>:-Werror>)
add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-maybe-uninitialized>) # it misfires on std::optional
if(PREFLIGHT_SANITIZE)
    add_compile_options(-O0 -g1 -fsanitize=address,undefined -fno-sanitize-recover=all -D_GLIBCXX_ASSERTIONS)
    add_link_options(-fsanitize=address,undefined)
endif()

if(PREFLIGHT_FUZZ)
    add_compile_options(-O1 -fsanitize=fuzzer-no-link) # unoptimised, it tries too few inputs
endif()

# An object library, because nothing refers to a check: it registers itself.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS src/*.cpp checks/*.cpp)
list(REMOVE_ITEM sources ${PROJECT_SOURCE_DIR}/src/cli/main.cpp)
add_library(preflight OBJECT ${sources} ${built_in_source})
target_include_directories(preflight PUBLIC src checks PRIVATE src/live/nccl_types)
target_link_libraries(preflight PUBLIC preflight_dependencies)

# Each folder is compiled as one file, so that the standard headers are read once for it.
set_target_properties(preflight PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
foreach(source IN LISTS sources)
    cmake_path(GET source PARENT_PATH folder)
    cmake_path(GET folder FILENAME group)
    if(NOT source MATCHES "/(format|toml|json|snapshot|xml_files|arguments|site_program|messages|tcp)\\.cpp$") # these have heavy headers
        set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${group})
    endif()
endforeach()

if(NOT PREFLIGHT_SANITIZE) # parsing is where a run's own time goes
    set_source_files_properties(src/base/json.cpp src/base/toml.cpp src/facts/snapshot.cpp PROPERTIES COMPILE_OPTIONS -O2)
endif()

add_executable(ncclpreflight src/cli/main.cpp)
target_compile_definitions(ncclpreflight PRIVATE PREFLIGHT_VERSION="${PROJECT_VERSION}")
target_link_libraries(ncclpreflight PRIVATE preflight)
target_link_options(ncclpreflight PRIVATE -static-libstdc++ -static-libgcc -Wl,--gc-sections,-z,now)
include(cmake/Install.cmake)

if(PREFLIGHT_TESTS)
    enable_testing()
    add_subdirectory(tests)
endif()
