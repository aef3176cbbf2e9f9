//! `Service.request`: the union of what a service can be sent, which is a shutdown and then each message.

use super::{Declarations, Item, enums, member};
use crate::hir::{AdtId, AdtKind, Case, Field};

/// Declares the union, still without cases, for each plain record that a `spawn` names. Returns both of each pair.
pub(super) fn declare(decls: &mut Declarations<'_>) -> Vec<(AdtId, AdtId)> {
    let services = decls.influence.services.clone();
    let declare =
        |service| (service, enums::add_companion(decls, service, member::REQUEST, AdtKind::Union(Vec::new())));
    services.into_iter().map(declare).collect()
}

/// Gives each union and its `unionCases` their cases, once the messages have signatures.
pub(super) fn complete(decls: &mut Declarations<'_>, pairs: &[(AdtId, AdtId)]) {
    for &(service, request) in pairs {
        let mut names = vec![member::SHUTDOWN];
        let mut cases =
            vec![Case { name: names[0].into(), span: decls.program.adts[service].span, fields: Vec::new() }];
        for message in decls.adts[service].messages.iter().map(|&id| &decls.program.functions[id]) {
            let payloads = message.params[1..].iter().cloned();
            let fields = payloads.map(|it| Field { name: it.name, span: it.span, ty: it.ty, mutable: true }).collect();
            let name = decls.sources.snippet(message.span);
            names.push(name);
            cases.push(Case { name: name.into(), span: message.span, fields });
        }
        let bare = cases.iter().map(|case| Case { fields: Vec::new(), ..case.clone() }).collect();
        let Item::Adt(case_enum) = decls.members(request.into(), member::UNION_CASES)[0].item else { continue };
        for (adt, kind) in [(request, AdtKind::Union(cases)), (case_enum, AdtKind::Enum(bare))] {
            decls.program.adts[adt].kind = kind;
            decls.adts[adt].positions = names.iter().copied().zip(0..).collect();
        }
    }
}
