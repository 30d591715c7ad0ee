# Prometheus's alert rules, for the metrics of ncclpreflight.timer and of `ncclpreflight fleet --format prometheus`.
groups:
  - name: ncclpreflight
    rules:
      - alert: NcclNodeFails
        expr: ncclpreflight_findings{severity="fail", owner="node"} > 0
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.host }} cannot run jobs: {{ $labels.id }}"
          description: "Run `ncclpreflight --context prolog` there, or `ncclpreflight explain {{ $labels.id }}`."

      - alert: NcclNodeDegraded
        expr: ncclpreflight_findings{severity="warn", owner="node"} > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.host }} is slow or at risk: {{ $labels.id }}"

      - alert: NcclErrorsGrow
        # The rates are those by which `diff` and `fleet` go.
        expr: |
          increase(ncclpreflight_device_errors{counter=~"link_downs|remapped_rows"}[1h]) > 0
            unless on (instance) (time() - node_boot_time_seconds < 4200)
          or increase(ncclpreflight_device_errors{counter="symbol_errors"}[1h]) > 120
          or increase(ncclpreflight_device_errors{counter="pcie_replays"}[1h]) > 480
        labels: {severity: warning}
        annotations:
          summary: >-
            {{ $labels.host }} counts more and more {{ $labels.counter }} on
            {{ if $labels.gpu }}GPU {{ $labels.gpu }}{{ else }}{{ $labels.port }}{{ end }}

      - alert: NcclCheckCannotJudge
        expr: ncclpreflight_judged == 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "The check on {{ or $labels.host $labels.instance }} cannot judge"
          description: "See `journalctl -u ncclpreflight` and `ncclpreflight site` there."

      - alert: NcclCheckStopped
        expr: time() - ncclpreflight_last_run_timestamp_seconds{host!=""} > 1800
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.host }} has not been checked for half an hour"

      - alert: NcclSnapshotMissing
        expr: ncclpreflight_fleet_absent > 0 or time() - ncclpreflight_snapshot_timestamp_seconds > 2 * 86400
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.host }} has sent no snapshot, or none for two days"

      - alert: NcclNodeDiffers
        expr: ncclpreflight_fleet_difference{waived="false"} > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.host }} has {{ $labels.trait }} {{ $labels.value }}, and its peers {{ $labels.usual }}"
