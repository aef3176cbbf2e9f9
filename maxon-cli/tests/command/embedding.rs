//! The library, as another crate calls it.

use std::process::Command;
use std::sync::Arc;
use std::thread;

use lsp_server::{Connection, Notification, Request};
use maxon_cli::mir::{FunctionView, Rule};
use maxon_cli::syntax::Code;
use maxon_cli::{Cache, Diagnostic, Error, Format, Options, Project, Toolchain, compile, lsp};
use serde_json::json;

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

#[derive(Debug)]
struct NoFunctions;

impl Rule for NoFunctions {
    fn check_function(&self, view: &FunctionView<'_>) -> Vec<Diagnostic> {
        vec![Diagnostic::new(Code(8001), view.function.span, "no functions, please")]
    }
}

#[test]
fn the_language_server_applies_an_embedders_rules_once_to_keystrokes_that_have_queued_up() {
    let (server, editor) = Connection::memory();
    let notify = |method: &str, params| editor.sender.send(Notification::new(method.into(), params).into()).unwrap();
    editor.sender.send(Request::new(1.into(), "initialize".into(), json!({"rootUri": "file:///a b"})).into()).unwrap();
    let document = |version| json!({"uri": "untitled:a", "languageId": "maxon", "version": version, "text": ""});
    notify("textDocument/didOpen", json!({"textDocument": document(0)}));
    for version in 1..=30 {
        notify(
            "textDocument/didChange",
            json!({"textDocument": document(version), "contentChanges": [{"text": printing("hi")}]}),
        );
    }
    let options = Options { rules: vec![Arc::new(NoFunctions)], ..Options::default() };
    let serving = thread::spawn(move || lsp::serve(&server, &options).unwrap());
    let published = serde_json::to_value(editor.receiver.iter().nth(1).unwrap()).unwrap();
    assert_eq!(
        (&published["params"]["version"], &published["params"]["diagnostics"][0]["code"]),
        (&json!(30), &json!("E8001"))
    );
    notify("exit", json!(null));
    serving.join().unwrap();
}
