#!/usr/bin/env bash
# Unpacks Debian's promtool and node_exporter for metrics.c. Installed, they would start as services.
set -euo pipefail

dir=${TRAJRUN_INTEROP_DIR:?}/prometheus
[[ ! -e $dir/ready ]] || exit 0
rm -rf "$dir"
mkdir -p "$dir"
cd "$dir"
apt-get -qq download prometheus prometheus-node-exporter
# From Debian 13 on, promtool is a package of its own.
if apt-cache show promtool 2>/dev/null | grep -q '^Filename:'; then
    apt-get -qq download promtool
fi
for package in *.deb; do
    dpkg-deb -x "$package" .
    rm "$package"
done
touch ready
