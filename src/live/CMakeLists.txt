add_layer(live USES compare probe)
target_include_directories(live PRIVATE nccl_types)
