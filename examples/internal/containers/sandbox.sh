#!/usr/bin/env bash
# Runs its arguments in namespaces and cgroups of their own, with the machine's container state hidden.
set -euo pipefail

if [ $$ != 1 ]; then
  # The new groups lie below those that we are in, so containers stay within the caller's limits.
  groups=()
  while IFS=: read -r _ controllers path; do
    if [ -z "$controllers" ]; then tree=(-t cgroup2); else tree=(-t cgroup -O "$controllers"); fi
    groups+=("$(findmnt -nf -o TARGET "${tree[@]}")${path%/}/chaos-test-$$")
  done </proc/self/cgroup
  # Cgroups are the one thing that outlives the namespaces.
  trap 'find "${groups[@]}" -depth -type d -delete' EXIT
  (
    for group in "${groups[@]}"; do
      mkdir "$group"
      for file in cpuset.cpus cpuset.mems; do
        if [ -e "$group/cgroup.clone_children" ] && [ -e "$group/$file" ]; then cat "$group/../$file" >"$group/$file"; fi
      done
      # By default a group gets the CPU time of one process, and a cluster is ten or more.
      if [ -e "$group/cpu.shares" ]; then echo 10240 >"$group/cpu.shares"; fi
      if [ -e "$group/cpu.weight" ]; then echo 1000 >"$group/cpu.weight"; fi
      echo $BASHPID >"$group/cgroup.procs"
    done
    exec unshare --net --mount --uts --ipc --cgroup --pid --fork --kill-child --mount-proc bash "$0" "$@"
  )
  exit
fi

hostname node
ip link set lo up
# The node's address, from a range reserved for documentation. The interface leads nowhere, but engines want a default route.
ip link add node type bridge
ip address add 192.0.2.1/24 dev node
ip link set node up
ip route add default dev node

resolver=$(realpath -m /etc/resolv.conf)
for folder in /run /var/lib /var/log /var/tmp /dev/shm; do mount -t tmpfs tmpfs $folder; done
mkdir -p /var/lib/nginx "$(dirname "$resolver")"
echo "nameserver 127.0.0.1" >/run/resolv.conf
[ -e "$resolver" ] || touch "$resolver"
mount --bind /run/resolv.conf "$resolver"

# Kernel settings are the whole machine's, except for those of the network.
mount --bind /proc/sys/net /proc/sys/net
mount --rbind /proc/sys /proc/sys
mount -o remount,bind,ro /proc/sys
# A kubelet insists on its own values for these, so it gets copies to write to.
for setting in /proc/sys/{vm/{overcommit_memory,panic_on_oom},kernel/{panic,panic_on_oops,keys/root_max{keys,bytes}}}; do
  cat "$setting" >"/run/${setting##*/}"
  mount --bind "/run/${setting##*/}" "$setting"
done

# Mounted anew, a cgroup tree starts at the test's own group, so no other process can be found in it.
trees=$(grep -E '^[^ ]+ /sys/fs/cgroup' /proc/mounts)
umount --recursive /sys
mount -t sysfs -o ro sysfs /sys
while read -r source folder type options _; do
  mkdir -p "$folder"
  mount -t "$type" -o "$options" "$source" "$folder"
done <<<"$trees"

# No exec: process 1 has to collect orphans.
"$@"
exit
