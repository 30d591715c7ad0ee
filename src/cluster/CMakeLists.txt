add_layer(cluster USES live report)
