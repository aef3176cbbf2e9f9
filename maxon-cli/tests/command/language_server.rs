//! `maxon lsp-server`, driven over its standard streams as an editor drives it.

mod assistance;

use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdin, ChildStdout, Command, Stdio};

use lsp_server::{Message, Notification, Request};
use serde_json::{Value, json};

use crate::{MAXON, Sandbox};

const SHAPES: &str = "\
/// A place on the page.
export type Point
	export var x as Real
	var secret as Real

	/// The top left corner.
	export static function origin() returns Self
		return Self{x: 0.0, secret: 0.0}
	end 'origin'

	export function shifted(by Real) returns Real
		return x + secret + by
	end 'shifted'
end 'Point'
";

struct Editor {
    sandbox: Sandbox,
    server: Child,
    input: ChildStdin,
    output: BufReader<ChildStdout>,
    /// The text of `main.maxon`, which is the open document.
    text: String,
}

impl Editor {
    fn start(files: &[(&str, &str)]) -> Editor {
        Editor::start_with(files, json!({}))
    }

    fn start_with(files: &[(&str, &str)], capabilities: Value) -> Editor {
        let sandbox = Sandbox::with(files);
        let mut server =
            Command::new(MAXON).arg("lsp-server").stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (input, output) = (server.stdin.take().unwrap(), BufReader::new(server.stdout.take().unwrap()));
        let mut editor = Editor { sandbox, server, input, output, text: String::new() };
        editor.request("initialize", json!({"capabilities": capabilities, "rootUri": editor.uri("")}));
        editor.notify("initialized", json!({}));
        editor
    }

    fn uri(&self, name: &str) -> String {
        format!("file://{}", self.sandbox.path(name).display()).replace(' ', "%20")
    }

    fn notify(&mut self, method: &str, params: Value) {
        Message::from(Notification::new(method.into(), params)).write(&mut self.input).unwrap();
    }

    fn receive(&mut self) -> Value {
        let mut header = String::new();
        while !header.ends_with("\r\n\r\n") {
            assert_ne!(self.output.read_line(&mut header).unwrap(), 0, "the server has ended");
        }
        let length = header.trim().trim_start_matches("Content-Length: ").parse().unwrap();
        serde_json::from_reader(self.output.by_ref().take(length)).unwrap()
    }

    fn request(&mut self, method: &str, params: Value) -> Value {
        Message::from(Request::new(1.into(), method.into(), params)).write(&mut self.input).unwrap();
        self.receive_until(|message| message["id"] == 1)
    }

    fn receive_until(&mut self, is_wanted: impl Fn(&Value) -> bool) -> Value {
        std::iter::repeat_with(|| self.receive()).find(is_wanted).unwrap()
    }

    /// The next diagnostics that are published for a file.
    fn await_diagnostics(&mut self, uri: &str) -> Vec<Value> {
        self.receive_until(|message| message["params"]["uri"] == uri)["params"]["diagnostics"]
            .as_array()
            .unwrap()
            .clone()
    }

    fn await_codes(&mut self, uri: &str) -> Vec<String> {
        self.await_diagnostics(uri).iter().map(|diagnostic| diagnostic["code"].as_str().unwrap().into()).collect()
    }

    /// Gives the document a text, and returns its diagnostics.
    fn edit(&mut self, text: &str) -> Vec<Value> {
        let document = json!({"uri": self.uri("main.maxon"), "languageId": "maxon", "version": 1, "text": text});
        let method = if self.text.is_empty() { "textDocument/didOpen" } else { "textDocument/didChange" };
        self.text = text.into();
        self.notify(method, json!({"textDocument": document, "contentChanges": [{"text": text}]}));
        self.await_diagnostics(&self.uri("main.maxon"))
    }

    fn codes(&mut self, text: &str) -> Vec<String> {
        self.edit(text).iter().map(|diagnostic| diagnostic["code"].as_str().unwrap().into()).collect()
    }

