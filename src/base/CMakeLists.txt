add_layer(base FOR_SPEED APART format.cpp json_writer.cpp)
target_sources(base PRIVATE ${built_in_source})
