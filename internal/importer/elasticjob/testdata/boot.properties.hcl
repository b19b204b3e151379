# testdata/boot.properties: warning: a job that names no strategy gets balanced, which moves fewer shards; ElasticJob's default is strategy = "average"

# testdata/boot.properties:2: warning: Java code does not carry over: register a Go handler named "com.example.Jobs_SendMail", or replace the handler block with exec or http
# testdata/boot.properties:10: warning: wechat.webhook is a secret, and is not copied; give it to the agents as the variable WECHAT_WEBHOOK_SEND_MAIL
# testdata/boot.properties:13: warning: not carried over: job-listener-types.0; use setup and teardown around each shard, or before and after around each fire
job "send-mail" {
  description  = "邮件 für alle"
  quartz       = "0 15 10 ? * MON-FRI"
  timezone     = "-05:00"
  shards       = 2
  shard_params = ["a", "b"]
  misfire      = "skip"
  on_crash     = "skip"

  handler {
    name = "com.example.Jobs_SendMail"
  }

  notify "wecom" {
    secret_url = { env = "WECHAT_WEBHOOK_SEND_MAIL" }
    on         = ["failure"]
  }
}
