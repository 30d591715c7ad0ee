add_layer(site USES engine APART site_program.cpp)
