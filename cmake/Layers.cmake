# The standard headers are parsed once for the whole build.
file(CONFIGURE OUTPUT precompiled.cpp CONTENT "")
add_library(precompiled OBJECT ${PROJECT_BINARY_DIR}/precompiled.cpp)
target_link_libraries(precompiled PRIVATE preflight_dependencies)
target_precompile_headers(precompiled PRIVATE ${CMAKE_CURRENT_LIST_DIR}/precompiled.h)

# add_layer(NAME [OBJECT] [FOR_SPEED] [USES layer...] [APART source...] [WITHOUT source...])
# Makes the current folder a library. It may call only the layers that it USES, and those that they do.
# It compiles as one file, so that each template is made once. Sources that configure a library stay APART.
function(add_layer name)
    cmake_parse_arguments(PARSE_ARGV 1 layer "OBJECT;FOR_SPEED" "" "USES;APART;WITHOUT")
    file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
    list(REMOVE_ITEM sources ${layer_WITHOUT} "")
    if(layer_OBJECT)
        add_library(${name} OBJECT ${sources})
    else()
        add_library(${name} STATIC ${sources})
    endif()
    target_include_directories(${name} PUBLIC ${PROJECT_SOURCE_DIR}/src)
    target_link_libraries(${name} PUBLIC ${layer_USES} preflight_dependencies)
    if(layer_FOR_SPEED AND own_optimisation) # GCC crashes on a header that was precompiled at another level
        set_target_properties(${name} PROPERTIES FOR_SPEED ON)
    else()
        target_precompile_headers(${name} REUSE_FROM precompiled)
    endif()
    set_property(GLOBAL APPEND PROPERTY preflight_layers ${name})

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
endfunction()
