"""Seeded random shell scripts, which end in a torchrun."""

import random
import re
from pathlib import Path

WATCHED = ["NCCL_DEBUG_FILE", "NCCL_DEBUG_SUBSYS", "NCCL_HOSTID"]
TEXTS, NUMBERS = ["A", "B", "C", *WATCHED], ["N", "M"]
LAUNCH = 'torchrun --nnodes $(((N % 13 + 13) % 13 + 1)) \\\n  --nproc-per-node "$(((M % 7 + 7) % 7 + 1))" train.py "$@"'
PRELUDE = 'N=2; M=3; L=(x "y z")\nshow() { export NCCL_DEBUG_SUBSYS="$#:$1|$2|${3-none}"; }\n'


def section(name):
    text = (Path(__file__).parent / "odd_shell.txt").read_text()
    return text.split(f"## {name}\n")[1].split("\n\n")[0].splitlines()


ODD_EXPANSIONS, ODD_CONDITIONS, ODD_STATEMENTS = map(section, ["expansions", "conditions", "statements"])


class Scripts:
    """With `opaque`, some values and conditions come from programs."""

    def __init__(self, seed, opaque):
        self.rng, self.opaque = random.Random(seed), opaque

    def pick(self, *choices, opaque=()):
        choice = self.rng.choice([*choices, *(opaque if self.opaque else ())])
        return choice() if callable(choice) else choice

    def name(self):
        return self.pick(*TEXTS)

    def number(self):
        return self.pick(*NUMBERS, "$N", "${M}", "4", "010", "${#A}", "$#", lambda: f"({self.sum()})")

    def sum(self):
        operator = self.pick("+", "-", "*", " < ", "==", "&&", "|", "> 2 ? 5 :")
        return self.pick(f"{self.pick(*NUMBERS, '7')} {operator} {self.number()}", f"{self.number()} / 2 % 5")

    def expansion(self):
        name = self.pick(*TEXTS, *NUMBERS)
        return self.pick(
            f"${{{name}}}",
            f"${{{name}}}",
            lambda: f"${{{self.name()}{self.pick(':-', '-', ':+', '+', ':=')}{self.pick('d', 'e f', '$B', '')}}}",
            lambda: f"${{{name}{self.pick('#*.', '##*/', '%.*', '%%/*', '/a/o', '//a', ':1:2', '^^')}}}",
            lambda: f"$(({self.sum()}))",
            *(
                "$1",
                "${2:-two}",
                "$@",
                "$*",
                "${@:2}",
                "${L[@]:1:2}",
                "${L[@]}",
                "${L[1]}",
                "${#L[@]}",
                "$(echo $A b)",
                "`basename /a/b`",
                "$(expr 7 - 2 \\* 3)",
                "$(seq -s, 0 2 5)",
            ),
            opaque=["$(cat value)", "$(echo a | tr a b)"],
        )

    def word(self):
        def part():
            literal = self.pick("a", "a.b/c.d", "7", "\\ ", "'p  $q'", '""', "\\\n", "x#y", "$'t\\'u'", '"\\$\\a"')
            return self.pick(
                literal, self.expansion, lambda: f'"{self.expansion()} z"', lambda: f'"{self.expansion()}"'
            )

        return (
            "w"[: self.rng.randint(0, 1)] + "".join(part() for _ in range(self.rng.randint(1, 2))) + self.pick("", ".")
        )

    def condition(self):
        return self.pick(
            lambda: f'[ {self.pick("-z", "-n", "! -z")} "${self.name()}" ]',
            lambda: f'[ "$N" {self.pick("-gt", "-le", "-ne", "=")} 2 ]',
            lambda: f"[[ ${self.name()} == *a* || $M -lt 3 ]]",
            lambda: f"(( {self.sum()} ))",
            *("[ -f value ]", "test -d absent", "true", "! true"),
            *("[ $ABSENT = a ]", "[ $ABSENT != a ]", '[ ! "$ABSENT" -gt 0 ]', "[ ! $ABSENT = a ]"),
            opaque=["grep -q v value", "grep -q absent value"],
        )

    def here_document(self):
        start = self.pick("<<END", "<<'END'", "<<-END")
        return f'{start}\n\t\'${self.name()}\' "$((N + 1))" \\"\\$ \\\n b\nEND\n'

    def block(self, depth):
        return "\n".join(self.statement(depth + 1) for _ in range(self.rng.randint(1, 2))) + "\n"

    def statement(self, depth=0):
        simple = [
            lambda: f"{self.name()}={self.word()}",
            lambda: f"export {self.name()}={self.word()}  # a note",
            lambda: f"{self.name()}+={self.word()}",
            lambda: f"{self.pick('export', 'unset', 'export -n')} {self.name()}",
            lambda: f"{self.pick(*NUMBERS)}=$(({self.sum()}))",
            lambda: f"show {self.word()} {self.word()}",
            lambda: f"L+=({self.word()} q)",
            lambda: f"{self.condition()} {self.pick('&&', '||')} export {self.name()}={self.word()}",
            lambda: self.pick("shift", "set -a", "set -- p 'q r'", "((N++))", ". ./more.sh", "A=prefix true"),
            "cat >/dev/null <<'END'\nexport NCCL_HOSTID='\nEND",
            lambda: f"{self.name()}=$(cat {self.here_document()})",
            lambda: f"read -r -d '' {self.name()} {self.here_document()}",
            lambda: f'read -r {self.pick("-a L", self.name)} <<<" $B x "',
            'IFS=, read -ra L <<<"0,1,$N"',
            "kept=$IFS; IFS=.; L=($A); IFS=$kept",
        ]
        compound = [
            lambda: f"if {self.condition()}; then\n{self.block(depth)}else\n{self.block(depth)}fi",
            lambda: f"for C in k {self.word()}; do\n{self.block(depth)}{self.condition()} && break\nM=$((M+1)); done",
            lambda: f'case "${self.name()}" in\n*a*|"") {self.block(depth)};;\n*) {self.block(depth)}esac',
            lambda: f"(\n{self.block(depth)})",
            lambda: f"f{depth}() {{ local A=in\n{self.condition()} && return\n{self.block(depth)}}}; f{depth} one",
        ]
        return self.pick(*simple, *(compound if depth < 2 else []))

    def script(self):
        prefix = self.pick("", "exec ", f"NCCL_HOSTID={self.word()} ", "env -u NCCL_DEBUG_FILE ")
        return PRELUDE + "\n".join(self.statement() for _ in range(self.rng.randint(3, 9))) + f"\n{prefix}{LAUNCH}\n"


