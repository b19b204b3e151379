job "ledger" {
  description  = "Each run adds one x to its shard's checkpoint."
  at           = "2199-01-01T00:00:00Z"
  shards       = 2
  shard_params = ["北京", "Zürich"]

  exec {
    shell = "echo \"hello $SHOAL_SHARD_PARAM\"; echo \"x$SHOAL_CHECKPOINT\" >&3 && read -r _ <&3"
  }
}

job "report" {
  depends_on = ["ledger"]

  exec {
    shell = "echo no paper; exit 3"
  }
}

job "tick" {
  every        = "1s"
  start_paused = true

  exec {
    command = ["true"]
  }
}
