#!/usr/bin/env bash
# Builds the Dockerfile and checks the image with buildah, where there is no Docker engine and no
# registry. It needs root, buildah, curl, debootstrap, iproute2 and micromamba.
#
#   deploy/image.sh FOLDER [bases] [build] [check]
#
# With no step named it takes all three. The images are kept under FOLDER.
set -euo pipefail

script=$(readlink -f "${BASH_SOURCE[0]}")
root=$(dirname "$(dirname "$script")")
work=$(realpath -m "${1:?Usage: deploy/image.sh FOLDER [bases] [build] [check]}")
shift
mkdir -p "$work"

buildah() { command buildah --root "$work/storage" --runroot "$work/run" "$@"; }

fail() {
  echo "FAILED: $*" >&2
  exit 1
}

# import_base NAME [FILE PLACE]...
import_base() {
  local name=$1 container
  container=$(buildah from scratch)
  buildah copy --quiet "$container" "$work/debian" /
  for ((i = 2; i < $#; i += 2)); do buildah copy --quiet "$container" "${@:i:2}"; done
  buildah config --env PATH=/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin "$container"
  buildah commit --quiet --rm "$container" "$name"
}

# Stand-ins for debian:12-slim and mambaorg/micromamba.
step_bases() {
  if [[ ! -d $work/debian ]]; then
    debootstrap --variant=minbase bookworm "$work/debian.part" >"$work/debootstrap.log"
    mv "$work/debian.part" "$work/debian"
  fi
  rm -rf "${work:?}"/debian/{usr/share/{doc,info,locale,man},var/cache/apt,var/lib/apt/lists}/*
  import_base localhost/runtime-base
  local certificates=/etc/ssl/certs/ca-certificates.crt
  import_base localhost/build-base "$(type -P micromamba)" /usr/local/bin/ $certificates $certificates
}

step_build() {
  buildah bud --pull-never --isolation chroot --format docker --tag localhost/tercuman \
    --build-arg BUILD_BASE=localhost/build-base --build-arg RUNTIME_BASE=localhost/runtime-base \
    --build-arg MODELS=google-t5/t5-small --build-arg HF_ENDPOINT \
    --build-arg HF_HUB_DOWNLOAD_TIMEOUT --build-arg CMAKE_BUILD_PARALLEL_LEVEL "$root"
}

# In a network of its own, with no way out, in which the image's ports are free.
step_check() { unshare --net "$script" "$work" isolated_check; }

step_isolated_check() {
  ip link set lo up
  container=$(buildah from --pull-never localhost/tercuman)
  server=
  trap 'kill $server 2>/dev/null || true; wait; buildah rm "$container" >/dev/null' EXIT
  local files folder read_only=()
  files=$(buildah mount "$container")
  # buildah has no --read-only, so each folder that a user could write to is mounted so.
  for folder in home opt tmp usr var; do read_only+=(--volume "$files/$folder:/$folder:ro"); done
  inside() { buildah run --isolation chroot "${read_only[@]}" "$container" -- "$@"; }
  setting() { buildah inspect --type image --format "{{$1}}" localhost/tercuman; }
  healthy() { inside bash -c "$(setting 'index .Docker.Config.Healthcheck.Test 3')" 2>/dev/null; }

  local entrypoint
  entrypoint=$(setting 'index .Docker.Config.Entrypoint 0')
  [[ $(inside id -u) != 0 ]] || fail "It runs as root."
  ! inside touch /var/cache/tercuman/file 2>/dev/null || fail "The root is writable."
  [[ -z $(find "$files" -regex '.*/s?bin/\(.*\(gcc\|g\+\+\|clang\|python\).*\|cc\)') ]] ||
    fail "It has a compiler or Python."
  ! healthy || fail "It is healthy with no server."
  [[ $(inside timeout 60 "$entrypoint" 2>&1) == *--allow-anonymous* ]] ||
    fail "It serves anyone unasked."

  # shellcheck disable=SC2016 # The inner shell expands them.
  inside sh -c 'echo $$; exec "$@"' sh "$entrypoint" --allow-anonymous --http-listen 0.0.0.0:5000 \
    >"$work/pid" 2>"$work/log" &
  local job=$! give_up=$((SECONDS + 600))
  until healthy; do
    server=$(<"$work/pid")
    if ! kill -0 $job 2>/dev/null || ((SECONDS > give_up)); then fail "$(<"$work/log")"; fi
    sleep 1
  done
  server=$(<"$work/pid")

  local german reply
  german=$(inside tercuman translate --from en --to de "The house is small.")
  [[ $german == *Haus* ]] || fail "The translation is: $german"
  reply=$(curl --silent --show-error --noproxy '*' 127.0.0.1:5000/translate -d source=auto \
    -d target=de --data-urlencode "q=The house is small, and it stands at the end of the street.")
  [[ $reply == *Haus* && $reply == *'"language":"en"'* ]] || fail "HTTP's answer is: $reply"
  kill -TERM "$server"
  wait $job || fail "It did not stop cleanly."
  server=

  megabytes() { du --summarize --apparent-size --block-size MB "$@" | cut -f1; }
  echo "$german"
  echo "Without a model: $(megabytes --exclude "$files/var/cache/tercuman" "$files")," \
    "of which Tercuman: $(megabytes "$files/usr/local")." \
    "The model: $(megabytes "$files/var/cache/tercuman")."
  grep -q '"from":"prepared"' "$work/log" || fail "The model was not prepared in the image."
}

if (($# == 0)); then set -- bases build check; fi
for step; do "step_$step"; done
