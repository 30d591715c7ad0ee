add_layer(compare USES site)
