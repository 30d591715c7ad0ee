"""A report of triage gets posted in bug reports."""

import json
import pickle

import pytest

from support import preflight

SECRET = "S3cr3tS3cr3tS3cr3tS3cr3t"
QUOTED = [
    "Command '['python', 't.py', '--hf_token', '{}']' failed",
    'Command ["t.py", "--api-key={}"] failed',
    "python t.py --wandb.key {} failed",
    "403 for url: https://me:{}@data.example/x",
    "403 for url: https://data.example/x?X-Amz-Credential={0}&sig={0}",
    "Max retries exceeded with url: /x?sig={} (Caused by a timeout)",
    "cannot run DATABASE={} python t.py",
    "cannot run ['env', 'NCCL_DEBUG=INFO', 'DATABASE=a {}']",
    "bad Namespace(lr=0.1, hub_token='{}')",
    "bad environ({{'PATH_TO': '/', 'DATABASE': '{}'}})",
    'bad body {{"client_secret": "{}"}}',
    'bad body "{{\\"password\\": \\"{}\\"}}"',
    "bad headers {{'Authorization': 'Basic {}'}}",
    "curl -H 'X-Api-Key: {}' failed",
    "curl -H 'Cookie: a=b; id={}' failed",
    "curl -u me:{} failed",
    "Invalid user token hf_{}.",
    "Incorrect key sk-proj-{} given",
    "Command '['wandb', 'login', '{}']' failed",
]


def reports(*paths):
    return "".join(preflight("triage", "--format", form, *paths).stdout for form in ("text", "json"))


@pytest.mark.parametrize("text", QUOTED)
def test_a_quoted_line_keeps_no_secret(text, tmp_path):
    (tmp_path / "job.log").write_text(f"[rank1]: RuntimeError: {text.format(SECRET)}\n")
    report = reports(tmp_path)
    assert "RuntimeError" in report and "S3cr3t" not in report


def test_no_cut_of_a_long_line_leaves_a_part_of_one(tmp_path):
    for padding in range(0, 120, 15):
        before = f"{'x' * 400} --token {SECRET * 3} {'y' * padding} CUDA out of memory."
        after = f"RuntimeError: {'x' * (380 + padding)} https://me:{SECRET}@data.example/"
        for line in (before, after):
            (tmp_path / "job.log").write_text(line)
            report = reports(tmp_path)
            assert "FAILED" in report and "cr3t" not in report


@pytest.mark.parametrize(
    "text",
    [
        "KeyError: 'labels'",
        "ValueError: max_num_batched_tokens=2048 is too small for LOCAL_WORLD=8, and use_auth_token=True",
        "RuntimeError: Missing key(s) in state_dict: 'a.b'. Run with NCCL_DEBUG=INFO or CUDA_LAUNCH_BLOCKING=1.",
        "OSError: hf_hub_download_to_local_dir failed for https://data.example/x",
    ],
)
def test_what_is_no_secret_stays(text):
    report = json.loads(preflight("triage", "--format", "json", input=text).stdout)
    assert report["cause"]["evidence"][0]["text"] == text


def test_a_dump_and_an_address_keep_none(tmp_path):
    entry = {
        "profiling_name": "nccl:all_reduce",
        "process_group": ("1", f"token={SECRET}"),
        "collective_seq_id": 1,
        "frames": [{"name": "step", "filename": f"https://me:{SECRET}@code.example/t.py", "line": 4}],
    }
    (tmp_path / "trace_0").write_bytes(pickle.dumps({"pg_config": {}, "entries": [entry]}))
    report = reports(tmp_path)
    assert "t.py:4" in report and "S3cr3t" not in report
    done = preflight("triage", "--running", f"me:{SECRET}@localhost")
    assert done.returncode == 2 and "S3cr3t" not in done.stderr
