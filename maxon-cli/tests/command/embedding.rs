//! The library, as another crate calls it.

use std::process::Command;
use std::thread;

use maxon_cli::{Cache, Error, Format, Options, Project, Toolchain, compile};

use crate::printing;

#[test]
fn compilations_run_side_by_side() {
    let folder = tempfile::tempdir().unwrap();
    let toolchain = Toolchain::new(Cache::at(folder.path().join("cache")).unwrap());
    thread::scope(|scope| {
        for name in ["a", "b", "c", "d"] {
            let (program, toolchain) = (folder.path().join(name), &toolchain);
            scope.spawn(move || {
                let project = Project::from_sources([("main.maxon", printing(name))]);
                compile(&project, &Options::default()).build(toolchain, &program).unwrap();
                assert_eq!(Command::new(program).output().unwrap().stdout, name.as_bytes());
            });
        }
    });
}

#[test]
fn a_refusal_carries_its_diagnostics() {
    let compilation = compile(&Project::from_sources([("a.maxon", printing("{nothing}"))]), &Options::default());
    let Err(Error::Refused(report)) = compilation.to_c() else { panic!("it should be refused") };
    assert!(report.render(Format::Short).starts_with("error E2004: a.maxon:2:10: "));
}
