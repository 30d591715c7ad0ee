add_layer(plan USES job FOR_SPEED graph/path.cpp graph/pci_tree.cpp graph/table.cpp)
