add_layer(probe USES os job)
