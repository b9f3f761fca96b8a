#!/usr/bin/env bash
# `./run test`.
set -euo pipefail

root=$(dirname "$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")")
# shellcheck source=scripts/setup.sh
source "$root/scripts/setup.sh"
cd "$root"

usage() {
  cat <<'END'
Usage: ./run test [--full] [STAGE...] [-- PYTEST_ARGUMENTS]

With no stage, all but fuzz run, and with --full that too. Each sets up and builds what it needs.

  lint    clang-format, ruff, mypy, shellcheck and buf
  unit    The GoogleTest programs
  pytest  The end-to-end tests. --full adds the slow ones, such as the image and a soak
  tidy    clang-tidy on all C++
  asan    The GoogleTest programs under AddressSanitizer and UBSan
  tsan    The queue, the workers and the translator under ThreadSanitizer
  fuzz    libFuzzer on each reader of weights and scanner of text, for $FUZZ_SECONDS (600) each
END
}

data=$root/build/test-data
export TERCUMAN_TEST_CACHE=${TERCUMAN_TEST_CACHE:-$data/cache}
export TERCUMAN_TEST_MODEL=${TERCUMAN_TEST_MODEL:-$data/t5-small}
export TERCUMAN_TEST_FIXTURES=${TERCUMAN_TEST_FIXTURES:-$data/fixtures}
# The build environment comes last: its programs are not to shadow the system's.
export PATH=$environments/test/bin:$environments/full/bin:$PATH:$environments/build/bin

sources() {
  find . \( -name '.?*' -o -path ./build -o -path ./dist \) -prune -o -type f \( "$@" \) -print0
}

fetch_model() {
  if [[ -d $TERCUMAN_TEST_MODEL ]]; then return; fi
  local log
  log=$("$bin/tercuman-server" --prepare-only --model google-t5/t5-small \
    --cache-dir "$TERCUMAN_TEST_CACHE" 2>&1) || die "$log"
  ln -sfn "$(field folder "$log")" "$TERCUMAN_TEST_MODEL"
}

