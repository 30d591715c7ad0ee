add_suite(triage-cases tests/triage/score $<TARGET_FILE:ncclpreflight> tests/triage/cases)
add_suite(triage ${pytest} tests/triage/test_input.py tests/triage/test_secrets.py tests/triage/test_speed.py tests/triage/test_dumps.py tests/triage/test_real_nccl.py)
add_suite(triage-oracle ${pytest} tests/triage/test_oracle.py tests/triage/test_nccl_formats.py -k "not anew")
add_suite(triage-oracle-anew AS_ROOT FULL ${pytest} tests/triage/test_oracle.py -k anew)
add_suite(triage-running AS_ROOT ${pytest} tests/triage/test_running.py)
add_suite(triage-nccl-releases FULL ${pytest} --full tests/triage/test_real_nccl.py tests/triage/test_nccl_formats.py)
add_suite(triage-running-releases AS_ROOT FULL ${pytest} --full tests/triage/test_running.py)
add_suite(triage-torchrun AS_ROOT FULL ${pytest} tests/triage/test_real_torchrun.py)
add_suite(triage-dumps AS_ROOT FULL ${pytest} tests/triage/test_real_dumps.py)

# test_running.py compiles this itself. Here it is built only so that clang-tidy sees it.
add_library(pace_ranks OBJECT ${CMAKE_CURRENT_LIST_DIR}/pace_ranks.c)
target_compile_definitions(pace_ranks PRIVATE _GNU_SOURCE)

add_executable(judge_each_line ${CMAKE_CURRENT_LIST_DIR}/judge_each_line.cpp)
target_link_libraries(judge_each_line PRIVATE triage)
