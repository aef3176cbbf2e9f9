//! `project.maxon`: a program that is run to learn what to build.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};
use std::{fs, slice};

use maxon_cli::{Entry, Error, Language, Options, Project, Result, cached_executable};
use serde::Deserialize;

use crate::arguments::Build;
use crate::console::Console;
use crate::settings::{Settings, definition};

const MANIFEST: &str = "project.maxon";
/// How many manifests may hand a build on to another.
const MAX_DELEGATIONS: usize = 8;

/// One build, as the library's `Build` describes it.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Described {
    name: String,
    output: PathBuf,
    sources: Vec<PathBuf>,
    /// Read only so that a value of another type is refused: there is no debug side file to leave out.
    #[serde(rename = "debug_info")]
    _debug_info: bool,
    version: String,
    defines: Vec<String>,
    /// The directory whose manifest has the real description.
    directory: PathBuf,
    /// Which of that manifest's targets is meant.
    target: String,
}

/// A file that is a program by itself, started in one of its functions.
pub struct Script<'a> {
    pub directory: &'a Path,
    pub file: &'a str,
    pub entry: &'a str,
}

/// Replaces a request for the manifest's build, or for one of its targets, by one that names paths.
pub fn resolve(request: Build, console: &Console) -> Result<Build> {
    let here = Path::new("");
    let word = match request.paths.as_slice() {
        [] if !Path::new(MANIFEST).is_file() => {
            return Err(Error::Usage(format!(
                "there is no {MANIFEST} here; usage: maxon build <path>... [-o <output>]"
            )));
        }
        [] => String::new(),
        [word] if Path::new(MANIFEST).is_file() && may_name_target(word) => word.to_string_lossy().into_owned(),
        _ => return Ok(request),
    };
    let targets = targets(here, &request.settings, console)?;
    if !word.is_empty() && Path::new(&word).exists() && targets.iter().all(|target| target.name != word) {
        return Ok(request);
    }
    choose(targets, &word, here)?.into_request(here, request, console)
}

fn may_name_target(word: &Path) -> bool {
    word.is_relative() && (Language::of(word).is_none() || !word.is_file())
}

/// Runs the manifest in `directory`.
fn targets(directory: &Path, settings: &Settings, console: &Console) -> Result<Vec<Described>> {
    let (status, described) = Script { directory, file: MANIFEST, entry: "build" }.run(&[], settings, console)?;
    let manifest = directory.join(MANIFEST);
    if !status.success() {
        return Err(Error::Usage(format!("{} failed ({status})", manifest.display())));
    }
    if described.is_empty() {
        return Err(Error::Usage(format!("{} describes no build; call `Build.build` in it", manifest.display())));
    }
    Ok(described)
}

/// The target called `name`, or the only one if `name` is empty.
fn choose(mut targets: Vec<Described>, name: &str, directory: &Path) -> Result<Described> {
    let only = (name.is_empty() && targets.len() == 1).then_some(0);
    if let Some(position) = only.or_else(|| targets.iter().position(|target| !name.is_empty() && target.name == name)) {
        return Ok(targets.swap_remove(position));
    }
    let names: String = targets.iter().map(|target| format!("\n  {}", target.name)).collect();
    let problem = if name.is_empty() { "name a target".into() } else { format!("no target or path is called {name}") };
    Err(Error::Usage(format!("{problem}; {} has these:{names}", directory.join(MANIFEST).display())))
}

impl Script<'_> {
    /// Compiles it for this machine and runs it in its directory. Returns how it ended, and what it described.
    pub fn run(
        &self,
        arguments: &[OsString],
        settings: &Settings,
        console: &Console,
    ) -> Result<(ExitStatus, Vec<Described>)> {
        let path = self.directory.join(self.file);
        let options = Options { entry: Entry::Function(self.entry.into()), ..Options::default() };
        let (project, toolchain) = (Project::load(slice::from_ref(&path))?, settings.own_toolchain(console)?);
        let program = console.with_progress(|| cached_executable(&project, &options, &toolchain))?;

        let description = tempfile::NamedTempFile::new().map_err(Error::io("create", "a temporary file"))?;
        let mut command = Command::new(program);
        command.args(arguments).current_dir(Path::new(".").join(self.directory));
        let status =
            command.env("MAXON_BUILD_DESCRIPTION", description.path()).status().map_err(Error::io("run", &path))?;
        let text = fs::read_to_string(description.path()).map_err(Error::io("read", description.path()))?;
        let described = match text.trim_start().bytes().next().filter(|_| status.success()) {
            None => Ok(Vec::new()),
            Some(b'[') => serde_json::from_str(&text),
            Some(_) => serde_json::from_str(&text).map(|one| vec![one]),
        };
        Ok((
            status,
            described
                .map_err(|error| Error::Usage(format!("{} describes its build wrongly: {error}", path.display())))?,
        ))
    }
}

impl Described {
    /// Fills `request` in from this description, which came from `directory`. What the request already says wins.
    pub fn into_request(mut self, directory: &Path, mut request: Build, console: &Console) -> Result<Build> {
        let (mut directory, mut defines) = (directory.to_owned(), Vec::new());
        for _ in 0..=MAX_DELEGATIONS {
            defines.splice(0..0, self.validated_defines()?);
            if self.sources.is_empty() {
                directory.push(&self.directory);
                self = choose(targets(&directory, &request.settings, console)?, &self.target, &directory)?;
                continue;
            }
            request.paths = self.sources.iter().map(|source| directory.join(source)).collect();
            let has_output = !self.output.as_os_str().is_empty() && request.emit.is_none();
            request.output = request.output.or_else(|| has_output.then(|| directory.join(&self.output)));
            for (name, value) in defines.into_iter().rev() {
                if request.settings.defines.iter().all(|(given, _)| *given != name) {
                    request.settings.defines.push((name, value));
                }
            }
            return Ok(request);
        }
        Err(Error::Usage(format!(
            "manifests delegate more than {MAX_DELEGATIONS} levels deep, at {}",
            directory.display()
        )))
    }

    fn validated_defines(&self) -> Result<Vec<(String, String)>> {
        let refuse = |problem: &str| Error::Usage(format!("the build `{}` {problem}", self.name));
        let is_number = |part: &str| !part.is_empty() && part.bytes().all(|byte| byte.is_ascii_digit());
        match (self.sources.is_empty(), self.directory.as_os_str().is_empty()) {
            (true, true) => return Err(refuse("has no sources")),
            (false, false) => return Err(refuse("has both sources and a directory to delegate to")),
            _ if !self.version.is_empty() && !self.version.split('.').all(is_number) => {
                return Err(refuse("has a version that is not numbers between dots"));
            }
            _ => {}
        }
        let define = |text: &String| definition(text).map_err(|advice| refuse(&format!("defines `{text}`; {advice}")));
        self.defines.iter().map(define).collect()
    }
}
