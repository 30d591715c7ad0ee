add_layer(facts USES nccl)
