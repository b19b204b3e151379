#!/bin/sh
# The service is left stopped: it has to be told of its cluster first.
set -eu

if ! getent passwd shoal >/dev/null; then
	useradd --system --user-group --home-dir /var/lib/shoal --shell /usr/sbin/nologin shoal
fi
install -d -o shoal -g shoal -m 0700 /var/lib/shoal

if [ ! -s /etc/shoal/key ]; then
	install -o root -g shoal -m 0640 /dev/null /etc/shoal/key
	/usr/bin/shoal keygen >/etc/shoal/key
	echo "Shoal is installed. Edit /etc/shoal/agent.hcl, and then run as root:"
	echo "    systemctl enable --now shoal"
	echo "    shoal status -key-file /etc/shoal/key"
fi

if [ -d /run/systemd/system ]; then
	systemctl daemon-reload
fi
