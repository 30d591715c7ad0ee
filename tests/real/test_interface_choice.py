"""The predicted bootstrap interface against the real library's, on random interfaces, variables and conf files."""

import random
import re

from support import BUILD, assert_agreement, preflight, report_of, run
from support.namespaces import in_namespaces, private_etc

ASK_NCCL = BUILD / "tests/ask_nccl"
LAYOUTS, SETTINGS_EACH = 20, 15
NAMES = [
    "eth0",
    "eth1",
    "eth10",
    "ib0",
    "ib1",
    "ibp5s0",
    "docker0",
    "virbr0",
    "lom1",
    "cni0",
    "br-12ab",
    "eno1",
    "bond0",
]


def make_interfaces(rng):
    names = rng.sample(NAMES, rng.randint(0, 6))
    commands = ["link set lo up"] if rng.random() < 0.9 else []
    for number, name in enumerate(names):
        commands += [f"link add {name} type veth peer name peer{number}", f"link set peer{number} addrgenmode none"]
        commands.append(f"link set {name} addrgenmode none")
        if rng.random() < 0.85:
            commands.append(f"link set {name} up")
        if rng.random() < 0.85:
            commands.append(f"link set peer{number} up")
        addresses = [
            (0.7, f"10.{number}.0.5/{rng.choice([8, 16, 24, 30])}"),
            (0.2, f"192.168.{number}.5/24 label {name}:1"),
            (0.3, f"fd00:{number}::5/64 nodad"),
            (0.3, f"fe80::{number + 1}/64 nodad"),
        ]
        commands += [f"address add dev {name} {text}" for chance, text in addresses if rng.random() < chance]
    run("ip", "-batch", "-", input="\n".join(commands) + "\n", check=True)
    run("ip", "link", "show", check=True)
    return names


def random_filter(rng, names):
    pool = [
        *names,
        *names,
        "eth",
        "ib",
        "lo",
        "docker",
        "e",
        "",
        "nothing",
        "ETH0",
        "eth*",
        " eth0",
        "^docker",
        "=eth0",
    ]
    entries = [rng.choice(pool) + rng.choice([""] * 8 + [":1", ":"]) for _ in range(rng.choice([1, 1, 2, 3]))]
    padding = ["none"] * rng.choice([0] * 12 + [14, 15, 16])
    return rng.choice(["", "", "", "^", "^", "=", "^=", "=^"]) + ",".join(padding + entries)


def random_comm_id(rng, names):
    number = rng.randrange(4)
    scope = rng.choice([*names, "nothing"])
    hosts = [f"10.{number}.0.6", f"10.{number}.9.9", f"192.168.{number}.1", "172.30.0.1", "127.0.0.1", "first-node"]
    hosts += [f"[fd00:{number}::9]", f"[fe80::9%{scope}]", "[fe80::9]", "[::1]", "unknown-node"]
    return rng.choice([f"{host}:2345" for host in hosts] + ["", "10.0.0.6"])


def random_variables(rng, names):
    makers = [
        (0.55, "NCCL_SOCKET_IFNAME", lambda: random_filter(rng, names)),
        (0.2, "NCCL_SOCKET_FAMILY", lambda: rng.choice(["AF_INET", "AF_INET6", "AF_INET6", "af_inet6", ""])),
        (0.12, "NCCL_COMM_ID", lambda: random_comm_id(rng, names)),
    ]
    return {name: make() for chance, name, make in makers if rng.random() < chance}


def random_conf(rng, names):
    shapes = ["{}={}"] * 8 + [
        "export {}={}",
        "{} = {}",
        " {}={}",
        "#{}={}",
        '{}="{}"',
        "{}={} # note",
        "{}={}\r",
        "{}={} ",
    ]
    settings = [item for _ in range(rng.randint(0, 2)) for item in random_variables(rng, names).items()]
    return "\n".join(rng.choice(shapes).format(*item) for item in settings) + rng.choice(["\n", ""])


def real_choice(env):
    done = run(ASK_NCCL, env=env | {"NCCL_DEBUG": "INFO", "NCCL_DEBUG_SUBSYS": "ALL"})
    assert "RESULT" in done.stdout, done.stdout + done.stderr
    chosen = re.search(r"Bootstrap ?: Using ([a-z0-9-]+(?::1)?):([0-9a-f.:]+)(?:%\S+)?<", done.stdout)
    return chosen and {"interface": chosen[1], "address": chosen[2]}


def compare_on_one_layout(seed, folder, library_folder):
    rng = random.Random(seed)
    names = make_interfaces(rng)
    etc = private_etc(folder)
    (etc / "passwd").write_text(f"root:x:0:0::{folder}/account:/bin/sh\n")
    (etc / "hosts").write_text("127.0.0.1 localhost\n10.1.0.6 first-node\n")
    files = [etc / "nccl.conf", folder / "account/.nccl.conf", folder / "home/.nccl.conf", folder / "named.conf"]
    results = []
    for _ in range(SETTINGS_EACH):
        texts = {path: random_conf(rng, names) for path in files if rng.random() < 0.35}
        for path in files:
            path.parent.mkdir(exist_ok=True)
            path.unlink(missing_ok=True)
        for path, text in texts.items():
            path.write_bytes(text.encode())
        env = {"LD_LIBRARY_PATH": str(library_folder)} | (random_variables(rng, names) if rng.random() < 0.7 else {})
        if rng.random() < 0.8:
            env["HOME"] = str(folder / "home")
        if rng.random() < 0.25:
            env["NCCL_CONF_FILE"] = rng.choice([str(files[-1]), ""])
        predicted = report_of(preflight("--format", "json", "--program", ASK_NCCL, env=env))["plan"]["bootstrap"]
        results.append((predicted, real_choice(env), f"seed {seed}: {names} {env} {texts}"))
    return results


def test_the_predicted_interface_is_the_one_that_nccl_takes(release, library_folder, tmp_path):
    results = []
    for layout in range(LAYOUTS):
        seed = f"{release}-{layout}"
        results += in_namespaces(compare_on_one_layout, seed, tmp_path / seed, library_folder)
    assert_agreement(results)
    # The cases must be worth comparing.
    assert len({real["interface"] for _, real, _ in results if real}) >= 8
    assert any(real is None for _, real, _ in results)
