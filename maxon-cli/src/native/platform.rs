//! What a build is for: a target and its C library. This finds a C compiler for it, and knows how it is linked.

use std::io::Write;
use std::process::Stdio;

use maxon_codegen_c::CProgram;
use maxon_syntax::Target;

use super::foreign;
use super::toolchain::{Toolchain, command};
use crate::{Entry, Error, Options, Result};

/// The C that is linked with every program for musl.
pub(super) const MUSL_NAME: &str = "maxon_musl.c";
pub(super) const MUSL: &str = include_str!("musl.c");

/// zig would put its sanitizer in a debug build, and debug information in any other.
pub(super) const ZIG_CFLAGS: [&str; 2] = ["-fno-sanitize=undefined", "-g0"];
/// zig links its unwinder only if it is asked to.
pub(super) const ZIG_LIBRARY: &str = "-lunwind";
/// zig would take the symbol table away along with the debug information.
pub(super) const STRIP_DEBUG: &str = "-Wl,--strip-debug";

/// A target, and the way in which it is linked.
#[derive(Clone, Debug)]
pub(crate) struct Platform {
    pub target: Target,
    pub is_musl: bool,
    pub is_static: bool,
    /// Whether the C compiler is `zig cc`.
    pub is_zig: bool,
}

impl Platform {
    /// What `options` ask for, before a C compiler has been chosen.
    pub fn asked(options: &Options) -> Result<Platform> {
        let Options { target, is_static, .. } = options.clone();
        let refusal = match target.os {
            "Windows" => "cannot be built for; `maxon check` works for any target",
            "Linux" => "",
            _ if is_static => "has no static executables; --static is for Linux",
            _ if matches!(options.entry, Entry::Library(_)) => "has no C libraries; --lib is for Linux",
            _ => "",
        };
        if !refusal.is_empty() {
            return Err(Error::Usage(format!("{} {refusal}", target.name())));
        }
        let is_musl = is_static || (cfg!(target_env = "musl") && target == Target::default());
        Ok(Platform { target, is_musl, is_static, is_zig: false })
    }

    /// Whether the system's own `cc` builds for it.
    pub fn is_plain(&self) -> bool {
        self.target == Target::default() && !self.is_static
    }

