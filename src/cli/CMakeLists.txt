add_layer(cli USES cluster report triage WITHOUT main.cpp)
