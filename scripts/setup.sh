# shellcheck shell=bash
# The environments under .env/ and the build folders, for the scripts that source this file after
# setting `root`. Everything here writes to standard error only, and leaves standard input alone.

environments=${root:?}/.env
# shellcheck disable=SC2034
bin=$root/build/bin
jobs=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}

say() { printf '%s\n' "$*" >&2; }

die() {
  say "$*"
  exit 1
}

# field NAME RECORD: a string's or a number's value in one of the server's log records.
field() {
  local pattern='"'$1'":("(([^"\]|\\.)*)"|([0-9]+))'
  if [[ $2 =~ $pattern ]]; then echo "${BASH_REMATCH[2]//\\\"/\"}${BASH_REMATCH[4]}"; fi
}

# Runs a command while no other ./run sets up or builds the programs.
locked() {
  mkdir -p "$environments"
  {
    flock 9
    "$@"
  } 9>"$environments/lock" </dev/null >&2
}

# Prints the path of micromamba, mamba or conda. With none on PATH, it fetches the first.
package_manager() {
  local name fetched=$environments/micromamba
  local url=https://github.com/mamba-org/micromamba-releases/releases/download/2.9.0-0
  local sha256=366cd9cd8be14df1ab8ed50352a82111082a36686b2d389fdb79a92c3fafb3e3
  for name in micromamba mamba conda "$fetched"; do
    if type -P "$name"; then return; fi
  done
  say "Fetching micromamba."
  curl --fail --silent --show-error --location --output "$fetched.part" "$url/micromamba-linux-64" ||
    die "Could not fetch micromamba. Put micromamba, mamba or conda on PATH, and try again."
  sha256sum --check --status <<<"$sha256  $fetched.part" ||
    die "The micromamba from $url has the wrong checksum."
  chmod +x "$fetched.part"
  mv "$fetched.part" "$fetched"
  echo "$fetched"
}

# The packages' licence texts stay in the package cache, which may be cleaned before they are needed.
keep_licences() {
  local record package
  for record in "$1"/conda-meta/*.json; do
    package=$(sed -n 's/^ *"extracted_package_dir": "\(.*\)",\?$/\1/p' "$record")
    if [[ -d $package/info/licenses ]]; then
      mkdir -p "$1/licenses"
      cp -R "$package/info/licenses" "$1/licenses/$(basename "$record" .json)"
    fi
  done
}

# unpack_debian FOLDER PACKAGE...: for what conda-forge lacks. It needs apt, but not root.
unpack_debian() (
  type -P apt-get >/dev/null || exit
  scratch=$(mktemp -d) && trap 'rm -rf "$scratch"' EXIT && cd "$scratch" || exit
  mkdir -p lists/partial
  apt=(apt-get -qq -o "Dir::State::lists=$scratch/lists" -o "Dir::Cache=$scratch"
    -o "APT::Sandbox::User=$(id -un)")
  "${apt[@]}" update && "${apt[@]}" download "${@:2}" || exit
  for package in *.deb; do dpkg-deb --extract "$package" "$1" || exit; done
)

# set_up build|test|full: makes .env/NAME, again if its files have changed or the checkout has moved.
# A symbolic link there is taken as an environment that you manage yourself.
set_up() {
  local prefix=$environments/$1 files stamp manager
  case $1 in
    build) files=("$root/environment.yml") ;;
    test) files=("$root/tests/environment.yml" "$root/tests/requirements.txt") ;;
    full) files=("$root/tests/environment-full.yml") ;;
  esac
  stamp=$(sha256sum "${files[@]}")
  if [[ -L $prefix || $(cat "$prefix/stamp" 2>/dev/null) == "$stamp" ]]; then return; fi

  say "Setting up .env/$1. This happens once."
  manager=$(package_manager)
  rm -rf "$prefix"
  if [[ $manager == */conda ]]; then
    "$manager" env create --quiet --prefix "$prefix" --file "${files[0]}"
  else
    "$manager" env create --quiet --yes --prefix "$prefix" --file "${files[0]}"
  fi
  case $1 in
    build)
      keep_licences "$prefix"
      unpack_debian "$prefix/cld2" libcld2-0 libcld2-dev ||
        say "CLD2 was not fetched. To detect languages, install it."
      ;;
    test)
      "$prefix/bin/uv" pip install --quiet --python "$prefix/bin/python" -r "${files[1]}"
      # Newer Debians have a package for promtool alone.
      unpack_debian "$prefix/debian" promtool 2>/dev/null || unpack_debian "$prefix/debian" prometheus ||
        say "promtool was not fetched. The tests need it on PATH."
      ln -s ../debian/usr/bin/promtool "$prefix/bin/"
      ;;
  esac
  echo "$stamp" >"$prefix/stamp"
}

# configure PRESET FOLDER, unless it is already so. CMake itself notices changes to its own files.
configure() {
  local folder=$root/$2 launcher=${CMAKE_CXX_COMPILER_LAUNCHER:-} toolchain settings
  if [[ $launcher == ccache ]] && ! launcher=$(type -P ccache); then
    set_up test
    launcher=$environments/test/bin/ccache
  fi
  # Packaged headers are older than our objects, so a new environment needs a clean build.
  toolchain=$(cat "$environments/build/stamp" 2>/dev/null || echo unmanaged)
  if [[ -e $folder/toolchain && $(<"$folder/toolchain") != "$toolchain" ]]; then rm -rf "$folder"; fi

  settings="$launcher $(sha256sum <"$root/CMakePresets.json")"
  if [[ $(cat "$folder/settings" 2>/dev/null) == "$settings" ]]; then return; fi
  mkdir -p "$folder"
  echo "$toolchain" >"$folder/toolchain"
  "$environments/build/bin/cmake" -S "$root" --preset "$1" --log-level WARNING \
    "-DCMAKE_CXX_COMPILER_LAUNCHER=$launcher"
  echo "$settings" >"$folder/settings"
}

# build PRESET: builds the targets of a build preset, and says nothing if they are up to date.
build() (
  cd "$root" || exit
  set_up build
  case $1 in
    asan | tsan | fuzz) configure "$1" "build/$1" ;;
    *) configure release build ;;
  esac
  "$environments/build/bin/cmake" --build --preset "$1" --parallel "$jobs" |
    sed --unbuffered '/Re-checking globbed directories/d; /^ninja: no work to do/d'
)

build_programs() { locked build programs; }
