# Example Prometheus rules. For the Prometheus Operator, this is the spec of a PrometheusRule.
groups:
  - name: valuesguard
    rules:
      - alert: ValuesguardUnreachable
        # The API server's own count, so it fires when no replica is left to scrape.
        expr: >-
          sum(increase(apiserver_admission_webhook_rejection_count{name="releases.valuesguard.dev",
          error_type="calling_webhook_error"}[5m])) > 0
        for: 10m
        labels: {severity: critical}
        annotations:
          summary: Changes to releases are refused because the API server cannot reach valuesguard.
      - alert: ValuesguardFailingOpen
        expr: sum by (name) (increase(apiserver_admission_webhook_fail_open_count{name=~".+[.]valuesguard[.]dev"}[5m])) > 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Writes pass {{ $labels.name }} without an answer.
      - alert: ValuesguardWebhookDown
        # Only the webhook serves this metric. A frozen process answers no scrape, so this needs no write to fail.
        expr: absent(valuesguard_certificate_expiry_timestamp_seconds)
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: No replica of the webhook answers Prometheus. Changes to releases are probably refused.
      - alert: ValuesguardWebhookReplicaDown
        expr: up == 0 and on (job, instance) last_over_time(valuesguard_certificate_expiry_timestamp_seconds[1d])
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: The webhook at {{ $labels.instance }} is dead or frozen.
      - alert: ValuesguardSlowReviews
        expr: histogram_quantile(0.99, sum by (le, phase) (rate(valuesguard_review_duration_seconds_bucket[5m]))) > 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: One review in a hundred takes over a second. The guard gives up after two.
      - alert: ValuesguardCertificateExpiring
        expr: min(valuesguard_certificate_expiry_timestamp_seconds > 0) - time() < 7 * 86400
        for: 1h
        labels: {severity: critical}
        annotations:
          summary: The serving certificate has not been renewed, and expires within a week.
      - alert: ValuesguardBrokenPolicy
        expr: max(valuesguard_broken_policies) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: A stored policy does not compile. Its Ready condition says why.
      - alert: ValuesguardRolloutHalted
        expr: max(valuesguard_halted_rollouts) > 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: A change to a policy or mirror made releases fail. Its RolledOut condition names them.
      - alert: ValuesguardNoLeader
        expr: absent(valuesguard_leader == 1)
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: No controller leads, so policy changes do not reach existing releases.
      - alert: ValuesguardQueueStuck
        expr: max(min_over_time(valuesguard_queue_depth[1h])) > 0
        labels: {severity: warning}
        annotations:
          summary: The controller's queue has not been empty for an hour.
      - alert: ValuesguardViolatingReleases
        expr: max(valuesguard_violating_releases) > 0
        for: 1d
        labels: {severity: info}
        annotations:
          summary: Stored releases have broken a policy for a day. `valuesguard releases` lists them.
