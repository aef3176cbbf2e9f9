//! Writes a random, well-typed program that shares records in as many ways as it can.
//!
//! A program has a module-level `let`, a helper function, a service and a function that drives them. One part of it,
//! its [`Theme`], is written at random and the rest is harmless, so that a single step decides whether it is right.
//! Nothing tries to keep the ownership rules.
//!
//! What it prints must not depend on the schedule. So coroutines only yield, are awaited in the block that starts
//! them, and meet no sleep or reply on the way; and the service hands over its sum only at the end.

use std::fmt::Write;

use fastrand::Rng;

use super::kinds::{BOX, ITEM, KINDS, Kind};

/// Stands for the program's number in its names, so that several programs can be built as one.
pub const NUMBER: &str = "_0_";

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Let,
    Var,
    /// A parameter or a field, which may be written but not sent.
    Given,
    /// A parameter that is lent, or a module-level `let`.
    Shared,
}

#[derive(Clone)]
struct Name {
    text: String,
    kind: &'static Kind,
    role: Role,
}

/// Where a program takes its risks.
#[derive(Clone, Copy, PartialEq)]
enum Theme {
    /// A handler works with what it is lent.
    Borrower,
    /// A function goes on with what it has lent, and returns something.
    Lender,
    /// The service starts out with the module-level `let`, which the driver goes on using.
    Constant,
    /// Values are built, shared, moved and sent back.
    Mover,
    /// The same, but the service is supervised and one of its handlers panics while it holds things.
    Panicker,
}

struct Generator {
    random: Rng,
    /// The few kinds that this program uses, so that its values often fit each other.
    kinds: Vec<&'static Kind>,
    /// The kind that its messages take.
    sent: &'static Kind,
    theme: Theme,
    /// The kinds of the helper's two parameters, once it is written.
    helper: Option<[&'static Kind; 2]>,
    can_send: bool,
    may_panic: bool,
    names: Vec<Name>,
    pending_coroutines: usize,
    counter: usize,
    text: String,
}

/// The declarations of a program, which `run` and [`NUMBER`] runs.
pub fn program(mut random: Rng) -> String {
    let theme = [Theme::Borrower, Theme::Lender, Theme::Constant, Theme::Mover, Theme::Panicker][random.usize(..5)];
    let kinds: Vec<&Kind> = (0..random.usize(1..=2)).map(|_| &KINDS[random.usize(..KINDS.len())]).collect();
    let sent = kinds.iter().copied().rfind(|kind| kind.can_be_sent).unwrap_or(ITEM);
    let (helper, can_send, may_panic, names, pending_coroutines, counter, text) = Default::default();
    let mut generator =
        Generator { random, kinds, sent, theme, helper, can_send, may_panic, names, pending_coroutines, counter, text };
    generator.line(format!("let constant{NUMBER} = makeItem(Item.of(3))"));
    if generator.one_in(3) {
        generator.helper();
    }
    generator.service();
    generator.driver();
    generator.text
}

impl Generator {
    fn line(&mut self, line: impl AsRef<str>) {
        writeln!(self.text, "{}", line.as_ref()).unwrap();
    }

    fn one_in(&mut self, times: u32) -> bool {
        self.random.u32(..times) == 0
    }

    fn kind(&mut self) -> &'static Kind {
        self.kinds[self.random.usize(..self.kinds.len())]
    }

    fn fresh_name(&mut self) -> String {
        self.counter += 1;
        format!("x{}", self.counter)
    }

    fn name(&mut self, fits: impl Fn(&Name) -> bool) -> Option<Name> {
        let all: Vec<&Name> = self.names.iter().filter(|name| fits(name)).collect();
        self.random.choice(all).cloned()
    }

    /// A name to write through, which is now and then one that must not be.
    fn target(&mut self) -> Name {
        let is_careless = self.one_in(10);
        let found = self.name(|name| is_careless || matches!(name.role, Role::Var | Role::Given));
        found.unwrap_or_else(|| self.declare(Role::Var))
    }

    /// An expression of type `Item`, which is often part of something else.
    fn item(&mut self) -> String {
        let wants_shared = self.random.bool();
        let name = self.name(|name| wants_shared && name.role == Role::Shared).or_else(|| self.name(|_| true));
        match (self.random.u8(..9), name) {
            (0, _) if self.theme == Theme::Constant => format!("constant{NUMBER}"),
            (1..=4, Some(name)) if name.kind == ITEM => name.text,
            (1..=4, Some(name)) => format!("pick{}({})", name.kind.name, name.text),
            (5, Some(name)) if name.kind.is_cloneable => format!("pick{}({}.clone())", name.kind.name, name.text),
            (6, Some(name)) => format!("call(function() gives pick{}({}))", name.kind.name, name.text),
            _ => format!("Item.of({})", self.random.u8(1..40)),
        }
    }

