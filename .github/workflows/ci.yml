name: CI
on:
  push:
    branches: [main]
    tags: ["v*"]
  pull_request:
  schedule:
    - cron: "17 3 * * 1"
  workflow_dispatch:
permissions:
  contents: read

jobs:
  test:
    runs-on: ubuntu-24.04
    timeout-minutes: 120
    env:
      FULL: ${{ (github.event_name == 'schedule' || github.event_name == 'workflow_dispatch') && '--full' || '' }}
    steps:
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      # The tests make namespaces and mounts, so the container is privileged.
      - run: >
          docker run --rm --privileged --env CI --volume "$PWD:/src" --workdir /src
          --volume "$(command -v micromamba):/usr/local/bin/micromamba:ro" debian:12
          sh -c "apt-get update && apt-get install -y ca-certificates git && chown -R root /src && scripts/test $FULL"

  package:
    runs-on: ubuntu-24.04
    timeout-minutes: 45
    container: debian:12 # its static libraries suit glibc 2.28
    steps:
      - run: apt-get update && apt-get install -y --no-install-recommends bzip2 ca-certificates git
      - uses: actions/checkout@v4
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
          micromamba-binary-path: /usr/local/bin/micromamba
      - run: scripts/package
      - uses: actions/upload-artifact@v4
        with:
          name: packages
          path: build/dist
