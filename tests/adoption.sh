#!/usr/bin/env bash
# Installs and embeds the committed source as a new user would, away from this checkout. It needs the crate registry.
set -euo pipefail

repository=$(cd "$(dirname "$0")/.." && pwd)
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
cd "$scratch"
export CARGO_TARGET_DIR=$scratch/target CARGO_PROFILE_DEV_DEBUG=false MAXON_RUN_CACHE_ROOT=$scratch

git clone --quiet "$repository" checkout
mkdir service
cat >service/main.maxon <<'MAXON'
type Greeter
	export static function create() returns Self
		return Self{}
	end 'create'

	export function greet() returns String
		return "hello from {"a service"}"
	end 'greet'
end 'Greeter'

function main() returns ExitCode
	let greeter = spawn Greeter.create()
	print(try await greeter.greet() otherwise "stopped")
	return 0
end 'main'
MAXON

echo "== cargo package, and an install from the packages"
(cd checkout && cargo package --quiet --workspace --no-verify --exclude maxon-tests --exclude maxon-bench)
mkdir -p packages/.cargo
echo "[patch.crates-io]" >packages/.cargo/config.toml
for package in target/package/*.crate; do
    tar -xzf "$package" -C packages
    folder=$(basename "$package" .crate)
    echo "${folder%-*} = { path = \"$folder\" }" >>packages/.cargo/config.toml
done
(cd packages && cargo install --quiet --debug --path maxon-cli-* --root ../from-packages)

echo "== cargo install --git"
cargo install --quiet --debug --git "file://$scratch/checkout" maxon-cli --root from-git

echo "== a build script that embeds the compiler"
mkdir -p embedder/src
cp -r service embedder/worker
cat >embedder/Cargo.toml <<TOML
[package]
name = "embedder"
edition = "2024"

[build-dependencies]
maxon-cli = { git = "file://$scratch/checkout", default-features = false, features = ["build"] }
TOML
# The script is the one in the manual.
sed -n '/^## From a build script/,/^## One/p' checkout/docs/embedding.md | sed -n '/^.\{3\}rust$/,/^.\{3\}$/p' | sed '1d;$d' >embedder/build.rs
echo 'fn main() { std::process::Command::new(concat!(env!("OUT_DIR"), "/worker")).status().unwrap(); }' >embedder/src/main.rs
test "$(cd embedder && cargo run --quiet)" = "hello from a service"
dependencies=$(cd embedder && cargo tree --quiet)
if grep -E 'clap|lsp' <<<"$dependencies"; then
    echo "the library pulls in the command's dependencies" >&2
    exit 1
fi

echo "== the example whose build script links a Maxon library"
cp -r checkout/examples/rust_host .
sed -i "s|path = \"../../maxon-cli\"|git = \"file://$scratch/checkout\"|" rust_host/Cargo.toml
test "$(cd rust_host && cargo run --quiet)" = 'Err("panic at words.maxon:7: there is nothing to count")
Ok(3)'

echo "== the installed compilers, with their source and build directories gone"
rm -rf checkout packages target
for root in from-packages from-git; do
    test "$(MAXON_RUN_CACHE_ROOT=$scratch/$root "$root/bin/maxon" run service)" = "hello from a service"
done
for root in from-packages from-git; do
    # The source that each carries for other targets has to be a whole package.
    "$root/bin/maxon" build service --emit=c --runtime-source -o "$root/exported"
    (cd "$root/exported/runtime" && cargo check --quiet --features tls)
done
echo "ok"
