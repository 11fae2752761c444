#!/bin/sh
# boot.sh NAME ETC SHARED...: the first process of a node's namespaces. The node gets its own /tmp, in which it
# sees only the SHARED folders, and the files of ETC in /etc. It lasts until its standard input closes.
set -e
hostname "$1"
etc=$2
shift 2
mount -t overlay overlay -o "lowerdir=$etc:/etc" /etc
mount -t sysfs sysfs /sys
mount -t tmpfs tmpfs /dev/shm
mount -t tmpfs tmpfs /run
mkdir /run/tmp
mount -t tmpfs tmpfs /run/tmp
for folder in "$@"; do
  case $folder in /tmp/*) mkdir -p "/run$folder" && mount --bind "$folder" "/run$folder" ;; esac
done
mount --rbind /run/tmp /tmp
ip link set lo up
echo up
cat
