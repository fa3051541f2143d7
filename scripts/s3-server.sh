#!/usr/bin/env bash
# An S3 server (SeaweedFS) on the loopback address, with one bucket, s3://cache. For trials and tests.
#
#   eval "$(scripts/s3-server.sh start DIR)"    sets the AWS_ variables that lead to it
#   scripts/s3-server.sh stop DIR               its objects stay in DIR
#
# Needs `weed` on the PATH or in $WEED, `curl` and `ss`.
set -euo pipefail
# shellcheck source=scripts/server.sh
. "$(dirname "$0")/server.sh"

start() {
    local weed=${WEED:-weed} port secret
    command -v "$weed" >/dev/null || fail "there is no $weed; install seaweedfs from conda-forge"
    port=$(first_port)
    umask 077
    [ -s "$dir/secret" ] || od -An -N16 -tx1 /dev/urandom | tr -d ' \n' >"$dir/secret"
    secret=$(cat "$dir/secret")
    cat >"$dir/identities.json" <<JSON
{"identities": [
  {"name": "writer", "credentials": [{"accessKey": "writer", "secretKey": "$secret"}], "actions": ["Admin", "Read", "List", "Write"]},
  {"name": "reader", "credentials": [{"accessKey": "reader", "secretKey": "$secret"}], "actions": ["Read", "List"]}
]}
JSON
    mkdir -p "$dir/data"
    # With an empty environment, so that it finds no credentials, proxy or settings of the user's.
    launch weed env -i -C "$dir" HOME="$dir" "$(command -v "$weed")" -logtostderr=true server -dir=data \
        -ip=127.0.0.1 -ip.bind=127.0.0.1 -master.telemetry=false -master.peers=none \
        -master.volumeSizeLimitMB=1024 -volume.max=64 -volume.minFreeSpace=0 \
        -s3 -s3.config=identities.json -s3.port.iceberg=0 -s3.localSocket=s3.socket -filer.localSocket=filer.socket \
        -s3.port="$port" -s3.port.grpc=$((port + 1)) -master.port=$((port + 2)) -master.port.grpc=$((port + 3)) \
        -volume.port=$((port + 4)) -volume.port.grpc=$((port + 5)) -filer.port=$((port + 6)) -filer.port.grpc=$((port + 7))

    local endpoint=http://127.0.0.1:$port
    local request=(curl --disable --silent --fail --noproxy '*' --max-time 20 --aws-sigv4 aws:amz:us-east-1:s3
        --user "writer:$secret" --header "x-amz-content-sha256: UNSIGNED-PAYLOAD")
    make_bucket() { "${request[@]}" --head "$endpoint/cache" || "${request[@]}" --request PUT "$endpoint/cache"; }
    await make_bucket
    await "${request[@]}" --upload-file "$dir/port" "$endpoint/cache/ready"
    printf 'export %s=%q\n' AWS_ENDPOINT_URL "$endpoint" AWS_REGION us-east-1 \
        AWS_ACCESS_KEY_ID writer AWS_SECRET_ACCESS_KEY "$secret" >"$dir/env"
}

# An orderly shutdown is slow, and what it has acknowledged is already in its files.
stop() {
    halt weed KILL
}

main "$@"
