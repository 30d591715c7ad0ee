add_suite(cluster-snapshots ${pytest} tests/cluster/test_snapshots.py tests/cluster/test_store.py)
add_suite(cluster-mpirun AS_ROOT ${pytest} tests/cluster/test_mpirun.py tests/cluster/test_ranks_and_advice.py)
add_suite(cluster-srun AS_ROOT ${pytest} tests/cluster/test_srun.py)
add_suite(cluster-torchrun AS_ROOT FULL ${pytest} tests/cluster/test_torchrun.py)
