//! The operands of an expression, for walks that treat most kinds alike.

use super::{Arg, Callee, ExprId, ExprKind, LoopKind, Part, Pattern};

impl ExprKind {
    /// The expressions directly inside this one, in the order in which they are written.
    pub fn children(&self) -> Vec<ExprId> {
        let values = |args: &[Arg]| args.iter().map(|arg| arg.value).collect::<Vec<_>>();
        match self {
            Self::Int(_) | Self::Float(_) | Self::Bool(_) | Self::Text(_) | Self::Bytes(_) => Vec::new(),
            Self::Function(..) | Self::Local(_) | Self::Global(_) | Self::SizeOf(_) | Self::CountOf(_) => Vec::new(),
            Self::Break(_) | Self::Continue(_) => Vec::new(),
            Self::Field(operand, _)
            | Self::Unary(_, operand)
            | Self::Convert(_, operand)
            | Self::RangeCheck(_, operand, _)
            | Self::Clone(operand)
            | Self::Await(operand)
            | Self::Cancel(operand)
            | Self::PromiseToken(operand)
            | Self::AwaitAny(operand)
            | Self::Shutdown(operand)
            | Self::Discard(operand, _)
            | Self::Throw(operand)
            | Self::Panic(operand) => vec![*operand],
            Self::Binary(_, _, a, b) | Self::AwaitWithin(a, b) | Self::Assign(a, b) => vec![*a, *b],
            Self::Let(_, value) | Self::Return(value) => value.iter().copied().collect(),
            Self::Interpolate(parts) => parts.iter().filter_map(Part::value).collect(),
            Self::Array(items) => items.clone(),
            Self::Record(args) | Self::Case(_, args) => values(args),
            Self::Closure(closure) => vec![closure.body],
            Self::Call(call) | Self::Async(call) | Self::Spawn(call, _) | Self::Send(call) => match call.callee {
                Callee::Value(callee) => [vec![callee], values(&call.args)].concat(),
                _ => values(&call.args),
            },
            Self::Block(statements, last) => statements.iter().chain(last).copied().collect(),
            Self::If(condition, then, otherwise) => [*condition, *then].into_iter().chain(*otherwise).collect(),
            Self::Loop(looped) => match looped.kind {
                LoopKind::While(header) | LoopKind::Array { array: header, .. } => vec![header, looped.body],
                LoopKind::Stepped(step) => vec![looped.body, step],
                LoopKind::Range { start, end, .. } => vec![start, end, looped.body],
            },
            Self::Match(matched) => {
                let test = |pattern: &Pattern| if let Pattern::Test(test) = *pattern { Some(test) } else { None };
                let arms = matched.arms.iter().flat_map(|arm| arm.patterns.iter().filter_map(test).chain([arm.body]));
                [matched.subject].into_iter().chain(arms).collect()
            }
            Self::Try(attempt) => [attempt.body].into_iter().chain(attempt.success).chain([attempt.handler]).collect(),
        }
    }
}

impl Part {
    /// The expression that it shows, unless it is literal text.
    pub fn value(&self) -> Option<ExprId> {
        match *self {
            Part::Text(_) => None,
            Part::String(value) | Part::Bool(value) | Part::Int(value, _) | Part::Float(value, _) => Some(value),
        }
    }
}
