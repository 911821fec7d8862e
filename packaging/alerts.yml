# SPDX-License-Identifier: GPL-2.0
# Prometheus rules for the metrics of perf-snapshot-metrics.timer, which cover 15 minutes.
groups:
  - name: perf-snapshot
    rules:
      - alert: LongStall
        expr: perf_snapshot_stall_worst_seconds > 1
        labels:
          severity: warning
        annotations:
          summary: >-
            {{ $labels.instance }} stalled for {{ $value | humanizeDuration }}:
            {{ $labels.cause }} {{ $labels.culprit }} {{ $labels.function }}
          description: "On that host, run: perf snapshot summary --since '1 hour ago'"
      - alert: FlightRecorderSilent
        expr: time() - perf_snapshot_recorded_timestamp_seconds > 600
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} has recorded nothing for {{ $value | humanizeDuration }}"
          description: "On that host, run: systemctl status perf-snapshot"
