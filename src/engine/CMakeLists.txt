add_layer(engine USES plan)
