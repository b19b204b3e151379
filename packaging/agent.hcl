# The service reads every .hcl file in this directory.
# /usr/share/shoal/config.hcl.example shows all the settings.

data_dir = "/var/lib/shoal"
key_file = "/etc/shoal/key"

# As it stands, the agent is a cluster of one. For three hosts, copy one host's
# key file to the others, and give them all:
#
# bind             = "0.0.0.0"
# http_addr        = "0.0.0.0:7648"
# bootstrap_expect = 3
# retry_join       = ["10.0.0.1", "10.0.0.2", "10.0.0.3"]
