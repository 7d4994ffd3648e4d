# Prometheus rules. They assume that each node is a target of a job named ptyline.
groups:
  - name: ptyline
    rules:
      - alert: PtylineNodeDown
        expr: up{job="ptyline"} == 0
        for: 2m
        annotations: { summary: '{{ $labels.instance }} does not answer' }
      - alert: PtylineDatabaseAway
        expr: ptyline_database_up == 0
        for: 1m
        annotations: { summary: '{{ $labels.instance }} cannot use its database, so nobody new gets in' }
      - alert: PtylineRedisAway
        expr: ptyline_redis_up == 0
        for: 1m
        annotations: { summary: '{{ $labels.instance }} cannot reach Redis, and serves only its own hosts' }
      - alert: PtylineCallsFail
        expr: increase(ptyline_call_errors_total{code=~"internal|disk_full"}[10m]) > 0
        annotations: { summary: 'Calls fail with {{ $labels.code }} on {{ $labels.instance }}' }
      - alert: PtylineLogsErrors
        expr: increase(ptyline_log_lines_total{level="error"}[15m]) > 0
        for: 20m
        annotations: { summary: '{{ $labels.instance }} keeps logging errors' }
      - alert: PtylineTypingLags
        expr: nodejs_eventloop_lag_p99_seconds{job="ptyline"} > 0.1
        for: 5m
        annotations: { summary: '{{ $labels.instance }} is short of CPU, and keystrokes wait' }
      - alert: PtylineHostsRedial
        expr: sum(increase(ptyline_sockets_opened_total{kind="host"}[15m])) > 5 * max(ptyline_hosts_enrolled)
        for: 15m
        annotations: { summary: 'Hosts keep reconnecting. Check the time-outs of what is in front of the relay.' }
      - alert: PtylineDescriptorsRunOut
        expr: process_open_fds{job="ptyline"} / process_max_fds > 0.8
        for: 5m
        annotations: { summary: '{{ $labels.instance }} is near its limit of open files' }
      - alert: PtylineQuotaNearlyFull
        expr: max(ptyline_recording_quota_ratio) > 0.9
        annotations: { summary: 'A workspace will stop recording when its quota is full' }
      - alert: PtylineNotificationsWait
        expr: max(ptyline_notification_wait_seconds) > 900
        annotations: { summary: 'A webhook or push service has refused a notification for 15 minutes' }
