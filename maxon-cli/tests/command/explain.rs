//! `maxon explain`. The end-to-end tests compile the examples.

use crate::Sandbox;

#[test]
fn a_code_is_explained_however_it_is_spelled() {
    let sandbox = Sandbox::with(&[]);
    let text = sandbox.ok("maxon explain E3077");
    let (refused, accepted) = text.split_once("This is accepted").unwrap();
    assert!(refused.starts_with("E3077: ") && refused.contains("var answer") && !refused.contains("let answer"));
    assert!(accepted.contains("let answer") && !accepted.contains("var answer"));
    assert_eq!(sandbox.ok("maxon explain 3077"), text);
    assert!(sandbox.ok("maxon explain").contains("\nE3139  "));
    sandbox.fails("maxon explain E1234", 1, "no error code `E1234`");
}
