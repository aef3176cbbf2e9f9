//! `maxon fmt`.

use crate::Sandbox;

const UNTIDY: &str = r#"#!/usr/bin/env maxon


typealias A=int(0 to 9)
  typealias B = int(0 to 8)
let  one = 1
// alone

/// doc
function f(a A ,
b B) returns A

    let xs = [
  1,-2,


       3
     ]
    // before
    if a>b 'x'   // kept
    return a-1
    end 'x' else 'y'
            print( "{a+1}  {b}" )

    end 'y'
    try 't'
    g(xs,by :2)
    end 't'
    otherwise panic("no")
    return match a 'm'
    1 or
    2 gives -a
    default gives 0
    end 'm'
end 'f'
#if os(Windows)
enum E
or
end
end 'E'
#else
let two = 2
#endif"#;

const TIDY: &str = r#"#!/usr/bin/env maxon

typealias A = int(0 to 9)
typealias B = int(0 to 8)

let one = 1

// alone

/// doc
function f(a A,
	b B) returns A
	let xs = [
		1, -2,

		3
	]

	// before
	if a > b 'x'   // kept
		return a - 1
	end 'x' else 'y'
		print("{a+1}  {b}")
	end 'y'

	try 't'
		g(xs, by: 2)
	end 't'
	otherwise panic("no")

	return match a 'm'
		1 or
			2 gives -a
		default gives 0
	end 'm'
end 'f'

#if os(Windows)
enum E
	or
	end
end 'E'
#else
let two = 2
#endif
"#;

#[test]
fn files_get_the_standard_layout() {
    let sandbox =
        Sandbox::with(&[("a.maxon", UNTIDY), ("b.maxon", TIDY), ("other/.git", ""), ("other/c.maxon", UNTIDY)]);
    let finished = sandbox.sh("maxon fmt --check");
    assert_eq!(
        (finished.code, &*finished.stdout),
        (Some(1), "unformatted: a.maxon\nfmt: 1 file(s) would change, 1 unchanged.\n")
    );
    assert_eq!(sandbox.read("a.maxon"), UNTIDY);
    assert_eq!(sandbox.ok("maxon fmt"), "formatted: a.maxon\nfmt: 1 file(s) changed, 1 unchanged.\n");
    assert_eq!(sandbox.read("a.maxon"), TIDY);
}

#[test]
fn line_endings_permissions_and_links_survive() {
    let saved = |text: &str| format!("\u{feff}{}", text.replace('\n', "\r\n"));
    let sandbox = Sandbox::with(&[("script", &saved(UNTIDY))]);
    sandbox.ok("chmod 751 script && ln -s script link && maxon fmt link && test -L link");
    assert_eq!(sandbox.read("script"), saved(TIDY));
    assert!(sandbox.ok("ls -l script").starts_with("-rwxr-x--x"));
}

#[test]
fn a_file_with_syntax_errors_is_left_alone() {
    let sandbox = Sandbox::with(&[("a.maxon", "let  a = \"open\n"), ("b.maxon", "let  b = 1")]);
    sandbox.fails("maxon fmt", 1, "E1002");
    assert_eq!((&*sandbox.read("a.maxon"), &*sandbox.read("b.maxon")), ("let  a = \"open\n", "let b = 1\n"));
}
