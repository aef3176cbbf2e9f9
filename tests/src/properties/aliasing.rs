//! Random programs that share, overwrite and drop records agree with a direct evaluation, and leak nothing.
//!
//! They exercise what the optimiser infers: which names need no count, which records need no allocation, and how
//! jumps become loops and conditionals. Each piece is generated as its text together with a closure that evaluates it.

use std::cell::{Cell, RefCell};
use std::rc::Rc;

use fastrand::Rng;
use maxon_cli::Options;

use crate::{output_of, random, rounds};

/// Functions call only earlier ones of their own group, which bounds the time that they take.
const GROUP: usize = 4;
const GROUPS: usize = 6;

type Leaf = Rc<Cell<i64>>;
type Place = Rc<RefCell<Leaf>>;

struct Node {
    leaf: Place,
    leaves: RefCell<[Leaf; 2]>,
    slot: RefCell<Option<Leaf>>,
}

struct World {
    spare: Place,
    root: RefCell<Rc<Node>>,
    output: RefCell<String>,
}

/// The variables `p`, `l0`, `l1` and `m`, `n0`.
struct Frame {
    world: Rc<World>,
    leaves: [Place; 3],
    nodes: [RefCell<Rc<Node>>; 2],
}

enum Jump {
    Break,
    Continue,
    Return(Leaf),
    Throw,
}

type Code<T> = (String, Rc<dyn Fn(&Frame) -> T>);
type Statement = Code<Result<(), Jump>>;

fn code<T>(text: String, run: impl Fn(&Frame) -> T + 'static) -> Code<T> {
    (text, Rc::new(run))
}

fn simple(text: String, run: impl Fn(&Frame) + 'static) -> Statement {
    code(text + "\n", move |frame| {
        run(frame);
        Ok(())
    })
}

fn leaf(n: i64) -> Leaf {
    Rc::new(Cell::new(n))
}

fn place(leaf: Leaf) -> Place {
    Rc::new(RefCell::new(leaf))
}

fn node(first: Leaf) -> Rc<Node> {
    Rc::new(Node { leaf: place(first.clone()), leaves: RefCell::new([first, leaf(5)]), slot: RefCell::new(None) })
}

/// Runs a function's body. It gives nothing if it throws.
fn invoke(body: &Statement, world: &Rc<World>, m: Rc<Node>, p: Leaf) -> Option<Leaf> {
    p.set(p.get() + 1);
    m.leaf.borrow().update(|n| n + 1);
    let leaves = [place(p), place(leaf(3)), place(leaf(4))];
    let frame = Frame { world: world.clone(), leaves, nodes: [m, node(leaf(6))].map(RefCell::new) };
    if let Err(Jump::Return(result)) = body.1(&frame) { Some(result) } else { None }
}

struct Generator {
    random: Rng,
    callable: Vec<(String, Statement)>,
}

impl Generator {
    fn int(&mut self, depth: u32) -> Code<i64> {
        if depth == 0 || self.random.bool() {
            let (text, leaf) = self.leaf(depth.saturating_sub(1));
            return code(format!("{text}.n"), move |frame| leaf(frame).get());
        }
        let ((left, first), (right, second)) = (self.int(depth - 1), self.int(depth - 1));
        code(format!("(({left} * 3 + {right}) and 255)"), move |frame| (first(frame) * 3 + second(frame)) & 255)
    }

    fn test(&mut self, depth: u32) -> Code<bool> {
        if depth == 0 || self.random.bool() {
            let (text, int) = self.int(1);
            return code(format!("({text} and 1) == 0"), move |frame| int(frame) & 1 == 0);
        }
        let ((left, first), (right, second)) = (self.test(depth - 1), self.test(depth - 1));
        if self.random.bool() {
            return code(format!("({left} and {right})"), move |frame| first(frame) && second(frame));
        }
        code(format!("({left} or not ({right}))"), move |frame| first(frame) || !second(frame))
    }

    fn named_node(&mut self) -> Code<Rc<Node>> {
        match self.random.usize(..3) {
            2 => code("root".into(), |frame| frame.world.root.borrow().clone()),
            index => code(["m", "n0"][index].into(), move |frame| frame.nodes[index].borrow().clone()),
        }
    }

    fn node(&mut self, depth: u32) -> Code<Rc<Node>> {
        if depth == 0 || self.random.u8(..3) > 0 {
            return self.named_node();
        }
        let (text, first) = self.leaf(depth - 1);
        code(format!("Node.create({text})"), move |frame| node(first(frame)))
    }