    /// Asks about the position just past the first `before` in the document.
    fn ask(&mut self, method: &str, before: &str) -> Value {
        let response = self.ask_with(method, before, json!({}));
        assert_eq!(response["error"], Value::Null, "{method} after {before:?}");
        response["result"].clone()
    }

    /// The whole response, to a request that has these further parameters.
    fn ask_with(&mut self, method: &str, before: &str, more: Value) -> Value {
        let prefix = &self.text[..self.text.find(before).unwrap() + before.len()];
        let character = prefix.rsplit('\n').next().unwrap().encode_utf16().count();
        let position = json!({"line": prefix.matches('\n').count(), "character": character});
        let mut params = json!({
            "textDocument": {"uri": self.uri("main.maxon")},
            "position": position,
            "range": {"start": position, "end": position},
            "context": {"diagnostics": [], "includeDeclaration": true, "triggerKind": 1, "isRetrigger": false},
            "options": {"tabSize": 4, "insertSpaces": false},
        });
        params.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
        self.request(&format!("textDocument/{method}"), params)
    }

    /// Each place that a renaming would change, as `file:line`, or the reason why it is refused.
    fn rename(&mut self, before: &str, name: &str) -> Result<String, String> {
        let response = self.ask_with("rename", before, json!({"newName": name}));
        if let Some(reason) = response["error"]["message"].as_str() {
            return Err(reason.into());
        }
        let mut places = Vec::new();
        for (uri, edits) in response["result"]["changes"].as_object().into_iter().flatten() {
            let file = uri.rsplit('/').next().unwrap().trim_end_matches(".maxon");
            let lines =
                edits.as_array().unwrap().iter().map(|edit| edit["range"]["start"]["line"].as_u64().unwrap() + 1);
            places.extend(lines.map(|line| format!("{file}:{line}")));
        }
        Ok(places.join(" "))
    }

    fn send_raw(&mut self, body: &str) {
        write!(self.input, "Content-Length: {}\r\n\r\n{body}", body.len()).unwrap();
    }

    fn completions(&mut self, line: &str, before: &str) -> Vec<String> {
        self.edit(&in_main(&format!("let point = Point.origin()\n\t{line}")));
        let items = self.ask("completion", before);
        items.as_array().into_iter().flatten().map(|item| item["label"].as_str().unwrap().into()).collect()
    }

    fn exit(mut self) -> Option<i32> {
        self.notify("exit", Value::Null);
        self.server.wait().unwrap().code()
    }
}

fn in_main(lines: &str) -> String {
    format!("function main() returns ExitCode\n\t{lines}\n\treturn 0\nend 'main'\n")
}

fn range(line: u32, start: u32, end: u32) -> Value {
    json!({"start": {"line": line, "character": start}, "end": {"line": line, "character": end}})
}

#[test]
fn the_exit_code_says_whether_it_was_shut_down() {
    assert_eq!(Editor::start(&[]).exit(), Some(1));
    let mut editor = Editor::start(&[]);
    assert_eq!(editor.request("maxon/unheardOf", json!({}))["error"]["code"], -32601);
    assert_eq!(editor.request("textDocument/hover", json!({"position": 3}))["error"]["code"], -32602);
    assert_eq!(editor.request("shutdown", Value::Null)["error"], Value::Null);
    assert_eq!(editor.exit(), Some(0));
}

#[test]
fn diagnostics_follow_the_text_and_go_with_it() {
    let mut editor = Editor::start(&[("plane figures/shapes.maxon", SHAPES)]);
    assert!(editor.edit(&in_main("print(\"{Point.origin().x}\")")).is_empty());
    let unknown = editor.edit(&in_main("print(\"😀é{nope}\")"));
    assert_eq!((&unknown[0]["code"], &unknown[0]["range"]), (&json!("E2004"), &range(1, 12, 16)));
    let moved = editor.edit(&in_main("var a = [1]\n\tlet b = a\n\tprint(\"{a.count()}{b.count()}\")"));
    assert_eq!(moved[0]["code"], "E3102");
    assert_eq!(moved[0]["relatedInformation"][0]["location"]["range"]["start"]["line"], 2);
    editor.notify("textDocument/didClose", json!({"textDocument": {"uri": editor.uri("main.maxon")}}));
    assert_eq!(editor.await_codes(&editor.uri("main.maxon")), [""; 0]);
    editor.exit();
}

