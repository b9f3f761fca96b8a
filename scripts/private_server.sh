# shellcheck shell=bash
# The server that ./run starts for one call of the client. Source scripts/setup.sh first.

default_model=google-t5/t5-small

# The code by which the default model knows a language, or else the tag as --pair takes it.
language() {
  local tag=${1,,}
  case ${tag%%[-_]*} in
    en | eng) echo en ;;
    de | deu | ger) echo de ;;
    fr | fra | fre) echo fr ;;
    ro | ron | rum) echo ro ;;
    auto) ;;
    *) echo "${tag//-/_}" ;;
  esac
}

# models_for FROM TO: prints the server's flags for that pair. English is the likeliest source, and
# the only language that OPUS-MT pairs with all the common ones.
models_for() {
  local from to
  from=$(language "$1") to=$(language "$2")
  if [[ -z $from && $to == en ]]; then
    die "No server is running. To start one with the right model, give the language with --from."
  fi
  from=${from:-en}
  if [[ -z $to || $from == "$to" || $from-$to =~ ^en-(de|fr|ro)$ ]]; then
    echo "--model=$default_model"
    return
  fi
  if [[ $from != en ]]; then echo "--pair=$from-en"; fi
  if [[ $to != en ]]; then echo "--pair=en-$to"; fi
}

# The name under which the server lists a model that it was given.
served_name() {
  if [[ -d $1 ]]; then basename -- "$(realpath --no-symlinks -- "$1")"; else echo "${1%@*}"; fi
}

# Adds what one system needs to plan_call's results. `given` holds its flags, and `model_at` the place
# of its own --model among the arguments.
plan_system() {
  local model=${given[--model]:-} models word
  if [[ -n ${given[--server]:-} || ($verb == eval && -n ${given[--translations]:-}) ]]; then return; fi
  needs_server=true
  if [[ -n ${TERCUMAN_MODEL:-}${TERCUMAN_PAIR:-}${TERCUMAN_CONFIG:-} ]]; then return; fi
  if [[ -z $model ]]; then
    models=$(models_for "${given[--from]:-}" "${given[--to]:-}") || exit
    mapfile -t -O ${#server_flags[@]} server_flags <<<"$models"
    return
  fi
  server_flags+=("--model=$model")
  if [[ -n $model_at ]]; then
    word=${client_arguments[model_at]}
    client_arguments[model_at]=${word%"$model"}$(served_name "$model")
  fi
}

# plan_call VERB ARGUMENT... sets `needs_server`, `server_flags`, and `client_arguments`, in which a
# model has the name that the server will give it. Only eval has several systems, parted by --versus.
# shellcheck disable=SC2034
plan_call() {
  local verb=$1 i word flag model_at=''
  local -A given=() first=()
  shift
  needs_server=false server_flags=() client_arguments=("$@")
  for word; do
    case $word in
      --) break ;;
      --help) return ;;
    esac
  done
  for ((i = 0; i < $#; ++i)); do
    word=${client_arguments[i]} flag=${client_arguments[i]%%=*}
    case $flag in
      --) break ;;
      --from | --to | --model | --server | --translations)
        if [[ $word == "$flag" ]]; then word=${client_arguments[++i]:-}; else word=${word#*=}; fi
        given[$flag]=$word
        if [[ $flag == --model ]]; then model_at=$i; fi
        ;;
      --versus)
        plan_system
        for flag in --from --to --model --server; do
          first[$flag]=${first[$flag]-${given[$flag]:-}}
          given[$flag]=${first[$flag]}
        done
        given[--translations]='' model_at=''
        ;;
    esac
  done
  plan_system
}

server_is_at_hand() {
  [[ -n ${TERCUMAN_SERVER:-} ]] || (: </dev/tcp/127.0.0.1/50051) 2>/dev/null
}

# start_private_server FLAG... sets TERCUMAN_SERVER. It stops when this process ends, however it ends.
start_private_server() {
  local log record
  exec {log}< <(exec setpriv --pdeathsig TERM "${bin:?}/tercuman-server" \
    "$@" --log-calls=false --listen 127.0.0.1:0 --metrics-listen 127.0.0.1:0 --http-listen off \
    </dev/null 2>&1 >/dev/null)
  while read -r record; do
    case $(field event "$record") in
      ready)
        TERCUMAN_SERVER=$(field listen "$record")
        export TERCUMAN_SERVER
        return
        ;;
      download) show_download "$record" ;;
      fatal) say "The server did not start: $(field message "$record")" ;;
      *) [[ $record == *'"level":"info"'* ]] || say "$record" ;;
    esac
  done <&"$log"
  exit 1
}

show_download() {
  local bytes total end='\n'
  bytes=$(field bytes "$1") total=$(field total_bytes "$1")
  ((total > 10000000)) || return 0
  if [[ -t 2 ]] && ((bytes < total)); then end='\r'; fi
  printf "Downloading %s: %d of %d MB$end" "$(field model "$1")" \
    $((bytes / 1000000)) $((total / 1000000)) >&2
}
