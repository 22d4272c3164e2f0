# What the scripts of ci/ share. Sourcing it makes the shell strict and enters the top of the checkout.
# shellcheck shell=bash disable=SC2034 # the variables are for those scripts

set -euo pipefail

script_path=$(realpath "$0")
# It may be relative to where the user stands, and one script calls another.
if [[ -n ${PTK_PEER_VENV:-} ]]; then
    PTK_PEER_VENV=$(realpath -m "$PTK_PEER_VENV")
fi
cd "$(dirname "${BASH_SOURCE[0]}")/.."

job_count=${CMAKE_BUILD_PARALLEL_LEVEL:-$(nproc)}
clang=${CLANG:-clang}
lint_venv=$PWD/build/venv/lint
peer_venv=${PTK_PEER_VENV:-$PWD/build/venv/peer}
browser_venv=$PWD/build/venv/browser
toolchains=$PWD/build/toolchains
own_cuda_home=$toolchains/cuda
llvm_version=19 # Debian's default Clang is too old for gfx942

die() {
    printf '%s\n' "$@" >&2
    exit 1
}

# Ends a script or a stage that this machine cannot run, with the status that Automake and CTest take for a skip.
cannot_run() {
    printf 'Not run: %s\n' "$*" >&2
    exit 77
}

# Prints the comment at the top of the running script, and exits as for bad usage.
usage() {
    sed -n '/^# shellcheck/d; 2,/^[^#]/s/^# \?//p' "$script_path" >&2
    exit 2
}

has_command() {
    command -v "$1" >/dev/null
}

# on_loopback_alone COMMAND...
# Open MPI 5 cannot be told to listen on loopback alone, so where we may, there is no other interface.
on_loopback_alone() {
    # shellcheck disable=SC2016 # the inner shell expands it
    local isolated=(unshare --net sh -c 'ip link set lo up && exec "$@"' sh)
    "${isolated[@]}" true 2>/dev/null || isolated=()
    "${isolated[@]}" "$@"
}

# Call this before writing into the checkout.
refuse_sudo() {
    if ((EUID == 0 && ${SUDO_UID:-0} != 0)) && [[ ! -O . ]]; then
        die "Run this without sudo, or it would leave files owned by root in $PWD." \
            "It calls sudo itself if it has to install packages."
    fi
}

is_gpu_preset() {
    [[ $1 =~ ^(cuda|hip|openmp|level)-[a-z0-9]+$ && -f toolchains/$1.cmake ]]
}

# The processors that have a preset, with GNU's and Debian's names for them.
declare -A triples=([aarch64]=aarch64-linux-gnu [ppc64le]=powerpc64le-linux-gnu)
declare -A debian_architectures=([aarch64]=arm64 [ppc64le]=ppc64el)

is_foreign_processor() {
    [[ -n ${triples[$1]:-} && $(uname -m) != "$1" ]]
}

# find_device_compiler PRESET prints the path of the one that CMake would choose, or fails.
find_device_compiler() {
    local probes status=0
    probes=$(mktemp -d)
    env -C "$probes" cmake -DPRESET="$1" --log-level=ERROR -P "$PWD/ci/device_compiler.cmake" 2>/dev/null || status=$?
    rm -r "$probes"
    return $status
}

# disassembler_path COMPILER prints a PATH with the tools that read its images. Its own come first.
disassembler_path() {
    echo "$(dirname "$(realpath -m "$1")"):$own_cuda_home/bin:/usr/lib/llvm-$llvm_version/bin"
}

# cached_setting PRESET NAME prints a variable of a configured build.
cached_setting() {
    sed -n "s/^$2:[A-Z]*=//p" "build/$1/CMakeCache.txt"
}

# configure_preset PRESET [CMAKE_OPTION...]
# Warnings are errors only where CI=true, so that a newer compiler does not stop a user.
configure_preset() {
    local options=(--log-level=WARNING)
    if [[ ${CI:-} == true ]]; then
        options+=(-DPTK_WARNINGS_AS_ERRORS=ON)
    fi
    refuse_sudo
    cmake --preset "$@" "${options[@]}" >/dev/null
}

# build_folder FOLDER [TARGET...]
build_folder() {
    cmake --build "$1" --parallel "$job_count" ${2:+--target} "${@:2}"
}

# build_preset PRESET [TARGET...] configures and builds in build/PRESET.
build_preset() {
    configure_preset "$1"
    build_folder "build/$1" "${@:2}"
}

# The sanitizers of GCC 12 and Clang 14 crash at start under the wider address randomisation of newer kernels.
without_address_randomisation() {
    if setarch -R true 2>/dev/null; then
        setarch -R "$@"
    else
        "$@"
    fi
}

# test_preset PRESET
test_preset() {
    local launcher=()
    [[ $1 != *san ]] || launcher=(without_address_randomisation)
    "${launcher[@]}" ctest --preset "$1" --parallel "$job_count"
}

# summarise TABLE COLUMN gives the median and the range of a column, among lines of numbers between spaces.
summarise() {
    cut -d' ' -f"$2" <<<"$1" | sort -g |
        awk '{ v[NR] = $1 } END { printf "%.2f (%.2f to %.2f)", v[int((NR + 1) / 2)], v[1], v[NR] }'
}

stage_lines=()
declare -A failed_stages=()
passed_stage_count=0

# run_stage NAME COMMAND... runs a command or function and notes the outcome. The script goes on after a failure.
# Do not call it in a condition, where bash would ignore a failure in the middle of a function.
run_stage() {
    local name=$1 start=$SECONDS status outcome=passed
    printf '\n== %s\n' "$name"
    set +e
    (
        set -e
        "${@:2}"
    )
    status=$?
    set -e
    if ((status == 77)); then
        outcome="NOT RUN"
    elif ((status != 0)); then
        outcome=FAILED
        failed_stages[$name]=$status
    else
        passed_stage_count=$((passed_stage_count + 1))
    fi
    stage_lines+=("$(printf '%-20s %-7s %5d s' "$name" "$outcome" $((SECONDS - start)))")
}

stage_failed() {
    [[ -n ${failed_stages[$1]:-} ]]
}

# Prints each stage's outcome and time, and fails if any stage did, or if none could run.
report_stages() {
    printf '%s\n' "" "${stage_lines[@]}"
    printf '%-28s %5d s\n' total $SECONDS
    ((${#failed_stages[@]} == 0)) || return 1
    ((passed_stage_count > 0)) || return 77
}
