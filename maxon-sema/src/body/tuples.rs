//! The bodies of a tuple's `equals`, `compare` and hashes, which go through the elements from first to last.

use super::Checker;
use super::comparison::EQUAL_TO;
use crate::decl::{TupleMethod, member};
use crate::hir::{BinaryOp, ExprId, ExprKind, Function, Operands, Type};

impl<'a> Checker<'_, 'a> {
    pub(super) fn tuple_body(&mut self, function: &Function, method: TupleMethod) -> ExprId {
        let (name, span) = (method.name(), function.span);
        let params = self.synthetic_params(function);
        let of_element = |position: u32| {
            let element = |&param| {
                let tuple = self.local_node(param, span);
                self.element(tuple, position, span)
            };
            let elements: Vec<_> = params.iter().map(element).collect();
            self.supplied_call(elements[0], name, &elements[1..])
        };
        let results: Vec<_> = (0..function.type_param_count).map(of_element).collect();
        let combine = |first, second| match method {
            TupleMethod::Equals => {
                self.node(ExprKind::Binary(BinaryOp::And, Operands::Bool, first, second), Type::Bool, span)
            }
            TupleMethod::Compare => self.first_difference(first, second),
            TupleMethod::Hash => self.supplied_call(first, member::FOLD_HASH, &[second]),
            TupleMethod::TableHash => self.supplied_call(first, member::FOLD_TABLE_HASH, &[second]),
        };
        let result = results.into_iter().reduce(combine).expect("a tuple has elements");
        self.return_node(result)
    }

    fn supplied_call(&mut self, receiver: ExprId, name: &'a str, args: &[ExprId]) -> ExprId {
        let span = self.span(receiver);
        self.invoke(receiver, name, args, span).map_or_else(|| self.faulty(span), |call| call.id)
    }

    /// The first `Ordering`, unless it is `equalTo`. Only then is the second computed.
    fn first_difference(&mut self, first: ExprId, second: ExprId) -> ExprId {
        let (ty, span) = (self.ty(first).clone(), self.span(first));
        let (order, statement) = self.hold(first);
        let [tested, given] = [(); 2].map(|()| self.local_node(order, span));
        let (ordinal, equal) = (self.ordinal(tested), self.node(ExprKind::Int(EQUAL_TO), Type::INT, span));
        let is_tie = self.node(ExprKind::Binary(BinaryOp::Eq, Operands::Int, ordinal, equal), Type::Bool, span);
        let choice = self.node(ExprKind::If(is_tie, second, Some(given)), ty.clone(), span);
        self.node(ExprKind::Block(vec![statement], Some(choice)), ty, span)
    }
}
