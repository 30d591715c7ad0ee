add_suite(versus-job ${pytest} tests/versus-job/test_versus_job.py -k recorded)
add_suite(versus-job-fresh AS_ROOT FULL ${pytest} tests/versus-job/test_versus_job.py -k fresh)
