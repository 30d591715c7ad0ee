add_layer(plan USES job)
