//! What the server offers while code is being written: names, signatures, hints and fixes, across the project.

use std::fs;

use serde_json::{Value, json};

use super::{Editor, SHAPES, in_main, range};

const MIX: &str = "\
/// Blends two shades.
function mix(first Real, second Real, share Real = 0.5) returns Real
	return first * share + second
end 'mix'
";

fn texts(list: &Value, key: &str) -> Vec<String> {
    list.as_array().into_iter().flatten().map(|item| item[key].as_str().unwrap().into()).collect()
}

impl Editor {
    /// Puts a line into `main`, and asks about the place that `|` marks in it.
    fn ask_in(&mut self, method: &str, line: &str) -> Value {
        let text = format!("{MIX}{}", in_main(&format!("let point = Point.origin()\n\t{line}\n\tlet later = 1")));
        self.edit(&text.replace('|', ""));
        self.ask(method, text.split('|').next().unwrap())
    }
}

#[test]
fn names_and_labels_are_offered_nearest_first() {
    let mut editor = Editor::start(&[("shapes.maxon", SHAPES)]);
    let mut offers = |line| texts(&editor.ask_in("completion", line)["items"], "label");
    for line in ["poi|", "if poi|", "print(\"{poi|}\")", "print(\"{poi|", "_ = mix(poi|", "let y = 1 + poi|nt"] {
        assert_eq!(offers(line)[..2], ["point", "Point"], "{line}");
    }
    let all = offers("|");
    assert!(["point", "mix", "print", "while"].iter().all(|name| all.contains(&name.to_string())), "{all:?}");
    assert!(all.iter().all(|name| name != "later" && name != "first" && !name.starts_with("__")), "{all:?}");
    assert_eq!(offers("_ = [1].map(function(item) gives ite|)")[0], "item");
    assert_eq!(offers("_ = mix(1.0, |")[..3], ["second:", "share:", "point"]);
    assert_eq!(offers("_ = mix(1.0, share: 0.1, s|)")[0], "second:");
    assert_eq!(offers("_ = \"a\".replace(\"a\", |)")[0], "with:");
    assert_eq!([offers("// poi|"), offers("print(\"poi|\")")], [[""; 0]; 2]);

    editor.edit(&SHAPES.replace("x + secret + by", "sec"));
    assert_eq!(editor.ask("completion", "return sec")["items"][0]["label"], "secret");
    editor.edit("function f(a Ordering)\nend 'f'\n");
    assert!(texts(&editor.ask("completion", "a Ord")["items"], "label").contains(&"Ordering".into()));
    editor.exit();
}

#[test]
fn a_call_shows_its_parameters() {
    let mut editor = Editor::start(&[("shapes.maxon", SHAPES)]);
    let mut current = |line| {
        let help = editor.ask_in("signatureHelp", line);
        let signature = &help["signatures"][help["activeSignature"].as_u64()? as usize];
        let offsets = &signature["parameters"][help["activeParameter"].as_u64()? as usize]["label"];
        Some(signature["label"].as_str()?[offsets[0].as_u64()? as usize..offsets[1].as_u64()? as usize].to_owned())
    };
    assert_eq!(current("_ = mix(|").unwrap(), "first Real");
    assert_eq!(current("_ = mix(max(1.0, 2.0), |)").unwrap(), "second Real");
    assert_eq!(current("_ = mix(1.0,\n\t\tshare: (1.0 + |").unwrap(), "share Real = 0.5");
    assert_eq!(current("if point.shifted(|").unwrap(), "by Real");
    assert_eq!(current("_ = mix(1.0, second: 2.0)|"), None);
    assert_eq!(
        editor.ask_in("signatureHelp", "mix(|")["signatures"][0]["documentation"]["value"],
        "Blends two shades."
    );
    editor.exit();
}

#[test]
fn names_are_found_in_the_file_and_in_the_project() {
    let mut editor = Editor::start(&[("shapes.maxon", SHAPES)]);
    editor.edit(&in_main("var n = Point.origin().x\n\tn = n + 1.0\n\tprint(\"{n}\")"));
    let found = editor.ask("documentHighlight", "var n");
    let kinds: Vec<_> = found.as_array().unwrap().iter().map(|it| it["kind"].as_u64().unwrap()).collect();
    assert_eq!((kinds, &found[2]["range"]), (vec![3, 3, 2, 2], &range(2, 5, 6)));
    let mut search = |query| editor.request("workspace/symbol", json!({"query": query}))["result"].clone();
    assert_eq!(texts(&search("in"), "name"), ["main", "Point", "origin"]);
    let method = search("SHFT");
    assert_eq!((&method[0]["containerName"], &method[0]["location"]["range"]), (&json!("Point"), &range(10, 17, 24)));
    editor.exit();
}

