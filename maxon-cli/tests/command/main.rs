//! Uses the `maxon` command as a user would, each test in a directory and with a cache of its own.

mod build;
mod c_library;
mod embedding;
mod explain;
mod fixes;
mod format;
mod graph;
mod language_server;
mod operator;
mod other_runtime;
mod project;
mod research;
mod run;
mod targets;
mod testing;
mod toolchain;

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use tempfile::TempDir;

const MAXON: &str = env!("CARGO_BIN_EXE_maxon");

/// A program that prints `text`, which may interpolate.
fn printing(text: &str) -> String {
    format!("function main() returns ExitCode\n\tprint(\"{text}\")\n\treturn 0\nend 'main'\n")
}

struct Sandbox(TempDir);

#[derive(Debug)]
struct Finished {
    code: Option<i32>,
    stdout: String,
    stderr: String,
}

impl Sandbox {
    fn with(files: &[(&str, &str)]) -> Sandbox {
        let sandbox = Sandbox(tempfile::tempdir().unwrap());
        fs::create_dir(sandbox.path("")).unwrap();
        files.iter().for_each(|(name, text)| sandbox.write(name, text));
        sandbox
    }

    fn path(&self, name: &str) -> PathBuf {
        self.0.path().join("work").join(name)
    }

    fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), contents).unwrap();
    }

    fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// Runs a line of shell in the sandbox, with `maxon` on the path.
    fn sh(&self, line: &str) -> Finished {
        let path = format!("{}:{}", PathBuf::from(MAXON).parent().unwrap().display(), std::env::var("PATH").unwrap());
        let mut command = Command::new("sh");
        command.args(["-c", line]).current_dir(self.path("")).env("PATH", path);
        for variable in ["MAXON_RUN_CACHE_ROOT", "HOME", "TMPDIR"] {
            command.env(variable, self.0.path());
        }
        let output = command.env_remove("CFLAGS").env_remove("LDFLAGS").env_remove("MAKEFLAGS").output().unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Finished { code: output.status.code(), stdout: text(output.stdout), stderr: text(output.stderr) }
    }

    /// The stdout of a line that must succeed.
    #[track_caller]
    fn ok(&self, line: &str) -> String {
        let finished = self.sh(line);
        assert_eq!(finished.code, Some(0), "{line}: {finished:#?}");
        finished.stdout
    }

    /// Checks that a line exits with `code` and says `complaint` on stderr.
    #[track_caller]
    fn fails(&self, line: &str, code: i32, complaint: &str) {
        let finished = self.sh(line);
        assert!(finished.code == Some(code) && finished.stderr.contains(complaint), "{line}: {finished:#?}");
    }
}
