add_layer(lint USES site)