#[test]
fn scripts_in_one_directory_are_separate_programs() {
    let mut editor = Editor::start(&[("other.maxon", &in_main("print(\"other\")"))]);
    assert!(editor.edit(&in_main("print(\"this\")")).is_empty());
    editor.sandbox.write("project.maxon", "");
    assert_eq!(editor.await_codes(&editor.uri("other.maxon")), ["E3006"]);
    editor.exit();
}

#[test]
fn names_lead_to_their_declarations() {
    let mut editor = Editor::start(&[("plane figures/shapes.maxon", SHAPES)]);
    editor.edit(&in_main("let point = Point.origin()\n\tprint(\"😀{point.x} {[1].isEmpty()}\")"));
    let mut hover = |before| editor.ask("hover", before)["contents"]["value"].clone();
    assert_eq!(
        hover("Point.ori"),
        "```maxon\nexport static function origin() returns Self\n```\n\nThe top left corner."
    );
    assert_eq!(hover("{poi"), "```maxon\npoint Point\n```");
    assert!(hover("\tpri").as_str().unwrap().starts_with("```maxon\npublic function print(value String)\n```"));
    let field = json!({"uri": editor.uri("plane figures/shapes.maxon"), "range": range(2, 12, 13)});
    assert_eq!(editor.ask("definition", "{point.x"), field);
    assert_eq!(editor.ask("definition", "{poi")["range"], range(1, 5, 10));
    let uses = editor.ask("references", "{point.x");
    assert_eq!(uses.as_array().unwrap().len(), 4, "the declaration, the literal, `shifted` and `main`");
    editor.exit();
}

#[test]
fn members_are_offered_in_half_typed_code() {
    let mut editor = Editor::start(&[("shapes.maxon", SHAPES)]);
    for line in ["point.", "point.sh", "if point.", "print(\"é{point.", "print(\"{point.}\")", "let y = max(1, point."]
    {
        assert_eq!(editor.completions(line, "point."), ["shifted", "x", "clone"], "{line}");
    }
    assert_eq!(editor.completions("_ =  Point.", "  Point."), ["origin"]);
    assert!(editor.completions("Ordering.", "Ordering.").contains(&"lessThan".into()));
    let of_text = editor.completions("\"a b\".split(\" \").", "\").");
    assert!(of_text.contains(&"filter".into()) && of_text.iter().all(|name| !name.starts_with("__")), "{of_text:?}");
    editor.exit();
}

#[test]
fn structure_and_edits() {
    let mut editor = Editor::start(&[]);
    editor.edit(&in_main("let idle = 3\n\tlet took = [1].count()\n\tif true 'always'\n  print(\"x\")\n\tend 'always'"));
    assert_eq!(editor.ask("documentSymbol", "")[0]["name"], "main");
    assert_eq!(editor.ask("foldingRange", ""), json!([{"startLine": 0, "endLine": 6}, {"startLine": 3, "endLine": 4}]));
    assert_eq!(editor.ask("linkedEditingRange", "true 'al")["ranges"], json!([range(3, 10, 16), range(5, 6, 12)]));
    let uri = editor.uri("main.maxon");
    assert!(editor.ask("formatting", "")[0]["newText"].as_str().unwrap().contains("\t\tprint(\"x\")"));
    let mut fix = |before| editor.ask("codeAction", before)[0]["edit"]["changes"][&uri][0].clone();
    assert_eq!(fix("let took"), json!({"range": range(2, 1, 9), "newText": "_"}));
    assert_eq!(fix("let idle")["range"]["end"], json!({"line": 2, "character": 0}));
    let tokens = editor.ask("semanticTokens/full", "");
    assert_eq!(tokens["data"].as_array().unwrap()[..10], [0, 0, 8, 0, 0, 0, 9, 4, 5, 0]);
    editor.exit();
}

