# A library for each layer: slower to build whole than in halves, and quicker to build again.

# What many layers include is parsed once for the whole build. A layer gets the last of these that it stands on.
file(CONFIGURE OUTPUT precompiled.cpp CONTENT "")
function(precompile layer)
    add_library(precompiled_${layer} OBJECT ${PROJECT_BINARY_DIR}/precompiled.cpp)
    target_link_libraries(precompiled_${layer} PRIVATE preflight_dependencies)
    target_precompile_headers(precompiled_${layer} PRIVATE ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/precompiled.h ${ARGN})
endfunction()
precompile(base)
precompile(facts src/facts/facts.h)
precompile(engine src/engine/check.h)

# The rest of add_layer.
macro(compile_layer)
    set(layer_target ${name})
    if(layer_OBJECT)
        add_library(${name} OBJECT ${sources})
    else()
        add_library(${name} STATIC ${sources})
    endif()
    target_link_libraries(${name} PUBLIC ${layer_USES} preflight_dependencies)
    foreach(layer base facts engine)
        if(layer IN_LIST stands_on)
            set(highest ${layer})
        endif()
    endforeach()
    if(layer_FOR_SPEED AND own_optimisation) # GCC crashes on a header that was precompiled at another level
        set_target_properties(${name} PROPERTIES FOR_SPEED ON)
    else()
        target_precompile_headers(${name} REUSE_FROM precompiled_${highest})
    endif()

    if(PREFLIGHT_UNITY) # the property itself takes any other word than ON for off
        set_target_properties(${name} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
    endif()
    list(REMOVE_ITEM sources ${layer_APART} "")
    foreach(source IN LISTS sources)
        if(PREFLIGHT_UNITY STREQUAL folder)
            cmake_path(GET source PARENT_PATH subfolder)
        endif()
        set_source_files_properties(${source} PROPERTIES UNITY_GROUP ${unity_prefix}${name}_${subfolder})
    endforeach()
endmacro()
