add_layer(nccl USES base)
