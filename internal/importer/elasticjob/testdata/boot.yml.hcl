# testdata/boot.yml: warning: a job that names no strategy gets balanced, which moves fewer shards; ElasticJob's default is strategy = "average"
# testdata/boot.yml: warning: with misfire on, Shoal also makes up one fire after downtime, which ElasticJob does not
# testdata/boot.yml:11: warning: not carried over: tracing; Shoal keeps every run's record itself, for shoal jobs history
# testdata/boot.yml:54: warning: the part for the profile dev is left out; -var spring.profiles.active=NAME picks a profile

# testdata/boot.yml:16: warning: Java code does not carry over: register a Go handler named "com.example.SettleJob", or replace the handler block with exec or http
# testdata/boot.yml:16: warning: the job streams, so its replacement must fetch until nothing is left, as dataflow { stream = true } does
# testdata/boot.yml:25: warning: not carried over: jobListenerTypes.0; use setup and teardown around each shard, or before and after around each fire
# testdata/boot.yml:30: warning: dingtalk.webhook is a secret, and is not copied; give it to the agents as the variable DINGTALK_WEBHOOK_SETTLEORDERS
# testdata/boot.yml:32: warning: dingtalk.secret is a secret, and is not copied; give it to the agents as the variable DINGTALK_SECRET_SETTLEORDERS
job "settleOrders" {
  description  = "结算订单"
  quartz       = "0 0 2 ? * 1"
  timezone     = "+08:00"
  shards       = 3
  shard_params = ["Beijing", "", "上海"]
  param        = "007"
  strategy     = "round-robin"

  handler {
    name = "com.example.SettleJob"
  }

  notify "dingtalk" {
    secret_url     = { env = "DINGTALK_WEBHOOK_SETTLEORDERS" }
    signing_secret = { env = "DINGTALK_SECRET_SETTLEORDERS" }
    keyword        = "jobs"
    on             = ["failure"]
  }
}

# testdata/boot.yml:36: warning: cron takes the default of ${export.cron}; if the application gets another value, give it with -var
# testdata/boot.yml:40: warning: as in ElasticJob, argument 1 reaches the script with quotes around it
# testdata/boot.yml:41: warning: the addresses of email.cc become plain recipients
# testdata/boot.yml:41: warning: not carried over: props.email.password; the mail server and the sender are in the agent's config
job "export" {
  quartz       = "0 0/15 * * * ?"
  timezone     = "Europe/Berlin"
  start_paused = true
  param        = "for production"
  misfire      = "skip"
  on_crash     = "skip"

  exec {
    command            = ["/opt/jobs/export.sh", "\"two words\"", "$HOME"]
    elasticjob_context = true
  }

  notify "email" {
    to = ["a@example.com", "b@example.com", "c@example.com"]
    on = ["failure"]
  }
}

# testdata/boot.yml:47: warning: ElasticJob only logs a status of 400 or more, but in Shoal any status outside 2xx is a failure
# testdata/boot.yml:47: warning: the timeouts to connect and to read become one of 8s for the whole request
job "cache.refresh" {
  shards   = 2
  misfire  = "skip"
  on_crash = "skip"
  timeout  = "8s"

  http {
    url                = "http://localhost:8080/refresh"
    body               = "source=ejob"
    elasticjob_context = true
    headers            = { Content-Type = "application/x-www-form-urlencoded" }
  }
}
