add_layer(facts FOR_SPEED USES nccl)
