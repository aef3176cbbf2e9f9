//! Coroutines, tasks, services and messages, as calls of the runtime.

use maxon_mir::ir::{Argument, Concurrency, FunctionId, Id, Loan, LocalId, Message, Mode, Rvalue, Ty};

use super::Writer;
use crate::support::{Item, Purpose, Role, Root, Walk, frame_arguments};

impl Writer<'_> {
    /// Writes an operation that cannot fail.
    pub fn concurrent_operation(&mut self, target: LocalId, value: &Rvalue) {
        match value {
            Rvalue::Start(Concurrency::Restart, call) => self.nested("", |this| {
                let id = call.function().expect("a factory is a known function");
                this.new_frame(id, Role::Restart, &call.args);
                let entry = &this.c.input.program.functions[id];
                let kept = frame_arguments(entry, Role::Restart);
                let roots = kept.map(|(ty, field)| Root::named(ty, format!("frame->{field}"), "argument")).collect();
                this.walk(Purpose::Move, false, roots, &entry.name);
                this.assign(target, "(MxInt)(intptr_t)frame");
            }),
            Rvalue::Start(concurrency, call) => self.nested("", |this| {
                this.new_frame(call.function().expect("only a known function is started"), Role::Started, &call.args);
                let start = if *concurrency == Concurrency::Task { "mx_task_spawn" } else { "mx_async" };
                this.assign(target, &format!("{start}(cx, frame)"));
            }),
            Rvalue::Send(message) => self.nested("", |this| {
                let (service, role) = this.address_message(message);
                this.new_frame(message.handler.id, role, &message.args);
                this.walk_moved("frame->", message, role);
                match this.type_of(target) {
                    Ty::Unit => this.line(format!("mx_send(cx, {service}, frame);")),
                    _ => this.assign(target, &format!("mx_ask(cx, {service}, frame)")),
                }
            }),
            Rvalue::Await(promise) => self.nested("", |this| {
                this.wait("mx_await", *promise);
                this.take_outcome(target, "frame");
                this.line("mx_frame_free(cx, frame);");
            }),
            Rvalue::Cancel(promise) => {
                let (promise, site) = (self.value(*promise), self.statics.site(self.span));
                self.line(format!("mx_cancel(cx, {promise}, {site});"));
            }
            Rvalue::Spawn(state) => self.nested("", |this| {
                let (ty, value) = (this.type_of(state.value), this.value(state.value));
                let declared = this.c.declare(ty, "mx_state");
                this.line(format!("{declared} = {value};"));
                let (root, service) = (Root::named(ty, "mx_state".into(), "self"), this.c.input.program.type_name(ty));
                this.walk(Purpose::Spawn, state.mode == Mode::WithConstants, vec![root], &service);
                let cast = if this.c.is_counted(ty) { "" } else { "(void *)(intptr_t)" };
                let service =
                    this.c.need(Item::ServiceType(this.type_of(target).children().next().unwrap_or(ty).clone()));
                this.assign(target, &format!("mx_spawn(cx, &{service}, {cast}mx_state)"));
            }),
            Rvalue::Shutdown(handle) => {
                let handle = self.value(*handle);
                self.line(format!("mx_shutdown(cx, {handle});"));
            }
            _ => unreachable!("prepared MIR does not assign {value:?}"),
        }
    }

    /// Writes a wait that can fail, and gives a variable that says whether it has succeeded.
    pub fn concurrent_attempt(&mut self, operation: &Rvalue, value: LocalId, error: LocalId) -> String {
        let succeeded = self.statics.flag();
        self.nested("", |this| {
            let frame = match operation {
                Rvalue::Join(promise) => {
                    this.wait("mx_task_await", *promise);
                    this.line(format!("{succeeded} = frame != NULL;"));
                    return this.nested("if (frame != NULL)", |this| {
                        this.take_outcome(value, "frame");
                        this.line("mx_frame_free(cx, frame);");
                    });
                }
                Rvalue::Await(promise) => {
                    this.wait("mx_await", *promise);
                    "frame"
                }
                Rvalue::Request(message) => {
                    this.request(message);
                    "&frame"
                }
                _ => unreachable!("{operation:?} cannot fail"),
            };
            this.line(format!("{succeeded} = !mx_failed({frame});"));
            for (test, target) in [("", value), ("!", error)] {
                if this.reads[target.index()] > 0 {
                    this.nested(&format!("if ({test}{succeeded})"), |this| this.take_outcome(target, frame));
                }
            }
            if matches!(operation, Rvalue::Await(_)) {
                this.line("mx_frame_free(cx, frame);");
            }
        });
        succeeded
    }

    fn wait(&mut self, function: &str, promise: LocalId) {
        let (promise, site) = (self.value(promise), self.statics.site(self.span));
        self.line(format!("void *frame = {function}(cx, {promise}, {site});"));
    }

    fn take_outcome(&mut self, target: LocalId, frame: &str) {
        if *self.type_of(target) != Ty::Unit {
            let ty = self.c.ty(self.type_of(target));
            self.assign(target, &format!("mx_outcome({ty}, {frame})"));
        }
    }

    /// The frame of a message that is awaited at once lies on the sender's stack.
    fn request(&mut self, message: &Message) {
        let ((service, role), entry) = (self.address_message(message), message.handler.id);
        let (frame, task) = (self.c.need(Item::Frame(entry, role)), self.c.need(Item::TaskType(entry, role)));
        self.line(format!("struct {frame} frame;"));
        self.fill_frame("frame.", entry, role, &message.args);
        self.walk_moved("frame.", message, role);
        let site = self.statics.site(self.span);
        self.line(format!("mx_call(cx, {service}, &{task}, &frame, {site});"));
    }

    /// The service that a message goes to, and the role of its entry.
    fn address_message(&mut self, message: &Message) -> (String, Role) {
        (self.value(message.handle.value), Role::Message { stopped: message.stopped })
    }

    /// Checks the arguments that a message moves, which are in its frame by now.
    fn walk_moved(&mut self, frame: &str, message: &Message, role: Role) {
        let entry = &self.c.input.program.functions[message.handler.id];
        let names = entry.body().into_iter().flat_map(|body| body.locals.values().skip(1)).map(|param| param.label());
        let all = frame_arguments(entry, role).zip(names).zip(&message.args);
        let moved = all.filter(|(_, arg)| arg.mode != Mode::Lent);
        let roots = moved.map(|(((ty, field), name), _)| Root::named(ty, format!("{frame}{field}"), name)).collect();
        let constants_proved = message.args.iter().any(|arg| arg.mode == Mode::WithConstants);
        self.walk(Purpose::Move, constants_proved, roots, &entry.name);
    }

    /// Checks and freezes the arguments that a message is about to lend.
    pub fn freeze(&mut self, loan: &Loan) {
        let lent = loan.roots.iter().map(|(root, name)| (*root, Some(&**name)));
        let all = lent.chain(loan.viewers.iter().map(|&viewer| (viewer, None)));
        let roots =
            all.map(|(local, name)| Root { ty: self.type_of(local), variable: self.variable(local), name }).collect();
        self.walk(Purpose::Lend, false, roots, &loan.handler);
    }

    fn walk(&mut self, purpose: Purpose, constants_proved: bool, roots: Vec<Root<'_>>, subject: &str) {
        let walk = Walk { purpose, constants_proved, roots, subject };
        if let Some(statement) = walk.statement(&mut self.c, || self.statics.site(self.span)) {
            self.line(statement);
        }
    }

    fn new_frame(&mut self, entry: FunctionId, role: Role, args: &[Argument]) {
        let (frame, task) = (self.c.need(Item::Frame(entry, role)), self.c.need(Item::TaskType(entry, role)));
        self.line(format!("struct {frame} *frame = mx_frame_new(cx, &{task});"));
        self.fill_frame("frame->", entry, role, args);
    }

    fn fill_frame(&mut self, frame: &str, entry: FunctionId, role: Role, args: &[Argument]) {
        for ((_, name), value) in
            frame_arguments(&self.c.input.program.functions[entry], role).zip(self.arguments(args))
        {
            self.line(format!("{frame}{name} = {value};"));
        }
    }
}
