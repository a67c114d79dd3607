global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - alerts.yml

# The rules and the Grafana dashboard take one job to be one store.
scrape_configs:
  - job_name: sameplace
    authorization:
      credentials_file: /secrets/http/secret
    # Compose's DNS gives one address for each replica.
    dns_sd_configs:
      - names: [worker, dashboard]
        type: A
        port: 8080
        refresh_interval: 15s