#[test]
fn every_request_survives_unfinished_text() {
    let whole = format!(
        "/* é\n😀 */\n{SHAPES}{}",
        in_main("for p in [Point.origin()] 'é'\n\t\tprint(\"😀{p.x:4}\")\n\tend 'é'")
    );
    let mut editor = Editor::start(&[]);
    for (cut, _) in whole.char_indices().skip(1).step_by(13) {
        editor.edit(&whole[..cut]);
        for method in ["hover", "completion", "documentSymbol", "foldingRange", "semanticTokens/full", "formatting"] {
            editor.ask(method, &whole[..cut]);
        }
        assert_ne!(editor.rename(&whole[..cut], "other").err().as_deref(), Some("the compiler failed on this text"));
    }
    editor.exit();
}

const RENAMED: &str = "\
interface Sized
	function size(unit Real) returns Real
end 'Sized'

type Box uses Item implements Sized
	export var item as Item
	static let limit = 3

	static function of(first Item) returns Self
		self.item = first
		return Self{}
	end 'of'

	function size(unit Real) returns Real
		return unit
	end 'size'
end 'Box'

union Shape
	rectangle(width Real, height Real)
end 'Shape'

function measure(sized Sized, scale Real) returns Real
	let extra = 1.0
	for n in 0 upto Box.limit 'outer'
		while n > 1 'inner'
			break 'outer'
		end 'inner'
	end 'outer'
	return sized.size(scale) + extra
end 'measure'