#[test]
fn the_library_can_be_read_and_followed() {
    let mut editor = Editor::start(&[]);
    editor.edit(&in_main("print(\"{[1].isEmpty()}\")"));
    let place = editor.ask("definition", "isEmp");
    let path = place["uri"].as_str().unwrap().strip_prefix("file://").unwrap().to_owned();
    let (text, line) = (fs::read_to_string(&path).unwrap(), place["range"]["start"]["line"].as_u64().unwrap());
    assert!(text.lines().nth(line as usize).unwrap().contains("function isEmpty("));
    assert!(fs::metadata(&path).unwrap().permissions().readonly());

    let document = json!({"uri": place["uri"], "languageId": "maxon", "version": 1, "text": text});
    editor.notify("textDocument/didOpen", json!({"textDocument": document}));
    assert_eq!(editor.await_codes(place["uri"].as_str().unwrap()), [""; 0]);
    let hover =
        editor.request("textDocument/hover", json!({"textDocument": document, "position": place["range"]["start"]}));
    assert!(hover["result"]["contents"]["value"].as_str().unwrap().contains("function isEmpty("));
    editor.exit();
    assert!(!fs::exists(path).unwrap());
}

#[test]
fn files_that_are_not_open_are_checked_and_watched() {
    let user = |call: &str| format!("public function user()\n\t{call}\nend 'user'\n");
    for watches in [true, false] {
        let capabilities = json!({"workspace": {"didChangeWatchedFiles": {"dynamicRegistration": watches}}});
        let mut editor = Editor::start_with(&[("project.maxon", ""), ("user.maxon", &user("greet()"))], capabilities);
        if watches {
            assert_eq!(editor.receive()["params"]["registrations"][0]["method"], "workspace/didChangeWatchedFiles");
        }
        let uri = editor.uri("user.maxon");
        assert_eq!(editor.await_codes(&uri), ["E3004"], "before any file is open");
        editor.edit("public function greet()\n\tprint(\"hello\")\nend 'greet'\n");
        assert_eq!(editor.await_codes(&uri), [""; 0]);

        let mut on_disk = |change: &dyn Fn(&Editor)| {
            change(&editor);
            if watches {
                editor.notify("workspace/didChangeWatchedFiles", json!({"changes": [{"uri": uri, "type": 2}]}));
            }
            editor.await_codes(&uri)
        };
        assert_eq!(on_disk(&|editor| editor.sandbox.write("user.maxon", user("greet(1)"))), ["E3036"]);
        assert_eq!(on_disk(&|editor| fs::remove_file(editor.sandbox.path("user.maxon")).unwrap()), [""; 0]);
        editor.exit();
    }
}

#[test]
fn a_burst_of_edits_is_answered_for_its_last() {
    let (server, editor) = lsp_server::Connection::memory();
    let send = |method: &str, params| editor.sender.send(lsp_server::Notification::new(method.into(), params).into());
    editor.sender.send(lsp_server::Request::new(1.into(), "initialize".into(), json!({})).into()).unwrap();
    for version in 1..=30 {
        let text = in_main(&format!("print(nope{version})"));
        let document = json!({"uri": "untitled:a", "languageId": "maxon", "version": version, "text": text});
        let method = if version == 1 { "textDocument/didOpen" } else { "textDocument/didChange" };
        send(method, json!({"textDocument": document, "contentChanges": [{"text": text}]})).unwrap();
    }
    std::thread::scope(|scope| {
        scope.spawn(|| maxon_cli::lsp::serve(&server, &Default::default()).is_ok());
        let first = json!(editor.receiver.iter().nth(1));
        send("exit", Value::Null).unwrap();
        assert_eq!(first["params"]["version"], 30);
    });
}

#[test]
fn hints_show_types_and_what_becomes_of_a_send() {
    let program = "\
typealias Reals = Array with Real

type Sink
	static function create() returns Self
		return Self{}
	end 'create'

	export function take(values Reals)
		print(\"{values.count()}\")
	end 'take'
end 'Sink'
";
    let lines = "let sink = spawn Sink.create()
	var moved = Reals.create()
	sink.take(moved)
	let lent = Reals.create()
	sink.take(lent)
	for share in lent.map(function(n) gives n > 0.5) 'each'
		print(\"{share}\")
	end 'each'";
    let mut editor = Editor::start(&[]);
    assert_eq!(editor.codes(&format!("{}{program}", in_main(lines))), [""; 0]);
    let hints = editor.ask_with(
        "inlayHint",
        "",
        json!({"range": {"start": {"line": 0, "character": 0}, "end": {"line": 99, "character": 0}}}),
    );
    let shown = |hint: &Value| {
        format!("{}:{} {}", hint["position"]["line"], hint["position"]["character"], hint["label"].as_str().unwrap())
    };
    let shown: Vec<_> = hints["result"].as_array().unwrap().iter().map(shown).collect();
    assert_eq!(shown, ["1:9 Sink.handle", "3:16 moved, proved", "5:15 lent, proved", "6:10 bool", "6:33 Real"]);
    editor.exit();
}

#[test]
fn a_fix_may_be_in_another_file() {
    let mut editor = Editor::start(&[("greet.maxon", "function greet()\n\tprint(\"hello\")\nend 'greet'\n")]);
    assert_eq!(editor.codes(&in_main("greet()")), ["E3008"]);
    let action = editor.ask("codeAction", "\tgre")[0].clone();
    assert_eq!((&action["title"], &action["isPreferred"]), (&json!("Export `greet`"), &json!(true)));
    let edits = json!([{"range": range(0, 0, 0), "newText": "export "}]);
    assert_eq!(action["edit"]["changes"][editor.uri("greet.maxon")], edits);
    editor.exit();
}