    fn value(&mut self, kind: &'static Kind) -> String {
        match self.name(|name| name.kind == kind) {
            Some(name) if kind.is_cloneable && self.one_in(3) => format!("{}.clone()", name.text),
            _ => format!("make{}({})", kind.name, self.item()),
        }
    }

    /// A name of this kind, or else a new value.
    fn argument(&mut self, kind: &'static Kind) -> String {
        let is_careless = self.one_in(6);
        let found =
            self.name(|name| name.kind == kind && (is_careless || matches!(name.role, Role::Var | Role::Given)));
        found.map_or_else(|| self.value(kind), |name| name.text)
    }

    fn declare(&mut self, role: Role) -> Name {
        let kind = self.kind();
        let value = self.value(kind);
        self.bind(role, kind, &value)
    }

    /// Every variable is used at once, as the lints demand, and perhaps never again.
    fn bind(&mut self, role: Role, kind: &'static Kind, value: &str) -> Name {
        let name = Name { text: self.fresh_name(), kind, role };
        if role == Role::Var {
            self.line(format!("var {0} = make{1}(Item.of(1))\n{0} = {value}", name.text, kind.name));
        } else {
            self.line(format!("let {} = {value}", name.text));
        }
        self.read(&name);
        self.names.push(name.clone());
        name
    }

    fn read(&mut self, name: &Name) {
        self.line(format!("sum = sum * 7 + pick{}({}).digest()", name.kind.name, name.text));
    }

    fn statements(&mut self, most: usize, depth: u32) {
        for _ in 0..self.random.usize(1..=most) {
            self.statement(depth);
        }
    }

    fn statement(&mut self, depth: u32) {
        match self.random.u8(..if depth == 0 { 11 } else { 16 }) {
            0 => _ = self.declare(Role::Let),
            1 => _ = self.declare(Role::Var),
            2 if self.may_panic => self.line("giveUp()"),
            2 | 3 => self.name(|_| true).iter().for_each(|name| self.read(name)),
            4..=6 => self.write(),
            7 => self.call_helper(),
            8..=10 if self.can_send => self.send(),
            8..=10 => self.write(),
            11 | 12 => self.coroutine(depth - 1),
            13 => self.closure(depth - 1),
            14 => self.iteration(depth - 1),
            _ => self.block("for _ in 0 upto 2 'twice'", None, depth - 1),
        }
    }

    fn write(&mut self) {
        let Name { text: target, kind, role } = self.target();
        let (name, item, other) = (kind.name, self.item(), self.argument(kind));
        let line = match self.random.u8(..12) {
            0 | 1 => format!("poke{name}({target})"),
            2..=4 => format!("put{name}({target}, item: {item})"),
            5 => format!("putThenPoke{name}({target}, second: {other}, item: {item})"),
            6 => format!("visit{name}({target}, second: {other}, item: {item})"),
            7 => format!("resetThenPoke{name}({target}, second: {other}, item: {item})"),
            8 => format!("apply({}, item: {item})", if self.one_in(2) { "raise" } else { "inspect" }),
            9 if role == Role::Var => format!("{target} = {}", self.value(kind)),
            9 => format!("resetWaitPoke{name}({target})"),
            10 if item.starts_with("constant") => format!("{item}.bump()"),
            _ => format!("makeItem({item}).bump()"),
        };
        self.line(line);
    }

    fn call_helper(&mut self) {
        let Some(kinds) = self.helper else { return self.write() };
        let [first, second] = kinds.map(|kind| self.argument(kind));
        self.bind(Role::Let, ITEM, &format!("helper{NUMBER}({first}, second: {second})"));
    }

    fn block(&mut self, head: &str, variable: Option<Name>, depth: u32) {
        let outer: Vec<String> = self.names.iter().map(|name| name.text.clone()).collect();
        self.line(head);
        variable.iter().for_each(|name| self.read(name));
        self.names.extend(variable);
        self.statements(2, depth);
        self.line("sum = sum + 1\nend");
        self.names.retain(|name| outer.contains(&name.text));
    }

