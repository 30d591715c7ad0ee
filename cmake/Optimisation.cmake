if(CMAKE_CXX_COMPILER_ID STREQUAL GNU AND NOT CMAKE_CXX_CLANG_TIDY) # clang-tidy refuses GCC's own options
    set(is_gcc ON)
    # It spends a tenth of its time collecting garbage, to stay within a few hundred megabytes.
    add_compile_options(--param=ggc-min-heapsize=1000000)
endif()

# A packager's flags stand as they are. Without any, the layers that scan much text are built for speed. The others
# mostly call library code, so they get -O1, less the passes that take GCC a sixth of its time.
if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CXX_FLAGS MATCHES "(^| )-O" AND NOT PREFLIGHT_SANITIZE)
    set(own_optimisation ON)
    set(light -O1)
    if(is_gcc)
        list(APPEND light -fno-tree-pta -fno-ipa-modref -fno-tree-dominator-opts -fno-thread-jumps -fno-ivopts -fno-dse
             -fno-tree-dse)
        list(APPEND light -Wno-array-bounds) # without those passes it warns of branches that are never taken
    endif()
    add_compile_options("$<IF:$<BOOL:$<TARGET_PROPERTY:FOR_SPEED>>,-O2,${light}>")
endif()
