add_layer(cli USES cluster lint report triage workloads WITHOUT main.cpp)
