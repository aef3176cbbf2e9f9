//! The error index: each entry's program gets exactly that error, and its fix is accepted.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use libtest_mimic::{Failed, Trial};
use maxon_cli::syntax::Code;
use maxon_cli::{Entry, Error, Explanation, Format, Options, Project, Report, compile};

use crate::expectations::Expectations;

const FILE_MARK: &str = "// file: ";

pub fn trials(root: &Path) -> Vec<Trial> {
    let (snapshot, repository) = (root.join("refused/error-index.stderr"), root.join(".."));
    let with_examples = Explanation::all().filter(|entry| entry.fixed().is_some());
    let mut trials: Vec<_> = with_examples
        .map(|entry| Trial::test(format!("explain/{}", entry.code), move || fix_is_accepted(entry)))
        .collect();
    trials.push(Trial::test("explain/refusals", move || {
        let (rendered, faults): (Vec<_>, Vec<_>) = Explanation::all().filter_map(refusal).partition(Result::is_ok);
        if !faults.is_empty() {
            return Err(faults.into_iter().filter_map(Result::err).collect::<String>().into());
        }
        expect_test::expect_file![snapshot].assert_eq(&rendered.into_iter().flatten().collect::<String>());
        Ok(())
    }));
    trials.push(Trial::test("explain/complete", move || index_is_complete(&repository)));
    trials
}

fn report(entry: Explanation, program: &str) -> Option<Report> {
    let mut files = vec![("main.maxon", String::new())];
    for line in program.lines() {
        match (line.strip_prefix(FILE_MARK), files.last_mut()) {
            (None, Some((_, text))) => text.extend([line, "\n"]),
            (name, _) => files.extend(name.map(|name| (name, String::new()))),
        }
    }
    let project = Project::from_sources(files.into_iter().filter(|(_, text)| !text.is_empty()));
    let Expectations { target, defines, proves_sends, .. } =
        Expectations::of(&project).expect("the comments should be well formed");
    let has_main = entry.fixed().is_some_and(|fixed| fixed.contains("function main("));
    let entry = if has_main { Entry::Main } else { Entry::None };
    let options = Options { target, defines, entry, prove_sends: proves_sends, ..Options::default() };
    match compile(&project, &options).accepted() {
        Err(Error::Refused(report)) => Some(report),
        _ => None,
    }
}

fn fix_is_accepted(entry: Explanation) -> Result<(), Failed> {
    report(entry, &entry.fixed().unwrap_or_default()).map_or(Ok(()), |report| Err(report.render(Format::Human).into()))
}

/// The rendered error of an entry's refused program, or what is wrong with it.
fn refusal(entry: Explanation) -> Option<Result<String, String>> {
    Some(match report(entry, &entry.refused()?) {
        Some(report) if report.diagnostics.iter().map(|it| it.code).eq([entry.code]) => {
            Ok(report.render(Format::Human))
        }
        Some(report) => Err(format!("wanted only {}, got:\n{}", entry.code, report.render(Format::Short))),
        None => Err(format!("wanted {}, but it is accepted\n", entry.code)),
    })
}

/// The manual has a section for each code of the compiler's list, under the same title, and for no other.
fn index_is_complete(repository: &Path) -> Result<(), Failed> {
    let page = fs::read_to_string(repository.join("docs/errors.md"))?;
    let written: BTreeSet<_> = page.lines().filter_map(|line| line.strip_prefix("## ")).map(String::from).collect();
    let listed: BTreeSet<_> = Code::ALL.iter().map(|(code, title)| format!("{code}: {title}")).collect();
    let unmatched: Vec<_> = written.symmetric_difference(&listed).collect();
    if unmatched.is_empty() { Ok(()) } else { Err(format!("docs/errors.md and `Code` differ in {unmatched:?}").into()) }
}
