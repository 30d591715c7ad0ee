# Makes a build tree whose only work is clang-tidy, so that ninja lints again just what has changed. scripts/lint loads it.
set(CMAKE_DISABLE_PRECOMPILE_HEADERS ON)
set(unity_prefix UnifiedSource_) # the path analyser enters included sources only from a file with this in its name

# From release 21 on it skips the system headers, which take most of an older one's time.
find_program(CLANG_TIDY clang-tidy-22 REQUIRED)
if(ANALYSER_STEPS)
    set(budget -Xclang -analyzer-config -Xclang max-nodes=${ANALYSER_STEPS})
    list(TRANSFORM budget PREPEND --extra-arg=)
endif()
# Clang blames the caller of libstdc++ 12's stable_sort for a deprecated call inside it. GCC's build reports our own.
set(left_to_gcc --extra-arg=-Wno-deprecated-declarations)
foreach(language C CXX)
    set(CMAKE_${language}_CLANG_TIDY ${CLANG_TIDY} --quiet ${left_to_gcc} ${budget})
    # The compiler only lists each source's headers. As a compile option, -M would stop clang-tidy too.
    set(CMAKE_${language}_COMPILER_LAUNCHER sh -c [[exec "$@" -M]] sh)
endforeach()

# A change of settings changes every command line, so everything is linted again.
file(MD5 ${PROJECT_SOURCE_DIR}/.clang-tidy settings)
add_compile_definitions(TIDY_SETTINGS=${settings})
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS .clang-tidy)
