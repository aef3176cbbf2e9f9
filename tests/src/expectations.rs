//! What the comments of a test program say should happen.

use maxon_cli::{Project, Target};

#[derive(Clone, Default)]
pub struct Expectations {
    /// Each as `E3102 main.maxon:7`, or a bare code if it has no position. Sorted.
    pub errors: Vec<String>,
    /// The lines of stdout, unless anything will do.
    pub stdout: Option<Vec<String>>,
    /// Parts of stderr.
    pub stderr: Vec<String>,
    pub exit: i32,
    pub arguments: Vec<String>,
    pub stdin: String,
    pub environment: Vec<(String, String)>,
    pub defines: Vec<(String, String)>,
    pub target: Target,
    pub proves_sends: bool,
    /// The name of the C library that it is.
    pub library: Option<String>,
    /// The ways of running programs elsewhere that do not suit it.
    pub not_on: Vec<String>,
    pub runs: bool,
    pub on_all_backends: bool,
}

impl Expectations {
    pub fn of(project: &Project) -> Result<Expectations, String> {
        let mut expected = Expectations { stdout: Some(Vec::new()), runs: true, ..Expectations::default() };
        for file in &project.files {
            for (number, line) in (1..).zip(String::from_utf8_lossy(&file.bytes).lines()) {
                if let Some((_, text)) = line.split_once("//>") {
                    expected
                        .stdout
                        .iter_mut()
                        .for_each(|lines| lines.push(text.strip_prefix(' ').unwrap_or(text).into()));
                } else if let Some((_, codes)) = line.split_once("//~") {
                    expected
                        .errors
                        .extend(codes.split_whitespace().map(|code| format!("{code} {}:{number}", file.name)));
                } else if let Some((key, value)) = line.strip_prefix("// ").and_then(|rest| rest.split_once(": ")) {
                    expected
                        .set(key, value)
                        .ok_or_else(|| format!("line {number}: `{value}` is no value for `{key}`"))?;
                }
            }
        }
        expected.errors.sort();
        Ok(expected)
    }

    /// `None` if the value is malformed. An unknown key is just a comment.
    fn set(&mut self, key: &str, value: &str) -> Option<()> {
        let pair = || value.split_once('=').map(|(name, value)| (name.to_owned(), value.to_owned()));
        match (key, value) {
            ("error", _) => self.errors.push(value.into()),
            ("exit", _) => self.exit = value.parse().ok()?,
            ("stderr", _) => self.stderr.push(value.into()),
            ("args", _) => self.arguments.extend(value.split_whitespace().map(str::to_owned)),
            ("stdin", _) => self.stdin += &format!("{value}\n"),
            ("env", _) => self.environment.push(pair()?),
            ("define", _) => self.defines.push(pair()?),
            ("target", _) => self.target = Target::named(value)?,
            ("library", _) => self.library = Some(value.into()),
            ("not on", _) => self.not_on.extend(value.split_once(", ")?.0.split(" or ").map(str::to_owned)),
            ("stdout", "any") => self.stdout = None,
            ("run", "no") => self.runs = false,
            ("backends", "all") => self.on_all_backends = true,
            ("sends", "proved") => self.proves_sends = true,
            ("stdout" | "run" | "backends" | "sends", _) => return None,
            _ => {}
        }
        Some(())
    }
}
