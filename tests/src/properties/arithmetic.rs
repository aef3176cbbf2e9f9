//! Integer expressions have the values that Rust gives them, whether they are folded or computed at run time.

use fastrand::Rng;
use maxon_cli::Options;

use crate::{output_of, random, rounds};

const EDGES: [i64; 12] = [0, 1, -1, 2, -2, 63, 64, 255, 1 << 32, i64::MAX, i64::MIN, i64::MIN + 1];
const PARAMETERS: [&str; 3] = ["a", "b", "c"];

fn number(random: &mut Rng) -> i64 {
    if random.bool() { EDGES[random.usize(..EDGES.len())] } else { random.i64(..) >> random.u8(..64) }
}

/// The text of an expression over the parameters, and its value.
fn expression(random: &mut Rng, arguments: &[i64; 3], depth: u32) -> (String, i64) {
    if depth == 0 {
        let (which, literal) = (random.usize(..5), number(random));
        return PARAMETERS
            .get(which)
            .map_or((format!("({literal})"), literal), |name| (name.to_string(), arguments[which]));
    }
    let mut operand = || {
        let depth = random.u32(..depth);
        expression(random, arguments, depth)
    };
    let ((left, x), (right, y)) = (operand(), operand());
    let (count, divisor) = (random.u32(..70), Some(number(random)).filter(|n| ![0, -1].contains(n)).unwrap_or(7));
    let (text, value) = match random.u8(..13) {
        0 => (format!("{left} + {right}"), x.wrapping_add(y)),
        1 => (format!("{left} - {right}"), x.wrapping_sub(y)),
        2 => (format!("{left} * {right}"), x.wrapping_mul(y)),
        3 => (format!("{left} and {right}"), x & y),
        4 => (format!("{left} or {right}"), x | y),
        5 => (format!("{left} xor not {right}"), x ^ !y),
        6 => (format!("{left} shl {count}"), x.unbounded_shl(count)),
        7 => (format!("{left} shr {count}"), x.unbounded_shr(count)),
        8 => (format!("{left} shr ({right} and 127)"), x.unbounded_shr((y & 127) as u32)),
        9 => (format!("{left} / ({divisor})"), x / divisor),
        10 => (format!("{left} mod ({divisor})"), x % divisor),
        11 => (format!("try ((a + {left}) mod (b xor {right})) otherwise c"), {
            let (x, y) = (arguments[0].wrapping_add(x), arguments[1] ^ y);
            if y == 0 { arguments[2] } else { x.wrapping_rem(y) }
        }),
        _ => (format!("-{left} if {left} < {right} else {right}"), if x < y { x.wrapping_neg() } else { y }),
    };
    (format!("({text})"), value)
}

#[test]
fn generated_expressions_agree_with_rust() {
    let mut random = random();
    let (mut functions, mut calls, mut expected) = (String::new(), String::new(), Vec::new());
    for index in 0..rounds(150) {
        let arguments = [(); 3].map(|()| number(&mut random));
        let (text, value) = expression(&mut random, &arguments, 4);
        let [a, b, c] = arguments;
        functions += &format!(
            "function f{index}(a N, b N, c N)\n\tprint(\"{{a}} {{b}} {{c}} {{{text}}}\\n\")\nend 'f{index}'\n"
        );
        // `zero` is known only at run time.
        calls +=
            &format!("\tf{index}({a}, b: {b}, c: {c})\n\tf{index}(zero + ({a}), b: zero + ({b}), c: zero + ({c}))\n");
        expected.extend([(); 2].map(|()| (format!("{a} {b} {c} {value}"), text.clone())));
    }
    let source = format!(
        "typealias N = int(i64.min to i64.max)\n{functions}function main() returns ExitCode\n\
         \tlet zero = CommandLine.args().count() - 1\n{calls}\treturn 0\nend 'main'\n"
    );
    for debug in [false, true] {
        let output = output_of(&source, &Options { debug, ..Options::default() });
        assert_eq!(output.lines().count(), expected.len());
        output.lines().zip(&expected).for_each(|(found, (wanted, text))| assert_eq!(found, wanted, "{text}"));
    }
}
