add_layer(site USES engine)
