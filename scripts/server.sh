# What the scripts that start a server share. Each keeps all of its state in one folder, $dir.
# shellcheck shell=bash

fail() {
    echo "error: $*" >&2
    exit 1
}

# Reads `start DIR` or `stop DIR`, and calls the function of that name.
main() {
    if [ $# -ne 2 ] || { [ "$1" != start ] && [ "$1" != stop ]; }; then
        echo "usage: $0 start|stop DIR" >&2
        exit 2
    fi
    mkdir -p "$2"
    dir=$(cd "$2" && pwd)
    if [ "$1" = start ]; then
        for file in "$dir"/*.process; do
            ! is_running "$file" || fail "a server is already running in $dir"
        done
        trap 'stop' EXIT
        start
        trap - EXIT
        cat "$dir/env"
    else
        stop
    fi
}

# Prints the first of ten free ports in a row. A folder keeps its ports when it is started again.
first_port() {
    local port
    until [ -s "$dir/port" ]; do
        port=$((1100 + RANDOM % 2000))
        [ -n "$(ss -Htan "sport >= :${port}0 and sport <= :${port}9")" ] || echo "${port}0" >"$dir/port"
    done
    cat "$dir/port"
}

# launch NAME COMMAND...: runs a command in the background, with its log in NAME.log.
launch() {
    local name=$1
    shift
    setsid "$@" </dev/null >"$dir/$name.log" 2>&1 &
    echo "$! $(started_at $!)" >"$dir/$name.process"
}

# A process's starting time, which tells it from a later one with the same id. Empty once it has ended.
started_at() {
    awk '{ sub(/.*\) /, "") } $1 != "Z" { print $20 }' "/proc/$1/stat" 2>/dev/null || true
}

is_running() {
    local process started
    [ -f "$1" ] && read -r process started <"$1" && [ -n "$started" ] && [ "$(started_at "$process")" = "$started" ]
}

# halt NAME SIGNAL: ends what `launch` started, and waits for that.
halt() {
    local file=$dir/$1.process signal=$2 tries=0 process
    while is_running "$file"; do
        read -r process _ <"$file"
        kill -s "$signal" "$process" 2>/dev/null || true
        sleep 0.1
        ((++tries < 100)) || signal=KILL
    done
    rm -f "$file"
}

# await COMMAND...: waits until a command succeeds, for as long as all that was launched is running.
await() {
    local deadline=$((SECONDS + 120)) file
    until "$@" >/dev/null 2>&1; do
        for file in "$dir"/*.process; do
            is_running "$file" || fail "the server ended:"$'\n'"$(tail -n 20 "${file%.process}.log")"
        done
        ((SECONDS < deadline)) || fail "the server did not get ready; see the logs in $dir"
        sleep 0.2
    done
}
