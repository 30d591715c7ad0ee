add_suite(triage-cases tests/triage/score $<TARGET_FILE:ncclpreflight> tests/triage/cases)
add_suite(triage ${pytest} tests/triage/test_input.py tests/triage/test_real_nccl.py)
add_suite(triage-nccl-releases FULL ${pytest} --full tests/triage/test_real_nccl.py)
add_suite(triage-torchrun AS_ROOT FULL ${pytest} tests/triage/test_real_torchrun.py)
