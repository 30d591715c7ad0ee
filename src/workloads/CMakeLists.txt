add_layer(workloads USES job)