    /// With `first` 1 it is not the parameter, so that assigning to it changes no signature.
    fn place(&mut self, first: usize) -> Code<Place> {
        match self.random.usize(first..6) {
            index @ 0..3 => code(["p", "l0", "l1"][index].into(), move |frame| frame.leaves[index].clone()),
            3 => code("spare".into(), |frame| frame.world.spare.clone()),
            _ => {
                let (text, node) = self.named_node();
                code(format!("{text}.leaf"), move |frame| node(frame).leaf.clone())
            }
        }
    }

    fn leaf(&mut self, depth: u32) -> Code<Leaf> {
        let Some(depth) = depth.checked_sub(1).filter(|_| self.random.u8(..4) > 0) else {
            let (text, place) = self.place(0);
            return code(text, move |frame| place(frame).borrow().clone());
        };
        let ((owner, node), (number, int), (other, inner)) = (self.node(depth), self.int(depth), self.leaf(depth));
        match self.random.usize(..5 + self.callable.len()) {
            0 => code(format!("Leaf.create({number})"), move |frame| leaf(int(frame))),
            1 => code(format!("{owner}.leaf"), move |frame| node(frame).leaf.borrow().clone()),
            2 => code(format!("{owner}.pick({number})"), move |frame| {
                let (node, at) = (node(frame), int(frame) & 1);
                node.leaves.borrow()[at as usize].clone()
            }),
            3 => code(format!("{owner}.held({other})"), move |frame| {
                let (node, fallback) = (node(frame), inner(frame));
                node.slot.borrow().clone().unwrap_or(fallback)
            }),
            4 => {
                let ((condition, test), (second, otherwise)) = (self.test(0), self.leaf(depth));
                let text = format!("({other} if {condition} else {second})");
                code(text, move |frame| if test(frame) { inner(frame) } else { otherwise(frame) })
            }
            callee => {
                let ((name, body), (second, fallback)) = (self.callable[callee - 5].clone(), self.leaf(0));
                code(format!("(try {name}({owner}, p: {other}) otherwise {second})"), move |frame| {
                    invoke(&body, &frame.world, node(frame), inner(frame)).unwrap_or_else(|| fallback(frame))
                })
            }
        }
    }

    /// A value to store. A bare name would move, or be assigned to itself.
    fn stored(&mut self) -> Code<Leaf> {
        let (text, value) = self.leaf(2);
        (if text.contains('(') { text } else { format!("sameLeaf({text})") }, value)
    }

    fn effect(&mut self) -> Statement {
        let ((target, place), (owner, node)) = (self.place(1), self.named_node());
        let ((source, value), (number, int)) = (self.stored(), self.int(2));
        match self.random.u8(..9) {
            0 | 1 => simple(format!("{target} = {source}"), move |frame| _ = place(frame).replace(value(frame))),
            2 => simple(format!("{target}.n = {number} + 1"), move |frame| {
                let leaf = place(frame).borrow().clone();
                leaf.set(int(frame) + 1);
            }),
            3 => simple(format!("{owner}.put({number}, value: {source})"), move |frame| {
                let (node, at, value) = (node(frame), int(frame) & 1, value(frame));
                node.leaves.borrow_mut()[at as usize] = value;
            }),
            4 => simple(format!("{owner}.slot = Slot.full({source})"), move |frame| {
                node(frame).slot.replace(Some(value(frame)));
            }),
            5 => simple(format!("overwrite({target}, value: {source})"), move |frame| {
                let (place, value) = (place(frame), value(frame));
                *frame.world.output.borrow_mut() += &format!("{} ", place.replace(value).get());
            }),
            6 => {
                let ((text, node), is_global) = (self.node(2), self.random.bool());
                simple(format!("{} = sameNode({text})", if is_global { "root" } else { "n0" }), move |frame| {
                    if is_global { &frame.world.root } else { &frame.nodes[1] }.replace(node(frame));
                })
            }
            _ => simple(format!("print(\"{{{number}}} \")"), move |frame| {
                let number = int(frame);
                *frame.world.output.borrow_mut() += &format!("{number} ");
            }),
        }
    }

