add_layer(job USES shell)
