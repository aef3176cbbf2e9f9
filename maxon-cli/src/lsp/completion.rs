//! Completion: the members after a dot; elsewhere the labels of the call, the names in scope and the keywords.

use std::collections::HashSet;

use lsp_types::*;
use maxon_sema::index::{Symbol, SymbolKind};
use maxon_syntax::{SourceMap, TokenKind};

use super::cursor::{self, OpenCall};
use super::signatures::{self, Signature};
use super::workspace::Workspace;
use super::{navigation, outline};

/// A longer list is cut, and the editor asks again as more of the word is typed.
const MOST_NAMES: usize = 300;
/// The words that are keywords only in some places, and so are names to the lexer.
const SOFT_KEYWORDS: [&str; 6] = ["spawn", "supervised", "module", "test", "extern", "blocking"];

pub(crate) fn complete(workspace: &mut Workspace<'_>, params: CompletionParams) -> Option<CompletionResponse> {
    let at = params.text_document_position;
    let (analysis, file) = workspace.analysis(&at.text_document.uri)?;
    let cursor = Some(analysis.cursor(file, at.position)).filter(|&it| !cursor::is_in_prose(analysis, it))?;
    let (before, word) = cursor::split_word(analysis.text(file), cursor.start as usize);
    if before.ends_with('.') {
        let members =
            cursor::offers(analysis, cursor, |session, all| all.iter().map(|it| item(session.sources(), it)).collect());
        return members.map(CompletionResponse::Array);
    }
    let (word, starts_argument) = (word.to_owned(), before.trim_end().ends_with(','));
    let call = cursor::open_call(analysis, cursor).filter(|call| starts_argument && call.labels.len() > 1);
    let mut items = call.map(|call| labels(&signatures::of_call(analysis, &call), &call)).unwrap_or_default();
    items.retain(|label| outline::likeness(&word, &label.label).is_some());

    let names = cursor::offers(analysis, cursor, |session, all| {
        let mut seen = HashSet::new();
        let fitting = all.iter().filter_map(|it| Some((outline::likeness(&word, &it.name)?, it)));
        let mut names: Vec<_> = fitting.filter(|(_, it)| seen.insert(&it.name)).collect();
        names.sort_by_key(|&(likeness, _)| likeness);
        names.iter().take(MOST_NAMES).map(|(_, it)| item(session.sources(), it)).collect::<Vec<_>>()
    })?;
    let is_incomplete = names.len() == MOST_NAMES;
    let keywords = TokenKind::KEYWORDS.iter().chain(&SOFT_KEYWORDS).filter(|keyword| keyword.starts_with(&word));
    let keyword = |word: &&str| CompletionItem {
        label: (*word).into(),
        kind: Some(CompletionItemKind::KEYWORD),
        ..Default::default()
    };
    items.extend(names.into_iter().chain(keywords.map(keyword)));
    items.iter_mut().enumerate().for_each(|(at, item)| item.sort_text = Some(format!("{at:04}")));
    Some(CompletionResponse::List(CompletionList { is_incomplete, items }))
}

/// The labels that the call could have and has not yet.
fn labels(signatures: &[Signature], call: &OpenCall) -> Vec<CompletionItem> {
    let mut taken: HashSet<&str> = call.labels.iter().flatten().map(String::as_str).chain(["_"]).collect();
    let params =
        signatures.iter().filter(|signature| signature.fits(call)).flat_map(|signature| &signature.params[1..]);
    let item = |param: &signatures::Parameter| CompletionItem {
        label: format!("{}:", param.name),
        kind: Some(CompletionItemKind::PROPERTY),
        detail: Some(param.text.clone()),
        insert_text: Some(format!("{}: ", param.name)),
        ..Default::default()
    };
    params.filter(|param| taken.insert(&param.name)).map(item).collect()
}

fn item(sources: &SourceMap, member: &Symbol) -> CompletionItem {
    let kind = match member.kind {
        SymbolKind::Function => CompletionItemKind::FUNCTION,
        SymbolKind::Method => CompletionItemKind::METHOD,
        SymbolKind::Type => CompletionItemKind::STRUCT,
        SymbolKind::Interface => CompletionItemKind::INTERFACE,
        SymbolKind::Variable | SymbolKind::Parameter => CompletionItemKind::VARIABLE,
        SymbolKind::Field => CompletionItemKind::FIELD,
        SymbolKind::Case => CompletionItemKind::ENUM_MEMBER,
    };
    CompletionItem {
        label: member.name.clone(),
        kind: Some(kind),
        detail: navigation::signature(sources, member),
        documentation: navigation::markdown(sources, member),
        ..Default::default()
    }
}
