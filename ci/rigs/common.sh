# What the rigs share. Unlike the other scripts of ci/, a rig runs its command where the user stands.
# shellcheck shell=bash disable=SC2034 # the variables are for the rigs

# shellcheck source=ci/common.sh
source "$(dirname "${BASH_SOURCE[0]}")/../common.sh"
checkout=$PWD
cd "$OLDPWD" || exit
PATH=$PATH:/usr/sbin:/sbin
time_limit=${RIG_TIME_LIMIT:-600}

# enter_namespaces ARGUMENT... starts the script again as root of its own network, mounts and processes. It has only
# loopback there, and when it ends the kernel ends all that it started.
enter_namespaces() {
    local unshare=(unshare --net --mount --uts --ipc --pid --mount-proc --fork --kill-child)
    if [[ ${RIG_ENTERED:-} == "$script_path" ]]; then
        unset RIG_ENTERED
        # The first process of a namespace gets only the signals that it asks for.
        trap 'exit 130' INT
        trap 'exit 143' TERM
        mount -t tmpfs tmpfs /run
        ip link set lo up
        export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
        return
    fi
    has_command ip || cannot_run "There is no ip command. Install iproute2."
    ((EUID == 0)) || unshare+=(--map-root-user)
    "${unshare[@]}" ip link set lo up 2>/dev/null || cannot_run "This machine does not let you make namespaces."
    RIG_ENTERED=$script_path exec "${unshare[@]}" "$script_path" "$@"
}

# name_hosts LINE... replaces /etc/hosts within the namespaces, where no name server answers.
name_hosts() {
    printf '%s\n' "127.0.0.1 localhost" "$@" >/run/hosts
    mount --bind /run/hosts /etc/hosts
}

run_within_time_limit() {
    timeout --foreground --kill-after=5 "$time_limit" "$@"
}

# Puts the programs and libraries that ci/setup has unpacked on the paths.
use_unpacked_packages() {
    local triplet
    triplet=$(uname -m)-linux-gnu
    unpacked=$toolchains/rigs
    unpacked_libraries=$unpacked/usr/lib/$triplet
    [[ -d $unpacked ]] || cannot_run "Run ci/setup rigs first."
    export PATH=$unpacked/usr/bin:$unpacked/usr/sbin:$PATH
    export LD_LIBRARY_PATH=${LD_LIBRARY_PATH:+$LD_LIBRARY_PATH:}$unpacked_libraries:$unpacked/lib/$triplet
}