class OddScripts(Scripts):
    """Also the corners of bash, of which the reader implements only some."""

    def __init__(self, seed):
        super().__init__(seed, opaque=True)

    def odd(self, lines):
        text = self.pick(*lines).replace("@V", self.name()).replace("@W", self.name()).replace("@NL", "\n")
        return re.sub("@(ANY|TEST)", lambda mark: self.word() if mark[1] == "ANY" else self.condition(), text)

    def expansion(self):
        return self.odd(ODD_EXPANSIONS) if self.rng.random() < 0.25 else super().expansion()

    def condition(self):
        return self.odd(ODD_CONDITIONS) if self.rng.random() < 0.3 else super().condition()

    def statement(self, depth=0):
        if self.rng.random() < 0.25:
            return f"export {self.pick(*WATCHED)}={self.word()}"
        return self.odd(ODD_STATEMENTS) if self.rng.random() < 0.4 else super().statement(depth)


def each_corner(frame="{}"):
    lines = [
        *ODD_STATEMENTS,
        *(f"if {condition}; then export @W=yes; else export @W=no; fi" for condition in ODD_CONDITIONS),
        *(f'show {expansion} end; export @W="{expansion}"' for expansion in ODD_EXPANSIONS),
    ]
    for line in lines:
        line = frame.format(line).replace("@V", "NCCL_HOSTID").replace("@W", "NCCL_DEBUG_FILE").replace("@NL", "\n")
        line = line.replace("@ANY", "word").replace("@TEST", '[ "$j" = 2 ]')
        yield f"{PRELUDE}export NCCL_HOSTID=a.a\n{line}\n{LAUNCH}\n"