# Only in their default place: a folder that the caller names is the caller's to fill.
generate_fixtures() {
  local folder=$data/fixtures stamp
  stamp=$(cat tests/fixtures/*.py tests/requirements.txt | sha256sum)
  if [[ $TERCUMAN_TEST_FIXTURES != "$folder" || $(cat "$folder.stamp" 2>/dev/null) == "$stamp" ]]; then
    return
  fi
  rm -rf "$folder" "$folder.stamp"
  python tests/fixtures/generate.py "$folder"
  echo "$stamp" >"$folder.stamp"
}

# ------------------------------------------------------------------------------------------------
# The steps. Each runs in a process of its own, which stops at the first command that fails.

step_tools() {
  set_up test
  if $full || wanted fuzz; then set_up full; fi
}

step_programs() { build_programs; }
step_build() { locked build release; }
step_generated() { locked build generated; }

step_data() {
  mkdir -p "$data"
  fetch_model
  generate_fixtures
}

step_lint() {
  sources -name '*.cc' -o -name '*.h' | xargs -0 clang-format --dry-run --Werror
  ruff check
  ruff format --check
  mypy
  sources -name '*.sh' | xargs -0 shellcheck --external-sources run .ci/run
  buf lint proto
}

step_tidy() {
  sources -name '*.cc' | xargs -0 -n 1 -P "$jobs" clang-tidy -p build --quiet
}

step_unit() { ctest --preset release --parallel "$jobs"; }

step_pytest() {
  if $full; then pytest_arguments+=(--full); fi
  python -m pytest "${pytest_arguments[@]}"
}

step_asan_build() { build asan; }
step_tsan_build() { build tsan; }
step_fuzz_build() { build fuzz; }
step_asan() { ctest --preset asan --parallel "$jobs"; }
step_tsan() { ctest --preset tsan --parallel "$jobs"; }

# fuzz NAME PROGRAM FLAG...: the corpus, the log and any failing input stay in build/fuzz/runs/NAME.
fuzz() {
  local folder=build/fuzz/runs/$1 status=0
  mkdir -p "$folder/corpus"
  ASAN_OPTIONS=detect_container_overflow=0 "build/fuzz/bin/$2" "$folder/corpus" "${@:3}" \
    "-max_total_time=${FUZZ_SECONDS:-600}" "-artifact_prefix=$folder/" 2>"$folder/log" || status=$?
  if ((status == 0)); then say "$1: $(tail -n 1 "$folder/log")"; else tail -n 60 "$folder/log" >&2; fi
  return $status
}

step_fuzz() {
  local name status=0
  for name in safetensors pickle; do
    fuzz $name ${name}_fuzzer -malloc_limit_mb=128 "$TERCUMAN_TEST_FIXTURES/weight-samples" || status=1
  done
  for name in plain markup markdown; do
    TERCUMAN_FUZZ=$name fuzz $name text_fuzzer -dict=tests/engine/text/text_fuzzer.dict \
      -max_len=512 || status=1
  done
  return $status
}

# ------------------------------------------------------------------------------------------------

declare -A running=() passed=()
summary=()
logs=$(mktemp -d)

# start STEP runs it in the background, with what the cores have to spare and its output kept.
start() {
  set -m # In a process group of its own, which `finish` can stop.
  (
    renice -n 19 -p "$BASHPID" >/dev/null
    "step_$1"
  ) </dev/null >"$logs/$1" 2>&1 &
  set +m
  running[$1]=$!
}

# step STEP [NEEDED_STEP...] runs it, or waits for it if it was started, and records the result.
step() {
  local name=$1 needed status=0
  for needed in "${@:2}"; do
    if [[ -z ${passed[$needed]:-} ]]; then
      summary+=("skipped  $name")
      return
    fi
  done
  say "== $name"
  if [[ -n ${running[$name]:-} ]]; then
    wait "${running[$name]}" || status=$?
    unset "running[$name]"
    if ((status != 0)); then cat "$logs/$name"; fi
  else
    # Under `||`, a failing command would not stop the step.
    set +e
    (
      set -e
      "step_$name"
    )
    status=$?
    set -e
  fi
  local result=FAILED
  if ((status == 0)); then passed[$name]=yes result=passed; fi
  summary+=("$(printf '%-8s %-11s at %d:%02d' $result "$name" $((SECONDS / 60)) $((SECONDS % 60)))")
}

finish() {
  local group
  for group in "${running[@]}"; do kill -- "-$group" 2>/dev/null || true; done
  rm -rf "$logs"
}
trap finish EXIT

full=false
stages=()
pytest_arguments=()
while (($# > 0)); do
  case $1 in
    --full) full=true ;;
    lint | unit | pytest | tidy | asan | tsan | fuzz) stages+=("$1") ;;
    --)
      pytest_arguments=("${@:2}")
      break
      ;;
    --help | -h) usage && exit ;;
    *) usage >&2 && die "There is no stage $1." ;;
  esac
  shift
done
if ((${#stages[@]} == 0)); then
  stages=(lint unit pytest tidy asan tsan)
  if $full; then stages+=(fuzz); fi
fi

wanted() {
  local stage
  for stage; do
    if [[ " ${stages[*]} " == *" $stage "* ]]; then return; fi
  done
  return 1
}

# The tools download while the compiler works, unless the compiler needs one of them.
if wanted unit pytest tidy asan tsan fuzz; then locked set_up build; fi
if [[ ${CMAKE_CXX_COMPILER_LAUNCHER:-} == ccache ]]; then locked set_up test; fi
start tools
if wanted unit pytest; then
  step build
  base=build
elif wanted asan tsan fuzz && [[ ! -d $TERCUMAN_TEST_MODEL ]]; then
  step programs
  base=programs
else
  base=tools
fi
if wanted tidy && [[ $base == tools ]]; then step generated; fi
step tools
[[ -n ${passed[tools]:-} && -n ${passed[$base]:-} ]] || die "Stopped: see the errors above."

# The tests seldom fill the cores, so the long compiler jobs run behind them.
if wanted tidy; then start tidy; fi
if wanted asan; then start asan_build; fi
if wanted tsan; then start tsan_build; fi
if wanted lint; then step lint; fi
if wanted unit pytest asan tsan fuzz; then step data; fi
if wanted unit; then step unit data; fi
if wanted pytest; then step pytest data; fi
for sanitizer in tsan asan; do
  if wanted $sanitizer; then
    step ${sanitizer}_build
    step $sanitizer ${sanitizer}_build data
  fi
done
if wanted tidy; then step tidy; fi
if wanted fuzz; then
  step fuzz_build
  step fuzz fuzz_build data
fi

printf '%s\n' "" "${summary[@]}"
((${#passed[@]} == ${#summary[@]}))
