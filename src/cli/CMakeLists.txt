add_layer(cli USES cluster lint report triage WITHOUT main.cpp)