    fn iteration(&mut self, depth: u32) {
        let Some(source) = self.name(|name| ["Items", "Queue", "Table"].contains(&name.kind.name)) else {
            return self.write();
        };
        let kind = KINDS.iter().find(|kind| kind.name == "Pair" && source.kind.name == "Table").unwrap_or(ITEM);
        let element = Name { text: self.fresh_name(), kind, role: Role::Let };
        // The body may add to the collection, so the loop is cut short.
        let passes = self.fresh_name();
        self.line(format!("var {passes} = 0"));
        let head = format!(
            "for {} in {} 'each'\n{passes} = {passes} + 1\nif {passes} > 2 'enough'\nbreak\nend",
            element.text, source.text
        );
        self.block(&head, Some(element), depth);
    }

    fn coroutine(&mut self, depth: u32) {
        let (Name { text: target, kind, .. }, promise) = (self.target(), self.fresh_name());
        let start = match self.random.u8(..4) {
            0 => format!("async pickLater{}({target})", kind.name),
            1 => format!("async pokeLater{}({target})", kind.name),
            2 => format!("async putLater{}({target}, item: {})", kind.name, self.item()),
            _ => format!("startPoke{}({target})", kind.name),
        };
        self.line(format!("let {promise} = {start}"));
        self.pending_coroutines += 1;
        self.statements(2, depth);
        self.pending_coroutines -= 1;
        self.bind(Role::Let, ITEM, &format!("await {promise}"));
    }

    /// A closure that is called after its variable may have changed.
    fn closure(&mut self, depth: u32) {
        let Some(captured) = self.name(|name| name.text != "state" && !name.text.contains(NUMBER)) else { return };
        let closure = self.fresh_name();
        self.line(format!("let {closure} = function() gives pick{}({})", captured.kind.name, captured.text));
        self.statements(2, depth);
        let call = match self.random.u8(..3) {
            0 => format!("{closure}()"),
            1 => format!("Job.of({closure}).clone().run()"),
            _ => format!("call({closure})"),
        };
        self.bind(Role::Let, ITEM, &call);
    }

    fn send(&mut self) {
        let (kind, role) = (self.sent, if self.random.bool() { Role::Let } else { Role::Var });
        let known = self.name(|name| name.kind == kind && name.role == role).filter(|_| self.random.bool());
        let sent = known.unwrap_or_else(|| {
            let value = self.value(kind);
            self.bind(role, kind, &value)
        });
        if role == Role::Let {
            return self.lend(&sent.text);
        }
        self.names.retain(|name| name.text != sent.text);
        if self.theme == Theme::Mover && self.pending_coroutines == 0 && self.one_in(3) {
            let reply = format!("try await service.trade({}) otherwise panic(\"stopped\")", sent.text);
            self.bind(Role::Var, kind, &reply);
        } else {
            self.line(format!("service.take({})", sent.text));
        }
    }

    fn lend(&mut self, lent: &str) {
        self.line(format!("service.watch({lent})"));
        self.names.iter_mut().filter(|name| name.text == lent).for_each(|name| name.role = Role::Shared);
        // The handler is now likely to be in the middle of its watch.
        if self.pending_coroutines == 0 {
            self.line("sleep(1)");
        }
    }

    /// Lends a value that shares nothing.
    fn lend_new(&mut self) -> Name {
        let lent = self.bind(Role::Let, self.sent, &format!("make{}(Item.of(4))", self.sent.name));
        self.lend(&lent.text);
        lent
    }

