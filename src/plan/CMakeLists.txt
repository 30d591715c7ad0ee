add_layer(plan FOR_SPEED USES job)