    /// The processor, as compilers name it.
    pub fn processor(&self) -> &'static str {
        match self.target.arch {
            "x64" => "x86_64",
            "arm64" => "aarch64",
            other => other,
        }
    }

    /// The target as `rustc` names it.
    pub fn rust_name(&self) -> String {
        match self.target.os {
            "Wasi" => "wasm32-wasip1".into(),
            "Macos" => format!("{}-apple-darwin", self.processor()),
            _ => self.c_name().replace("-linux", "-unknown-linux"),
        }
    }

    /// The target as gcc and clang name it.
    fn c_name(&self) -> String {
        let system = match self.target.os {
            "Wasi" => "wasi",
            "Macos" if self.is_zig => "macos",
            "Macos" => "apple-macos11",
            _ if self.is_musl => "linux-musl",
            _ => "linux-gnu",
        };
        format!("{}-{system}", self.processor())
    }

    /// The commands that are tried if the user names no C compiler, best first.
    fn candidates(&self) -> Vec<String> {
        let gcc = (self.target.os == "Linux").then(|| format!("{}-gcc", self.c_name()));
        let musl = (self.is_musl && self.target == Target::default()).then(|| "musl-gcc".into());
        let others = if self.is_musl { ["zig cc", "cc"] } else { ["clang", "zig cc"] };
        musl.into_iter().chain(gcc).chain(others.map(String::from)).collect()
    }

    /// What the C compiler `cc` makes of this platform, and its command with the words that aim it there.
    fn through(&self, cc: &[String]) -> (Platform, Vec<String>) {
        let is_called = |name| cc.iter().any(|word| word.rsplit('/').next().is_some_and(|word| word.contains(name)));
        let is_musl = self.is_musl || (self.target.os == "Linux" && is_called("musl"));
        let platform = Platform { is_musl, is_zig: is_called("zig"), ..self.clone() };
        let is_aimed = self.is_plain() || cc.iter().any(|word| word == "-target" || word.starts_with("--target"));
        let aim =
            (!is_aimed && (platform.is_zig || is_called("clang"))).then(|| format!("--target={}", platform.c_name()));
        let manners = ZIG_CFLAGS.into_iter().filter(|_| platform.is_zig).map(String::from);
        let words = cc.iter().cloned().chain(aim).chain(manners).collect();
        (platform, words)
    }

    /// Whether a C compiler has the headers of this platform's C library, and generates code for it.
    fn is_served_by(&self, cc: &[String], cflags: &[String]) -> bool {
        let system = match self.target.os {
            "Wasi" => "defined __wasi__",
            "Macos" => "defined __APPLE__",
            _ if self.is_musl => "defined __linux__ && !defined __GLIBC__",
            _ => "defined __GLIBC__",
        };
        let probe =
            format!("#include <stdio.h>\n#if !(defined __{}__ && {system})\n#error\n#endif\n", self.processor());
        let mut command = command(cc);
        command.args(cflags).args(["-E", "-xc", "-"]).stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null());
        let Ok(mut child) = command.spawn() else { return false };
        let is_read = child.stdin.take().is_some_and(|mut input| input.write_all(probe.as_bytes()).is_ok());
        child.wait().is_ok_and(|status| status.success()) && is_read
    }

    /// The C compilers to try: the one that the user has named, or else the usual ones.
    fn choices(&self, toolchain: &Toolchain) -> Vec<(Platform, Vec<String>)> {
        if self.is_plain() || toolchain.cc != ["cc"] {
            return vec![self.through(&toolchain.cc)];
        }
        let words = |command: &String| command.split(' ').map(String::from).collect::<Vec<_>>();
        self.candidates().iter().map(|command| self.through(&words(command))).collect()
    }

    /// The command of a C compiler that builds for this platform, and the platform as that compiler has it.
    pub fn find_compiler(&self, toolchain: &Toolchain) -> Result<(Platform, Vec<String>)> {
        let serves =
            |(platform, cc): &(Platform, Vec<_>)| self.is_plain() || platform.is_served_by(cc, &toolchain.cflags);
        self.choices(toolchain).into_iter().find(serves).ok_or_else(|| {
            let name = self.target.name() + if self.is_static { " with musl" } else { "" };
            let advice = format!("run `{}`, or name one with --cc", self.install_command());
            if toolchain.cc == ["cc"] {
                return Error::Usage(format!("found no C compiler for {name}; {advice}"));
            }
            let problem = format!("does not build for {name}; leave out --cc and CC to have one found");
            Error::CCompiler { command: toolchain.cc.join(" "), problem }
        })
    }

    /// As `find_compiler`, for C that will be compiled elsewhere, so that the compiler need not be here.
    pub fn guess_compiler(&self, toolchain: &Toolchain) -> (Platform, Vec<String>) {
        self.find_compiler(toolchain).unwrap_or_else(|_| self.choices(toolchain).swap_remove(0))
    }

    /// How to get a C compiler for it. zig has one for every target.
    fn install_command(&self) -> String {
        match self.target.os {
            "Wasi" => "apt install clang lld wasi-libc libclang-rt-dev-wasm32".into(),
            "Linux" if !self.is_musl => format!("apt install gcc-{}", self.c_name().replace('_', "-")),
            "Linux" if self.target == Target::default() => "apt install musl-tools".into(),
            _ => "conda install -c conda-forge zig".into(),
        }
    }

    /// Our flags for linking. The symbol table stays, since a panic's trace reads it.
    pub fn link_flags(&self, debug: bool) -> Vec<&'static str> {
        let mut flags = match self.target.os {
            "Macos" => return vec!["-Wl,-dead_strip"],
            // A stack that overflows then runs out of memory, and not into the program's data.
            "Wasi" => vec!["-Wl,--stack-first,-z,stack-size=8388608"],
            _ => vec!["-static-libgcc", "-Wl,--gc-sections,--as-needed,--eh-frame-hdr,-z,noexecstack"],
        };
        flags.extend(self.is_static.then_some("-static"));
        flags.extend((!debug && !self.is_zig).then_some(STRIP_DEBUG));
        flags
    }

    /// What follows the runtime on the linker's command line.
    pub fn libraries(&self, program: &CProgram) -> Vec<String> {
        let own: &[&str] = match self.target.os {
            "Wasi" => &[],
            "Macos" if program.uses_tls => &["-framework", "Security", "-framework", "CoreFoundation"],
            "Macos" => &[],
            _ if self.is_zig => &["-lm", "-lpthread", "-ldl", ZIG_LIBRARY],
            _ => &["-lm", "-lpthread", "-ldl"],
        };
        foreign::library_flags(program).into_iter().chain(own.iter().map(|&flag| flag.into())).collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn aimed(target: &str, is_static: bool, cc: &str) -> (String, String) {
        let options = Options { target: Target::named(target).unwrap(), is_static, ..Options::default() };
        let (platform, cc) = Platform::asked(&options).unwrap().through(&shlex::split(cc).unwrap());
        (platform.rust_name(), cc.into_iter().filter(|word| word.contains("target")).collect())
    }

    #[test]
    fn a_compiler_with_many_targets_is_told_which() {
        let is = |found: (String, String), rust: &str, flag: &str| assert_eq!(found, (rust.into(), flag.into()));
        is(aimed("arm64-linux", true, "zig cc"), "aarch64-unknown-linux-musl", "--target=aarch64-linux-musl");
        is(aimed("wasm32-wasi", false, "/opt/bin/clang-17"), "wasm32-wasip1", "--target=wasm32-wasi");
        is(aimed("wasm32-wasi", false, "clang --target=wasm32-wasip1"), "wasm32-wasip1", "--target=wasm32-wasip1");
        is(aimed("x64-linux", false, "musl-gcc"), "x86_64-unknown-linux-musl", "");
        is(aimed("x64-linux", true, "/home/zig/gcc"), "x86_64-unknown-linux-musl", "");
    }
}
