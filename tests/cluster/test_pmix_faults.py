"""Each PMIx call with each fault, in a rank of a real Open MPI: one report, in time, and a status that agrees with it."""

import json
import re
from pathlib import Path

import pytest

from support import alarms, run
from support.hosts import on_hosts

BEFORE_THE_VERDICT = ["PMIx_Init", "PMIx_Get", "PMIx_Put", "PMIx_Commit", "PMIx_Get_nb"]
AFTER_THE_VERDICT = ["PMIx_Fence_nb", "PMIx_Finalize"]
FAULTS = ["error", "unsupported", "missing", "hang", "crash"]
SECONDS = 4


@pytest.fixture(scope="module")
def library(tmp_path_factory):
    path = tmp_path_factory.mktemp("pmix") / "libpmix.so.2"
    run("cc", "-shared", "-fPIC", "-o", path, Path(__file__).with_name("faulty_pmix.c"), check=True)
    return path.read_bytes()


@pytest.mark.parametrize("call", BEFORE_THE_VERDICT + AFTER_THE_VERDICT)
def test_a_fault_stops_the_job_only_before_the_verdict(library, tmp_path, call):
    real = run("cc", "-print-file-name=libpmix.so.2").stdout.strip()
    for fault in FAULTS:
        name = f"{call}\0".encode()
        (tmp_path / "libpmix.so.2").write_bytes(library.replace(name, name.lower()) if fault == "missing" else library)
        variables = f'LD_LIBRARY_PATH={tmp_path} REAL_PMIX={real} FAULTY_PMIX="{call} {fault}"'
        check = f'"$0" --cluster --cluster-timeout {SECONDS} --only cluster --format json >{tmp_path}/$PMIX_RANK.json'
        # A rank that ends without PMIx_Finalize has mpirun kill the other, so each waits for both.
        ends = f"{tmp_path}/{fault}"
        rank = f"{variables} {check}; echo $? $SECONDS >>{ends}; until [ $(wc -l <{ends}) = 2 ]; do sleep 0.05; done"
        on_hosts(2, f"""mpi --mca odls_base_sigkill_timeout 0 bash -c '{rank}' "$0" """, timeout=60)

        report = json.loads((tmp_path / "0.json").read_text())
        statuses, seconds = zip(*re.findall(r"(\d+) (\d+)", Path(ends).read_text()), strict=True)
        stops = call in BEFORE_THE_VERDICT
        assert (report["go"], bool(alarms(report)), statuses) == (not stops, stops, (str(int(stops)),) * 2), fault
        assert max(map(int, seconds)) <= SECONDS + 4, fault