    /// Starts a body in which these names can be used.
    fn enter(&mut self, head: &str, given: &[(&str, &'static Kind, Role)]) {
        self.names = given.iter().map(|&(text, kind, role)| Name { text: text.into(), kind, role }).collect();
        self.line(head);
        self.names.clone().iter().for_each(|name| self.read(name));
    }

    fn declare_new(&mut self) {
        let kind = self.kind();
        self.bind(Role::Var, kind, &format!("make{}(Item.of(5))", kind.name));
    }

    fn helper(&mut self) {
        let [first, second] = [self.kind(), self.kind()];
        let signature = format!("helper{NUMBER}(first {}, second {}) returns Item", first.name, second.name);
        let given = [("first", first, Role::Given), ("second", second, Role::Given)];
        self.enter(&format!("function {signature}\nvar sum = 0 as Int"), &given);
        self.statements(2, 1);
        let result = self.item();
        self.line(format!("inspect(Item.of(sum))\nreturn {result}\nend"));
        self.helper = Some([first, second]);
    }

    fn service(&mut self) {
        let (sent, state) =
            (self.sent.name, Some(self.kinds[0]).filter(|it| it.can_be_sent && *it != ITEM).unwrap_or(BOX));
        let holds_constant = self.theme == Theme::Constant && !self.one_in(3);
        let first = if holds_constant { format!("constant{NUMBER}") } else { "Item.of(2)".into() };
        self.line(format!("public type Service{NUMBER}\nvar state as {}\nvar sum as Int", state.name));
        self.line(format!(
            "static function create() returns Self\nreturn Self{{state: make{}({first}), sum: 0}}\nend",
            state.name
        ));
        self.line("public function total() returns Int\nreturn sum\nend");

        // One that overlaps watches what it is lent while later messages are handled.
        let overlaps = self.theme == Theme::Mover && self.random.bool();
        let watch = format!("public {}function watch(given {sent})", if overlaps { "async " } else { "" });
        self.enter(&watch, &[("given", self.sent, Role::Shared)]);
        let (lent, own) = (format!("pick{sent}(given).digest()"), format!("pick{}(state).digest()", state.name));
        self.line(format!("let before = {lent}"));
        if self.theme == Theme::Borrower {
            self.declare_new();
            self.names.extend(self.random.bool().then(|| Name {
                text: "state".into(),
                kind: state,
                role: Role::Given,
            }));
            self.statements(3, 1);
        }
        let own = if overlaps { "0".into() } else { own };
        self.line(format!("let own = {own}\nsleep(2)\nexpectSame(before + own, after: {lent} + {own})\nend"));

        if matches!(self.theme, Theme::Constant | Theme::Mover | Theme::Panicker) {
            let given = [("state", state, Role::Given), ("given", self.sent, Role::Given)];
            self.enter(&format!("public function take(given {sent})"), &given);
            if self.random.bool() {
                self.statement(1);
            }
            if self.theme == Theme::Panicker {
                self.declare_new();
                self.line("inspect(Item.of(sum))");
                self.may_panic = true;
                self.statements(2, 1);
                self.line("giveUp()");
                self.may_panic = false;
                self.names.clone().iter().for_each(|name| self.read(name));
            }
            self.line("end");
        }
        if self.theme == Theme::Mover {
            self.enter(
                &format!("public function trade(given {sent}) returns {sent}"),
                &[("given", self.sent, Role::Given)],
            );
            let reply = if self.one_in(4) { self.value(self.sent) } else { "given".into() };
            self.line(format!("poke{sent}(given)\nreturn {reply}\nend"));
        }
        self.line("end");
    }

    /// Writes a function that lends, and gives the statements with which its caller writes what it returns.
    fn lender(&mut self) -> String {
        let (result, body) = (self.text.len(), format!("lend{NUMBER}(service Service{NUMBER}.handle) returns "));
        self.enter("\nvar sum = 0 as Int", &[]);
        let lent = self.lend_new();
        if self.random.bool() {
            self.statements(2, 1);
        }
        let (kind, call) = (self.kind(), format!("lend{NUMBER}(service)"));
        let (ty, value, item) = match self.random.u8(..3) {
            0 => ("Pending", format!("async pickLater{}({})", lent.kind.name, lent.text), format!("await {call}")),
            1 if lent.kind.name == "Table" => {
                ("Pair", format!("firstPair({})", lent.text), format!("pickPair({call})"))
            }
            _ => (kind.name, self.value(kind), format!("pick{}({call})", kind.name)),
        };
        self.line(format!("inspect(Item.of(sum))\nreturn {value}\nend"));
        self.text.insert_str(result, &format!("function {body}{ty}"));
        format!("makeItem({item}).bump()")
    }

    fn driver(&mut self) {
        let supervised = if self.theme == Theme::Panicker { "supervised " } else { "" };
        let use_of_lender = (self.theme == Theme::Lender).then(|| self.lender());
        self.enter(
            &format!(
                "function run{NUMBER}()\nvar sum = 0 as Int\nlet service = spawn {supervised}Service{NUMBER}.create()"
            ),
            &[],
        );
        self.can_send = matches!(self.theme, Theme::Constant | Theme::Mover | Theme::Panicker);
        match use_of_lender {
            Some(statement) => self.line(statement + "\nsum = sum + 1"),
            None if matches!(self.theme, Theme::Mover | Theme::Panicker) => {
                self.declare_new();
                self.statements(2, 1);
                self.send();
            }
            None => _ = self.lend_new(),
        }
        if self.theme == Theme::Constant && self.one_in(3) {
            self.line(format!("constant{NUMBER}.bump()"));
        }
        if self.can_send {
            self.statements(2, 2);
        }
        let total = "try await service.total() otherwise -1";
        self.line(format!("print(\"{{sum}} {{{total}}} {{constant{NUMBER}.n}}\\n\")\nend"));
    }
}
