# What ci/matrix and ci/plant-faults share. Source common.sh first.
# shellcheck shell=bash

# The presets build the same host code, so all but the first get it from a cache. Ninja saves seconds on each of
# them. Only new build folders take these up.
use_compiler_cache() {
    ci/setup ccache
    export CMAKE_GENERATOR=${CMAKE_GENERATOR:-Ninja}
    export CMAKE_C_COMPILER_LAUNCHER=ccache CCACHE_DIR=$PWD/build/ccache CCACHE_BASEDIR=$PWD CCACHE_NOHASHDIR=1
}

# configure_emulated NAME CHECKOUT configures build/NAME, where NAME is a GPU preset and perhaps -asan or -tsan.
# It takes the device images that the preset has built in CHECKOUT, since the emulator only reads their tables.
configure_emulated() {
    local preset=${1%-?san} options=()
    case $1 in
    *-asan) options=("-DPTK_SANITIZE=address,undefined,float-cast-overflow") ;;
    *-tsan) options=(-DPTK_SANITIZE=thread) ;;
    esac
    [[ $1 != *san ]] || options+=("-DCMAKE_C_FLAGS_RELEASE=-O1 -g1")
    configure_preset "$preset" -B "build/$1" -DPTK_PREBUILT_IMAGES="$2/build/$preset/images" "${options[@]}"
}
