#!/usr/bin/env bash
# Builds programs for every target, and runs those that an x86-64 Debian machine can run.
#
#     tests/targets.sh [--maxon PATH] [--conformance RUNNER] [--every N] [PART]...
#
# A PART is arm64-linux, x64-linux-static, arm64-linux-static, wasm32-wasi, arm64-macos or compilers; all by default.
# Without --conformance no conformance case is run. --every says how thinly the test programs are sampled for targets
# that share most of their code with another; 1 runs them all.
#
# It needs micromamba and node, and installs the rest: Debian's packages as root, and all else under target/targets.
# Each runtime is left at target/runtimes/PART/libmaxon_rt.a.
set -euo pipefail

maxon='' conformance='' every=4 parts=()
while (($#)); do
    case $1 in
    --maxon) maxon=$(realpath "$2") && shift ;;
    --conformance) conformance=$(realpath "$2") && shift ;;
    --every) every=$2 && shift ;;
    arm64-linux | x64-linux-static | arm64-linux-static | wasm32-wasi | arm64-macos | compilers) parts+=("$1") ;;
    *) echo "unknown argument: $1" >&2 && exit 2 ;;
    esac
    shift
done
((${#parts[@]})) || parts=(arm64-linux arm64-linux-static arm64-macos wasm32-wasi x64-linux-static compilers)

cd "$(dirname "$0")/.."
repository=$PWD tools=$PWD/target/targets runtimes=$PWD/target/runtimes
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
mkdir -p "$tools"
unset CC CFLAGS LDFLAGS
export ZIG_GLOBAL_CACHE_DIR=$tools/zig ZIG_LOCAL_CACHE_DIR=$tools/zig MAXON_RUN_CACHE_ROOT=$tools

declare -A triples=(
    [arm64-linux]=aarch64-unknown-linux-gnu [arm64-linux-static]=aarch64-unknown-linux-musl
    [wasm32-wasi]=wasm32-wasip1 [arm64-macos]=aarch64-apple-darwin
)
declare -A runners=(
    [arm64-linux]="qemu-aarch64 -L /usr/aarch64-linux-gnu" [arm64-linux-static]=qemu-aarch64 [x64-linux-static]=env
    [wasm32-wasi]="node --no-warnings --stack-size=7000 $repository/tests/targets/wasi.mjs"
)
greeting=$'Hello, Ada! You are guest 1.\nHello, Grace! You are guest 2.'

step() {
    printf '\n== [%4ds] %s\n' "$SECONDS" "$*"
    "$@"
}

# expect TEXT COMMAND...: the command succeeds, and its output has the text.
expect() {
    local output
    if ! output=$("${@:2}" 2>&1) || [[ $output != *"$1"* ]]; then
        printf '%s\nshould print\n%s\nbut gave\n%s\n' "${*:2}" "$1" "$output" >&2
        return 1
    fi
}

# ---- Tools

install_tools() {
    local missing=() package version
    for package in gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user musl-tools clang lld wasi-libc \
        libclang-rt-dev-wasm32 make file; do
        dpkg -s "$package" >/dev/null 2>&1 || missing+=("$package")
    done
    if ((${#missing[@]})); then
        apt-get update -qq
        DEBIAN_FRONTEND=noninteractive apt-get install -qq -y --no-install-recommends "${missing[@]}" >/dev/null
    fi
    version=$(rustc --version | cut -d' ' -f2)
    [[ -e $tools/ready-$version ]] && return
    rm -rf "${tools:?}"/{ready-*,conda,rust,bin,std}
    micromamba create -y -q -p "$tools/conda" -c conda-forge zig=0.15 "rust-src=$version"
    mkdir "$tools/bin" "$tools/rust"
    ln -s "$tools/conda/bin/zig" "$tools/bin/zig"
    # Hard links, if they can be made, spare half a gigabyte.
    cp -al "$(rustc --print sysroot)"/{bin,lib} "$tools/rust" 2>/dev/null ||
        cp -a --remove-destination "$(rustc --print sysroot)"/{bin,lib} "$tools/rust"
    rm -rf "$tools/rust/lib/rustlib/src"
    cp -a "$tools/conda/lib/rustlib/src" "$tools/rust/lib/rustlib"
    touch "$tools/ready-$version"
}

# Runs a command with our copy of Rust.
with_rust() {
    PATH=$tools/rust/bin:$PATH CARGO=$tools/rust/bin/cargo RUSTC=$tools/rust/bin/rustc "$@"
}

# Does for that copy what `rustup target add` would, but from source, since rustup may be out of reach.
add_rust_targets() {
    local part triple wanted=()
    for part in "${parts[@]}"; do
        triple=${triples[$part]:-}
        [[ -z $triple || -d $tools/rust/lib/rustlib/$triple ]] || wanted+=("$triple")
    done
    ((${#wanted[@]})) || return 0
    mkdir -p "$tools/std"
    : >"$tools/std/lib.rs"
    printf '%s\n' '[package]' 'name = "nothing"' 'edition = "2024"' '[lib]' 'path = "lib.rs"' \
        '[profile.release]' 'lto = true' 'panic = "abort"' '[workspace]' >"$tools/std/Cargo.toml"
    RUSTC_BOOTSTRAP=1 with_rust cargo build --quiet --release -Zbuild-std=std,panic_abort "${wanted[@]/#/--target=}" \
        --manifest-path "$tools/std/Cargo.toml" --target-dir "$tools/std/target"
    for triple in "${wanted[@]}"; do
        install -D -t "$tools/rust/lib/rustlib/$triple/lib" "$tools/std/target/$triple/release/deps"/*.rlib
    done
}

# ---- Building, as a user would who has only a C compiler and the Rust target

# for_part PART ARGUMENT...: `maxon build` for that part.
for_part() {
    local flags=("--target=${1%-static}")
    [[ $1 == *-static ]] && flags+=(--static)
    # Each part has a cache of its own, so that their runtimes can be built at the same time.
    MAXON_RUN_CACHE_ROOT=$tools/caches/$1 CARGO_BUILD_BUILD_DIR=$tools/build/$1 \
        with_rust "$maxon" build "${flags[@]}" "${@:2}"
}

prepare() {
    local source=examples/hello.maxon
    case $1 in
    compilers) "$maxon" build "$source" --cc='zig cc' -o "$scratch/zig" && return ;;
    # This one's archive then has TLS too.
    arm64-linux) source=tests/programs/system/tls.maxon ;;
    wasm32-wasi) source=tests/programs/hello.maxon ;;
    esac
    for_part "$1" "$source" --emit=c -o "$scratch/$1"
    install -D -m 644 "$scratch/$1/libmaxon_rt.a" "$runtimes/$1/libmaxon_rt.a"
    make -s -C "$scratch/$1"
}

check_compiler_for_macos() {
    CARGO_PROFILE_DEV_PANIC=abort MAXON_EMBED_RUNTIME=no MAXON_CC='zig cc --target=aarch64-macos' AR_aarch64_apple_darwin='zig ar' \
        CC_aarch64_apple_darwin=$repository/maxon-cli/src/native/cc.sh \
        with_rust cargo check --quiet --locked -p maxon-cli --target aarch64-apple-darwin --target-dir "$tools/check"
}

# A build ends on one processor, so they all run at once. Nothing that minds the time runs until they are done.
prepare_all() {
    local part jobs=() job status=0
    for part in "${parts[@]}"; do
        prepare "$part" &
        jobs+=($!)
        if [[ $part == arm64-macos ]]; then
            check_compiler_for_macos &
            jobs+=($!)
        fi
    done
    for job in "${jobs[@]}"; do
        wait "$job" || status=1
    done
    return $status
}

# ---- Running

# programs PART EVERY: the end-to-end tests. Those that say so run on each scheduler.
programs() {
    MAXON_TEST_TARGET=$1 MAXON_TEST_EVERY=$2 MAXON_TEST_RUNTIME=$runtimes/$1/libmaxon_rt.a MAXON_RUNNER=${runners[$1]} \
        cargo test --quiet --workspace --test programs
}

# cases PART ARGUMENT...: conformance cases.
cases() {
    [[ -n $conformance ]] || return 0
    MAXON=$maxon MAXON_RUNNER=${runners[$1]} "$conformance" --maxon tests/targets/through-runner.sh \
        "--flag=--target=${1%-static}" "--flag=--runtime=$runtimes/$1/libmaxon_rt.a" "${@:2}"
}

# c_host PART CC...: the example's library, and its host.
c_host() {
    local out=$scratch/$1-library runner
    read -ra runner <<<"${runners[$1]}"
    for_part "$1" examples/c_host/calc.maxon --lib=static -o "$out" "--runtime=$runtimes/$1/libmaxon_rt.a"
    "${@:2}" -I"$out" examples/c_host/host.c "$out/libcalc.a" -lm -lpthread -o "$out/host"
    expect "C made 2 calculations" "${runner[@]}" "$out/host"
}

# in_empty_root COMMAND...: only root may change its root directory, and anyone may be root in a new user namespace.
in_empty_root() {
    if ((EUID == 0)); then chroot "$@"; else unshare --map-root-user chroot "$@"; fi
}

# A panic's trace shows that the unwinder works.
has_trace() {
    expect $'  in inner\n  in outer' bash -c '"$@"; test $? = 1' - "$@"
}

check_arm64-linux() {
    programs arm64-linux 1
    local scheduler
    for scheduler in native may sim; do
        MAXON_SCHEDULER=$scheduler cases arm64-linux --every 12 '^concurrency/'
    done
    cases arm64-linux --every 60
    c_host arm64-linux aarch64-linux-gnu-gcc
    MAXON_RUNNER=${runners[arm64-linux]} expect "$greeting" \
        "$maxon" run --target=arm64-linux "--runtime=$runtimes/arm64-linux/libmaxon_rt.a" examples/hello.maxon
}

check_x64-linux-static() {
    mkdir "$scratch/root"
    for_part x64-linux-static examples/hello.maxon -o "$scratch/root/hello"
    expect "$greeting" in_empty_root "$scratch/root" /hello
    expect "$greeting" "$scratch/x64-linux-static/hello"
    for_part x64-linux-static tests/targets/trace.maxon -o "$scratch/trace"
    has_trace "$scratch/trace"
    programs x64-linux-static $(((every + 1) / 2))
    c_host x64-linux-static musl-gcc -static -Wl,--eh-frame-hdr
}

check_arm64-linux-static() {
    local root=$scratch/arm64-root qemu
    qemu=$(command -v qemu-aarch64)
    for_part arm64-linux-static examples/hello.maxon -o "$root/hello"
    # Besides the program there is only the emulator, with libraries that are no use to arm64 code.
    { echo "$qemu" && ldd "$qemu" | grep -o '/[^ ]*'; } | xargs cp --parents --dereference --target-directory="$root"
    expect "$greeting" in_empty_root "$root" "$qemu" /hello
    for_part arm64-linux-static tests/targets/trace.maxon -o "$scratch/trace"
    has_trace qemu-aarch64 "$scratch/trace"
    programs arm64-linux-static "$every"
}

check_wasm32-wasi() {
    programs wasm32-wasi 1
    cases wasm32-wasi --every 40 --skip '^(concurrency|atoll|seed)/'
}

check_arm64-macos() {
    for_part arm64-macos examples/hello.maxon -o "$scratch/mac"
    expect "Mach-O 64-bit arm64 executable" file "$scratch/mac"
}

check_compilers() {
    local cc
    for cc in 'zig cc' musl-gcc; do
        expect "$greeting" "$maxon" run --cc="$cc" examples/hello.maxon
        has_trace "$maxon" run --cc="$cc" tests/targets/trace.maxon
        "$maxon" build examples/hello.maxon --emit=c -o "$scratch/$cc"
        make -s -C "$scratch/$cc" CC="$cc"
        expect "$greeting" "$scratch/$cc/hello"
    done
}

step install_tools
export PATH=$PATH:$tools/bin
if [[ -z $maxon ]]; then
    step cargo build --quiet -p maxon-cli
    maxon=$repository/target/debug/maxon
fi
step add_rust_targets
step prepare_all
for part in "${parts[@]}"; do
    step "check_$part"
done
printf '\n== [%4ds] ok\n' "$SECONDS"
