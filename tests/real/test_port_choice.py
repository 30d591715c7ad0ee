"""The predicted RDMA ports and GIDs against the real library's, over the rig's stand-in libibverbs."""

import json
import random
import re
import shlex

from support import BUILD, assert_agreement, run

ASK_NCCL = BUILD / "tests/ask_nccl"
LAYOUTS, SETTINGS_EACH = 12, 15
NAMES = ["mlx5_0", "mlx5_1", "mlx5_2", "mlx5_10", "mlx5_11", "mlx5_bond_0", "mlx4_0", "rocep5s0"]


def random_gids(rng):
    addresses = ["10.1.0.5", "10.2.0.5", "192.168.0.5", "169.254.0.5", "fd00:1::5", "fd00:2::5"]
    entries, index = [], rng.choice([0, 0, 0, 4])
    for address in ["fe80::5", *rng.sample(addresses, rng.randint(0, 3))]:
        for version in rng.choice([["v1", "v2"]] * 4 + [["v2"], ["v1"], ["v2", "v1"]]):
            entries.append(f'{{ index = {index}, gid = "{address}", type = "{version}" }}')
            index += rng.choice([1] * 6 + [3])
    return f"[{', '.join(entries)}]"


def random_node(rng):
    lines = ['base = "h200"', "gpus.count = 1", "hcas.count = 0", "cpu.count = 4"]
    names = rng.sample(NAMES, rng.randint(1, 6))
    for number, name in enumerate(names):
        kind = rng.choice(["infiniband", "roce", "roce", "roce", "roce", "efa"])
        state = rng.choice(["active"] * 6 + ["down", "init", "armed"])
        lines += [f'hca.{name}.{key} = "{value}"' for key, value in {"kind": kind, "state": state}.items()]
        lines += [f"hca.{name}.numa = 0", f'hca.{name}.netdev = "net{number}"']
        lines.append(f"hca.{name}.granted = {'true' if rng.random() < 0.9 else 'false'}")
        if kind == "roce":
            lines.append(f"hca.{name}.gids = {random_gids(rng)}")
    return "\n".join(lines), names


def random_variables(rng, names):
    def hca_list():
        pool = [*names, *names, "mlx5", "mlx5_1", "mlx", "", "none", "=mlx5_0"]
        ports = [""] * 6 + [":1", ":1", ":2", ":", ":0", ":1:0"]
        entries = [rng.choice(pool) + rng.choice(ports) for _ in range(rng.randint(1, 3))]
        return rng.choice(["", "", "^", "=", "^="]) + ",".join(entries)

    ranges = ["10.2.0.0/16", "10.0.0.0/8", "172.16.0.0/12", "fd00:2::/32", "fd00::/8", "10.1.0.0/40", "rubbish/8"]
    makers = [
        (0.6, "NCCL_IB_HCA", hca_list),
        (0.08, "NCCL_IB_DISABLE", lambda: rng.choice(["1", "0", "true", "2", ""])),
        (0.15, "NCCL_IB_GID_INDEX", lambda: rng.choice(["0", "3", "5", "-1", "0x3", "010", "", "auto"])),
        (0.25, "NCCL_IB_ADDR_FAMILY", lambda: rng.choice(["AF_INET", "AF_INET6", "AF_INET6", "ipv6"])),
        (0.3, "NCCL_IB_ADDR_RANGE", lambda: rng.choice(ranges)),
        (0.2, "NCCL_IB_ROCE_VERSION_NUM", lambda: rng.choice(["1", "2"])),
    ]
    return {name: make() for chance, name, make in makers if rng.random() < chance}


def symbol_offsets(library):
    table = run("nm", library, check=True).stdout
    return [re.search(rf"(?m)^(\w+) [dtDT] \w*{name}$", table)[1] for name in ("ncclNetIb", r"ncclIbGetGidIndex\w+")]


def real_choice(output):
    assert "RESULT 0" in output, output
    using = re.search(r"NET/IB : Using(.*)", output)
    ports = set(re.findall(r"\](\w+:\d+)[:\d-]*/(?:IB|RoCE)", using[1] if using else ""))
    gids = {f"{name}:1": int(index) for name, index in re.findall(r"(?m)^GID (\S+) (\d+)", output)}
    return ports, {port: index for port, index in gids.items() if port in ports}


def predicted_choice(output):
    network = json.loads(output)["plan"]["network"]
    return set(network["devices"] if network["transport"] == "ib" else []), network["gids"]


def test_the_predicted_ports_and_gids_are_those_that_nccl_takes(release, library_folder, node):
    ask = shlex.join([str(ASK_NCCL), *symbol_offsets(library_folder / "libnccl.so.2")])
    results = []
    for layout in range(LAYOUTS):
        rng = random.Random(f"{release}-{layout}")
        case, names = random_node(rng)
        settings = [random_variables(rng, names) for _ in range(SETTINGS_EACH)]
        script = ""
        for variables in settings:
            env = shlex.join(["env", *map("=".join, variables.items())])
            script += f'{env} "$0" --format json --program {ASK_NCCL}; echo @@\n'
            script += f"{env} NCCL_DEBUG=INFO NCCL_DEBUG_SUBSYS=INIT,NET {ask} 2>&1; echo @@\n"
        real = f'\nnccl.system.real = "{(library_folder / "libnccl.so.2").resolve()}"'
        outputs = node(case + real).shell(script, check=True).stdout.split("@@\n")
        for number, variables in enumerate(settings):
            ours, theirs = outputs[2 * number : 2 * number + 2]
            results.append((predicted_choice(ours), real_choice(theirs), f"{variables} on\n{case}"))
    assert_agreement(results)
    assert len({index for _, (_, gids), _ in results for index in gids.values()}) >= 5