function main() returns ExitCode
	let shape = Shape.rectangle(1.0, height: Point.origin().shifted(2.0))
	print(\"{measure(Box.of(1), scale: 2.0)} {shape} {Shape.rectangle.name}\")
	return 0
end 'main'
";

#[test]
fn renaming_reaches_every_use() {
    let mut editor = Editor::start(&[("shapes.maxon", SHAPES)]);
    assert_eq!(editor.codes(RENAMED), [""; 0]);
    let mut lines = |before| editor.rename(before, "other").unwrap().replace("main:", "");
    assert_eq!(lines("origin().shi"), "34 shapes:11 shapes:13");
    assert_eq!(lines("height: Poi"), "34 shapes:2 shapes:14");
    assert_eq!(lines("sized.si"), "2 14 16 30");
    assert_eq!(lines("end 'meas"), "23 31 35");
    assert_eq!(lines("Sized, sca"), "23 30 35");
    assert_eq!(lines("Real, hei"), "20 34");
    assert_eq!(lines("\trectan"), "20 34 35");
    assert_eq!(lines("var it"), "6 10");
    assert_eq!(lines("Box.lim"), "7 25");
    assert_eq!(lines("uses It"), "5 6 9");
    assert_eq!(lines("limit 'ou"), "25 27 29");
    editor.exit();
}

#[test]
fn renaming_is_refused_with_the_reason() {
    let mut editor = Editor::start(&[("shapes.maxon", SHAPES)]);
    editor.edit(RENAMED);
    let mut reason = |before, name| editor.rename(before, name).unwrap_err();
    assert_eq!(reason("\tpri", "say"), "`print` gets its name from the language or its library");
    assert_eq!(reason("let ext", "two words"), "`two words` is not a name");
    assert!(reason("let ext", "scale").contains("main.maxon:"));
    assert!(reason("function mai", "start").contains("no `main`"));
    assert!(reason("sized.si", "toString").contains("the language itself calls"));
    editor.edit(&format!("{RENAMED}#if os(Windows)\nlet spare = Box.limit\n#endif\n"));
    assert!(editor.rename("Box.lim", "most").unwrap_err().contains("main.maxon:39"));
    editor.edit(&format!(
        "let step = 2\n{}",
        in_main("let n = 1\n\tprint(\"{step}\")\n\tif n > 0 'a'\n\t\tlet m = 3\n\t\tprint(\"{m}{step}\")\n\tend 'a'")
    ));
    assert_eq!(
        editor.rename("let m", "step").unwrap_err(),
        "the `step` at main.maxon:7 would then mean something else"
    );
    editor.exit();
}

#[test]
fn a_malformed_message_costs_only_itself() {
    let mut editor = Editor::start(&[]);
    editor.send_raw("{\"jsonrpc\": ");
    assert_eq!(editor.receive()["error"]["code"], -32700);
    editor.send_raw("[1]");
    assert_eq!(editor.receive()["error"]["code"], -32600);
    write!(editor.input, "nonsense\r\n\r\n").unwrap();
    let document = json!({"uri": editor.uri("main.maxon"), "languageId": "maxon", "version": 1, "text": in_main("print(\"HALF{nope}\")")});
    let opened = json!({"jsonrpc": "2.0", "method": "textDocument/didOpen", "params": {"textDocument": document}});
    editor.send_raw(&opened.to_string().replace("HALF", "\\ud83d\\ud83d\\ude00"));
    assert_eq!(editor.receive()["params"]["diagnostics"][0]["range"], range(1, 12, 16));
    editor.exit();
}

#[test]
fn paths_need_not_be_escaped() {
    let mut editor = Editor::start(&[("[v2] a|b/shapes.maxon", SHAPES), ("[v2] a|b/project.maxon", "")]);
    assert_eq!(editor.codes(&in_main("print(\"{Point.origin().x}\")")), [""; 0]);
    let uri = format!("file://{}", editor.sandbox.path("[v2] a|b/é.maxon").display());
    let document = json!({"uri": uri, "languageId": "maxon", "version": 1, "text": "let a = Point.nope()\n"});
    editor.notify("textDocument/didOpen", json!({"textDocument": document}));
    assert_eq!(editor.await_codes(&uri), ["E3004"]);
    editor.exit();
}

#[test]
fn positions_are_the_editors() {
    let mut editor = Editor::start(&[]);
    assert_eq!(editor.edit("\u{feff}let a = nope\n")[0]["range"], range(0, 9, 13));
    assert_eq!(editor.edit("/* one\rtwo */\nlet a = nope\n")[0]["range"], range(2, 8, 12));
    editor.edit(&in_main("let idle = 3"));
    let only = |kind| json!({"context": {"diagnostics": [], "only": [kind]}});
    assert_eq!(editor.ask_with("codeAction", "let idle", only("refactor"))["result"], json!([]));
    assert_eq!(editor.ask_with("codeAction", "let idle", only("quickfix"))["result"][0]["kind"], "quickfix");
    editor.exit();
}

#[test]
fn faults_are_not_cleared_after_a_file_is_opened_under_another_spelling() {
    let text = in_main("print(nope)");
    let mut editor = Editor::start(&[("project.maxon", ""), ("main.maxon", &text)]);
    let uri = editor.uri("main.maxon");
    assert_eq!(editor.await_diagnostics(&uri).len(), 1);

    let respelt = uri.replace("main.maxon", "%6dain.maxon");
    let document = json!({"uri": respelt, "languageId": "maxon", "version": 1, "text": text});
    editor.notify("textDocument/didOpen", json!({"textDocument": document}));
    let mut next = || {
        let sent = editor.receive_until(|message| message["method"] == "textDocument/publishDiagnostics");
        (sent["params"]["uri"].as_str().unwrap().to_owned(), sent["params"]["diagnostics"].as_array().unwrap().len())
    };
    assert_eq!([next(), next()], [(uri, 0), (respelt, 1)]);
}
