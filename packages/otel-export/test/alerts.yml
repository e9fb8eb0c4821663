# Cases for `promtool test rules`, which tests/hosts/otel-export.test.ts runs.
rule_files: [../monitoring/alerts.yml]
evaluation_interval: 1m
tests:
  - name: spend is added up over hosts
    interval: 1m
    input_series:
      - { series: 'hermes_model_last_hour_cost_usd{instance="a"}', values: 3x400 }
      - { series: 'hermes_model_last_hour_cost_usd{instance="b"}', values: 0x99 3x300 }
    promql_expr_test:
      - { expr: ALERTS, eval_time: 99m, exp_samples: [] }
    alert_rule_test:
      - alertname: HermesHourlySpendHigh
        eval_time: 103m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: Model calls cost $6.00 in the last hour. /spend 1h users says whose they were.
      - { alertname: HermesDailySpendHigh, eval_time: 299m, exp_alerts: [] }
      - alertname: HermesDailySpendHigh
        eval_time: 301m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: Model calls cost $30.00 in the 24 hours up to the last full hour.

  - name: only a high share of enough errors counts
    interval: 1m
    input_series:
      - { series: 'hermes_model_errors_total{gen_ai_request_model="shaky"}', values: 0+1x30 }
      - { series: 'hermes_model_main_calls_total{gen_ai_request_model="shaky"}', values: 0+3x30 }
      - { series: 'hermes_model_errors_total{gen_ai_request_model="dead"}', values: 0+1x30 }
      - { series: 'hermes_model_errors_total{gen_ai_request_model="busy"}', values: 0+1x30 }
      - { series: 'hermes_model_main_calls_total{gen_ai_request_model="busy"}', values: 0+50x30 }
      - { series: 'hermes_model_errors_total{gen_ai_request_model="rare"}', values: 0x19 2x10 }
    alert_rule_test:
      - alertname: HermesErrorRateHigh
        eval_time: 30m
        exp_alerts:
          - exp_labels: { severity: warning, gen_ai_request_model: shaky }
            exp_annotations:
              summary: 25% of the attempts at shaky failed in the last 15 minutes.
          - exp_labels: { severity: warning, gen_ai_request_model: dead }
            exp_annotations:
              summary: 100% of the attempts at dead failed in the last 15 minutes.

  - name: figures that stay late are reported
    interval: 1m
    input_series:
      - { series: 'hermes_export_current{instance="a"}', values: 0x20 }
      - { series: 'hermes_export_current{instance="b"}', values: 1x17 0x2 }
    alert_rule_test:
      - alertname: HermesFiguresUnreliable
        eval_time: 20m
        exp_alerts:
          - exp_labels: { severity: info, instance: a }
            exp_annotations:
              summary: The figures of a are late or incomplete. Run hermes-plugins doctor there.
