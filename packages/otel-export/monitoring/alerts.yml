# Prometheus rules. Change the thresholds to suit you.
groups:
  - name: hermes
    rules:
      # The spend rules read the last hour's gauge, which an import of history leaves alone.
      - alert: HermesHourlySpendHigh
        expr: sum(hermes_model_last_hour_cost_usd) > 5
        for: 2m
        labels:
          severity: warning
        annotations:
          summary: 'Model calls cost ${{ printf "%.2f" $value }} in the last hour. /spend 1h users says whose they were.'

      - alert: HermesDailySpendHigh
        expr: sum_over_time(sum(hermes_model_last_hour_cost_usd)[1d:1h]) > 25
        labels:
          severity: warning
        annotations:
          summary: 'Model calls cost ${{ printf "%.2f" $value }} in the 24 hours up to the last full hour.'

      - record: model:hermes_model_errors:increase15m
        expr: sum by (gen_ai_request_model) (increase(hermes_model_errors_total[15m]))

      # A model that has only ever failed has no series of calls.
      - record: model:hermes_model_attempts:increase15m
        expr: |
          model:hermes_model_errors:increase15m
            + sum by (gen_ai_request_model) (increase(hermes_model_main_calls_total[15m]))
          or model:hermes_model_errors:increase15m

      - alert: HermesErrorRateHigh
        expr: |
          model:hermes_model_errors:increase15m / model:hermes_model_attempts:increase15m > 0.1
          and model:hermes_model_errors:increase15m >= 5
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "{{ $value | humanizePercentage }} of the attempts at {{ $labels.gen_ai_request_model }} failed in the last 15 minutes."

      - alert: HermesFiguresUnreliable
        expr: hermes_export_current == 0 or hermes_export_incomplete == 1
        for: 15m
        labels:
          severity: info
        annotations:
          summary: "The figures of {{ $labels.instance }} are late or incomplete. Run hermes-plugins doctor there."
