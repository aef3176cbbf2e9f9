//! Signature help: the parameters of the call that the cursor is in.

use lsp_types::*;
use maxon_sema::index::Symbol;
use maxon_syntax::Span;
use maxon_syntax::ast::DeclKind;

use super::analysis::Analysis;
use super::cursor::{self, OpenCall};
use super::navigation;
use super::workspace::Workspace;
use crate::Session;

/// One way to call a name: a function, or a case with payloads.
pub(crate) struct Signature {
    text: String,
    documentation: Option<Documentation>,
    pub params: Vec<Parameter>,
}

pub(crate) struct Parameter {
    pub name: String,
    /// Its whole declaration.
    pub text: String,
    /// Where that lies in the signature's text, in UTF-16 units.
    offsets: [u32; 2],
}

pub(crate) fn help(workspace: &mut Workspace<'_>, params: SignatureHelpParams) -> Option<SignatureHelp> {
    let at = params.text_document_position_params;
    let (analysis, file) = workspace.analysis(&at.text_document.uri)?;
    let call = cursor::open_call(analysis, analysis.cursor(file, at.position))?;
    let signatures = Some(of_call(analysis, &call)).filter(|found| !found.is_empty())?;
    let active = signatures.iter().position(|signature| signature.fits(&call)).unwrap_or(0);
    let active_parameter = Some(signatures[active].current(&call) as u32);
    let describe = |signature: Signature| {
        let parameter = |it: &Parameter| ParameterInformation {
            label: ParameterLabel::LabelOffsets(it.offsets),
            documentation: None,
        };
        SignatureInformation {
            parameters: Some(signature.params.iter().map(parameter).collect()),
            active_parameter: Some(signature.current(&call) as u32),
            label: signature.text,
            documentation: signature.documentation,
        }
    };
    let signatures = signatures.into_iter().map(describe).collect();
    Some(SignatureHelp { signatures, active_signature: Some(active as u32), active_parameter })
}

/// Every overload that a call may mean, nearest first.
pub(crate) fn of_call(analysis: &mut Analysis, call: &OpenCall) -> Vec<Signature> {
    let name = analysis.sources().snippet(call.callee).to_owned();
    cursor::offers(analysis, call.callee, |session, offers| named(session, offers, &name)).unwrap_or_default()
}

/// The signatures of those offers that have this name.
pub(crate) fn named(session: &Session, offers: &[Symbol], name: &str) -> Vec<Signature> {
    offers.iter().filter(|offer| offer.name == name).filter_map(|offer| Signature::of(session, offer)).collect()
}

impl Signature {
    fn of(session: &Session, symbol: &Symbol) -> Option<Signature> {
        let (sources, name) = (session.sources(), symbol.declaration?);
        let ast = &session.parsed().files[name.file.index()];
        let (whole, params): (Span, Vec<(Span, Span)>) = ast.declarations().find_map(|decl| match &decl.kind {
            DeclKind::Function(function) if function.name.span == name => {
                let params = function.params.iter();
                let params = params.map(|it| (it.name.span, it.default.map_or(it.ty.span, |value| ast[value].span)));
                Some((Span { start: name.start, ..function.signature }, params.collect()))
            }
            DeclKind::Enum(declared) => {
                let payload = &declared.cases.iter().find(|case| case.name.span == name)?.payload;
                let last = payload.last()?.1.span.end;
                let end = last + sources[name.file].text()[last as usize..].find(')')? as u32 + 1;
                Some((Span { end, ..name }, payload.iter().map(|(name, ty)| (name.span, ty.span)).collect()))
            }
            _ => None,
        })?;
        let units = |end: u32| sources.snippet(Span { end, ..whole }).encode_utf16().count() as u32;
        let parameter = |(name, last): (Span, Span)| Parameter {
            name: sources.snippet(name).into(),
            text: sources.snippet(name.to(last)).into(),
            offsets: [units(name.start), units(last.end)],
        };
        let (text, documentation) = (sources.snippet(whole).into(), navigation::markdown(sources, symbol));
        Some(Signature { text, documentation, params: params.into_iter().map(parameter).collect() })
    }

    /// Whether it takes the arguments so far.
    pub fn fits(&self, call: &OpenCall) -> bool {
        call.labels.len() <= self.params.len()
            && call.labels.iter().flatten().all(|label| self.position(label).is_some())
    }

    /// The position of the parameter that the argument at the cursor is for.
    fn current(&self, call: &OpenCall) -> usize {
        let label = call.labels.last().and_then(Option::as_deref);
        label.and_then(|label| self.position(label)).unwrap_or(call.labels.len() - 1)
    }

    fn position(&self, label: &str) -> Option<usize> {
        self.params.iter().position(|param| param.name == label)
    }
}
