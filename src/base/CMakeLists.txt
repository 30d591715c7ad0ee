add_layer(base FOR_SPEED APART format.cpp json_index.cpp json_writer.cpp)
target_sources(base PRIVATE ${built_in_source})
if(PREFLIGHT_SANITIZE) # RapidJSON's stack starts as a null pointer, to which it adds
    set_source_files_properties(json_index.cpp json_writer.cpp PROPERTIES COMPILE_OPTIONS -fno-sanitize=pointer-overflow)
endif()
