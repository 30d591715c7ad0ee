add_suite(manifests ${pytest} tests/workloads --ignore tests/workloads/test_against_controllers.py)
add_suite(controllers AS_ROOT FULL tests/launchers/kube-apiserver.sh ${pytest} tests/workloads/test_against_controllers.py)
set_tests_properties(controllers PROPERTIES RESOURCE_LOCK kubernetes_programs)
