#!/usr/bin/env bash
# Makes images out of this machine's programs, so that the tests pull none, and builds the Dockerfile on them.
set -euo pipefail
cd "$(dirname "$0")/../../.."

root=
start_image() {
  root=$(mktemp -d -p /var/tmp)
  chmod 755 "$root"
  mkdir -p "$root"/{bin,etc,usr/local/bin}
  mkdir -m 1777 "$root/tmp"
  add_program busybox
  for name in $(busybox --list); do ln -s /usr/local/bin/busybox "$root/bin/$name"; done
  printf 'root:x:0:0::/:/bin/sh\nnobody:x:65534:65534::/:/bin/false\n' >"$root/etc/passwd"
  printf 'root:x:0:\nnogroup:x:65534:\n' >"$root/etc/group"
}
add_program() {
  local program
  program=$(command -v "$1")
  cp -L "$program" "$root/usr/local/bin/"
  { ldd "$program" 2>/dev/null || true; } | awk '{ for (i = 1; i <= NF; i++) if ($i ~ /^\//) print $i }' | xargs -r cp -L --parents -t "$root"
}
# finish_image NAME [INSTRUCTION...]
finish_image() {
  local name=$1
  shift
  tar -C "$root" -c . | podman import --quiet --change 'ENV PATH=/usr/local/go/bin:/usr/local/bin:/bin' "${@/#/--change=}" - "$name"
}

start_image
finish_image localhost/shell 'CMD ["sleep", "inf"]'

add_program kubectl
finish_image localhost/kubectl

# These stand in for the two nginx images that the examples name.
start_image
add_program nginx
mkdir -p "$root"/{etc/nginx/conf.d,var/log/nginx}
cat >"$root/etc/nginx/nginx.conf" <<'END'
pid /tmp/nginx.pid; error_log stderr;
events {}
http {
  access_log off;
  client_body_temp_path /tmp/a; proxy_temp_path /tmp/b; fastcgi_temp_path /tmp/c; uwsgi_temp_path /tmp/d; scgi_temp_path /tmp/e;
  include /etc/nginx/conf.d/*.conf;
}
END
echo 'server { listen 8080; return 200 "paid"; }' >"$root/etc/nginx/conf.d/default.conf"
nginx=('CMD ["nginx", "-g", "daemon off;"]' 'STOPSIGNAL SIGQUIT')
finish_image docker.io/library/nginx:1.28-alpine "${nginx[@]}"
finish_image docker.io/nginxinc/nginx-unprivileged:1.28-alpine "${nginx[@]}" 'USER 101'

# The machine's Go and its caches are lent to the build stage.
volumes=(--volume "$(go env GOROOT):/usr/local/go:ro")
volumes+=(--volume "$(go env GOMODCACHE):$(go env GOMODCACHE):ro" --volume "$(go env GOCACHE):$(go env GOCACHE)")
start_image
finish_image localhost/go "ENV GOMODCACHE=$(go env GOMODCACHE)" "ENV GOCACHE=$(go env GOCACHE)" "ENV GOFLAGS=$(go env GOFLAGS)" 'ENV GOPROXY=off'
podman build --pull=never --network=none --ulimit nofile=1024:1024 --ulimit nproc=1024:1024 "${volumes[@]}" \
  --build-arg BUILD_IMAGE=localhost/go --build-arg BASE_IMAGE=localhost/kubectl \
  --file examples/docker/Dockerfile --tag docker.io/library/chaos:latest .