    fn jump(&mut self, in_loop: bool) -> Statement {
        let (text, result) = self.leaf(1);
        match self.random.u8(..if in_loop { 6 } else { 2 }) {
            0 => code(format!("return {text}\n"), move |frame| Err(Jump::Return(result(frame)))),
            1 => code("throw Trouble.any\n".into(), |_| Err(Jump::Throw)),
            2 | 3 => code("break\n".into(), |_| Err(Jump::Break)),
            _ => code("continue\n".into(), |_| Err(Jump::Continue)),
        }
    }

    fn statement(&mut self, depth: u32, in_loop: bool) -> Statement {
        let Some(depth) = depth.checked_sub(1).filter(|_| self.random.u8(..3) == 0) else { return self.effect() };
        if self.random.u8(..3) == 0 {
            let (text, body) = self.block(depth, true, None);
            return code(format!("for _ in 0 upto 2 'loop'\n{text}end\n"), move |frame| {
                match (0..2).map(|_| body(frame)).find(|it| !matches!(it, Ok(()) | Err(Jump::Continue))) {
                    None | Some(Err(Jump::Break)) => Ok(()),
                    Some(leaves) => leaves,
                }
            });
        }
        let ((condition, test), last) = (self.test(2), self.random.bool().then(|| self.jump(in_loop)));
        let (first, then) = self.block(depth, in_loop, last);
        if self.random.bool() {
            let text = format!("if {condition} 'then'\n{first}end\n");
            return code(text, move |frame| if test(frame) { then(frame) } else { Ok(()) });
        }
        let (second, otherwise) = self.block(depth, in_loop, None);
        let text = format!("if {condition} 'then'\n{first}end else 'else'\n{second}end\n");
        code(text, move |frame| if test(frame) { then(frame) } else { otherwise(frame) })
    }

    fn block(&mut self, depth: u32, in_loop: bool, last: Option<Statement>) -> Statement {
        let count = self.random.u32(1..=2 + depth);
        let all: Vec<Statement> = (0..count).map(|_| self.statement(depth, in_loop)).chain(last).collect();
        code(all.iter().map(|it| &*it.0).collect(), move |frame| all.iter().try_for_each(|it| it.1(frame)))
    }
}

/// A program, and what it prints.
fn program(random: Rng) -> (String, String) {
    let root = RefCell::new(node(leaf(2)));
    let world = Rc::new(World { spare: place(leaf(1)), root, output: RefCell::default() });
    let (mut source, mut main) = (include_str!("aliasing.maxon").to_owned(), String::new());
    let mut generator = Generator { random, callable: Vec::new() };
    for index in 0..GROUP * GROUPS {
        generator.callable.truncate(index % GROUP);
        let ((text, result), name) = (generator.leaf(1), format!("f{index}"));
        let last = code(format!("return {text}\n"), move |frame| Err(Jump::Return(result(frame))));
        let body = generator.block((index % GROUP) as u32, false, Some(last));
        // The first lines write through every name, which the rules ask of a parameter that is shared and of a `var`.
        source += &format!(
            "function {name}(m Node, p Leaf) returns Leaf throws Trouble\np.n = p.n + 1\nm.leaf.n = m.leaf.n + 1\n\
             var l0 = Leaf.create(0)\nvar l1 = Leaf.create(0)\nvar n0 = Node.create(Leaf.create(0))\n\
             l0.n = l0.n + 3\nl1.n = l1.n + 4\nn0.leaf.n = n0.leaf.n + 6\n{}end\n",
            body.0
        );
        main += &format!("print(\"{{(try {name}(root, p: Leaf.create(7)) otherwise Leaf.create(-1)).n}}\\n\")\n");
        let argument = world.root.borrow().clone();
        let result = invoke(&body, &world, argument, leaf(7)).map_or(-1, |leaf| leaf.get());
        *world.output.borrow_mut() += &format!("{result}\n");
        generator.callable.push((name, body));
    }
    (format!("{source}function main() returns ExitCode\n{main}return 0\nend\n"), world.output.take())
}

#[test]
fn shared_records_behave_as_if_every_name_held_a_count() {
    let mut random = random();
    for round in 0..rounds(2) {
        let (source, expected) = program(random.fork());
        let kept = format!("{}/aliasing.maxon", env!("CARGO_TARGET_TMPDIR"));
        std::fs::write(&kept, &source).unwrap();
        let options = Options { debug: round % 4 == 1, ..Options::default() };
        assert!(output_of(&source, &options) == expected, "{kept} should print:\n{expected}");
    }
}
