- id: ncclpreflight-lint
  name: ncclpreflight lint
  description: Judges GPU jobs before they are queued. It runs the ncclpreflight that is on PATH.
  language: system
  entry: ncclpreflight lint --quiet
  files: \.(sh|bash|sbatch|slurm|ya?ml)$
  # Helm's templates must be rendered first, and hidden folders configure other tools.
  exclude: (^|/)(templates/|\.)
  # An object may name one in another file, so one run must see them all.
  require_serial: true
