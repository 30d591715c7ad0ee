"""Judges the verdict on whole batch jobs against real Slurm and real launchers."""

from pathlib import Path

HOME = Path(__file__).resolve().parent.parent
GPUS = 4  # of a node, as slurm-cluster.sh and node.toml have them
CPUS = 8
