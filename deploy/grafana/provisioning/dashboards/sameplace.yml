apiVersion: 1
providers:
  - name: sameplace
    type: file
    options:
      path: /etc/grafana/dashboards
