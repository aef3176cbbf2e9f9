//! A program to try, and the search for them.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::path::{Path, PathBuf};

use maxon_cli::{File, Language, Project, Target};
use walkdir::WalkDir;

use crate::expectations::Expectations;

#[derive(Clone)]
pub struct Case {
    pub name: String,
    pub project: Project,
    pub expected: Expectations,
    /// Where its rendered diagnostics are kept.
    pub snapshot: Option<PathBuf>,
    /// Without a `main` it is only checked.
    pub has_main: bool,
}

/// The programs in `root/folder`, named by their paths from `root`.
pub fn under(root: &Path, folder: &str) -> Vec<Case> {
    let mut cases = Vec::new();
    let mut entries = WalkDir::new(root.join(folder)).min_depth(1).sort_by_file_name().into_iter();
    while let Some(entry) = entries.next() {
        let path = entry.expect("the test directory should be readable").into_path();
        if ["main.maxon", "main.atoll"].iter().any(|main| path.join(main).is_file()) {
            entries.skip_current_dir();
        } else if Language::of(&path).is_none() {
            continue;
        }
        let mut project = Project::load(&[&path]).expect("a test should be readable");
        project.files.iter_mut().for_each(|file| file.path = file.name.clone().into());
        let name = path.strip_prefix(root).expect("the walk stays under its root").display().to_string();
        cases.push(Case { snapshot: Some(path.with_extension("stderr")), ..Case::new(name, project) });
    }
    cases
}

/// An example is run only if it says what it prints, since some are servers.
pub fn examples(repository: &Path) -> Vec<Case> {
    let mut cases = under(repository, "examples");
    for case in &mut cases {
        case.expected.runs &= case.expected.stdout.as_ref().is_some_and(|lines| !lines.is_empty());
    }
    cases
}

impl Case {
    pub fn new(name: String, project: Project) -> Case {
        let expected = Expectations::of(&project).unwrap_or_else(|fault| panic!("{name}: {fault}"));
        Case { name, project, has_main: expected.library.is_none(), expected, snapshot: None }
    }

    pub fn is_built(&self) -> bool {
        self.has_main && self.expected.errors.is_empty() && self.expected.target == Target::default()
    }

    pub fn is_executed(&self) -> bool {
        self.is_built() && self.expected.runs
    }

    /// True for one case in `every`. Adding a case does not change which others are picked.
    pub fn is_sampled(&self, purpose: &str, every: u64) -> bool {
        let mut hasher = DefaultHasher::new();
        (purpose, &self.name).hash(&mut hasher);
        hasher.finish().is_multiple_of(every)
    }

    /// The same program as an editor on Windows might save it.
    pub fn resaved(&self) -> Case {
        let resave = |file: &File| {
            let Ok(text) = str::from_utf8(&file.bytes) else { return file.clone() };
            let respace = |line: &str| {
                let code = line.trim_start_matches('\t');
                "  ".repeat(line.len() - code.len()) + code
            };
            let lines: Vec<_> = text.trim_start_matches('\u{feff}').lines().map(respace).collect();
            File { bytes: format!("\u{feff}{}", lines.join("\r\n")).into(), ..file.clone() }
        };
        Case {
            project: Project { files: self.project.files.iter().map(resave).collect(), ..self.project.clone() },
            snapshot: None,
            ..self.clone()
        }
    }
}
