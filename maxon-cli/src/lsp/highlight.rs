//! Semantic tokens: the lexer's classes, with names coloured by what they mean.

use std::collections::HashMap;

use lsp_types::*;
use maxon_sema::index::SymbolKind as Meaning;
use maxon_syntax::{Span, TokenKind};

use super::outline;
use super::workspace::Workspace;

const CLASSES: [SemanticTokenType; 13] = [
    SemanticTokenType::KEYWORD,
    SemanticTokenType::COMMENT,
    SemanticTokenType::STRING,
    SemanticTokenType::NUMBER,
    SemanticTokenType::DECORATOR,
    SemanticTokenType::FUNCTION,
    SemanticTokenType::METHOD,
    SemanticTokenType::TYPE,
    SemanticTokenType::INTERFACE,
    SemanticTokenType::VARIABLE,
    SemanticTokenType::PARAMETER,
    SemanticTokenType::PROPERTY,
    SemanticTokenType::ENUM_MEMBER,
];

pub(crate) fn legend() -> SemanticTokensLegend {
    SemanticTokensLegend { token_types: CLASSES.into(), token_modifiers: Vec::new() }
}

pub(crate) fn tokens(workspace: &mut Workspace<'_>, params: SemanticTokensParams) -> Option<SemanticTokensResult> {
    let (analysis, file) = workspace.indexed(&params.text_document.uri)?;
    let own = analysis.index_of(file).references.iter();
    let mut known: HashMap<u32, _> = own.map(|it| (it.span.start, class_of_meaning(it.symbol.kind))).collect();
    for block in outline::labelled(analysis.sources(), analysis.ast(file)) {
        let is_quoted = |label: &Span| analysis.text(file)[..label.start as usize].ends_with('\'');
        let labels = [block.label].into_iter().chain(block.repeat).filter(is_quoted);
        known.extend(labels.map(|label| (label.start - 1, SemanticTokenType::DECORATOR)));
    }
    let lexed = maxon_syntax::lex(file, analysis.text(file));
    let words = lexed.tokens.iter().filter(|token| token.kind != TokenKind::Newline);
    let words = words.filter_map(|it| Some((it.span, known.get(&it.span.start).cloned().or(class_of_token(it.kind))?)));
    let mut classified: Vec<_> =
        words.chain(lexed.comments.iter().map(|&it| (it, SemanticTokenType::COMMENT))).collect();
    classified.sort_by_key(|&(span, _)| span);

    let (mut data, mut previous) = (Vec::new(), Position::default());
    for (span, class) in classified {
        let token_type = CLASSES.iter().position(|other| *other == class)? as u32;
        let mut start = analysis.range(span).start;
        // A token cannot span lines, and a block comment may.
        for line in analysis.sources().snippet(span).lines().flat_map(|line| line.split('\r')) {
            let delta_line = start.line - previous.line;
            let delta_start = start.character - if delta_line == 0 { previous.character } else { 0 };
            let length = line.encode_utf16().count() as u32;
            data.push(SemanticToken { delta_line, delta_start, length, token_type, token_modifiers_bitset: 0 });
            (previous, start) = (start, Position::new(start.line + 1, 0));
        }
    }
    Some(SemanticTokens { result_id: None, data }.into())
}

fn class_of_token(kind: TokenKind) -> Option<SemanticTokenType> {
    use TokenKind::*;
    match kind {
        Integer | Decimal => Some(SemanticTokenType::NUMBER),
        Bytes | Quoted | StringOpen | StringText | StringClose | HoleSpec => Some(SemanticTokenType::STRING),
        Heap | HashIf | HashElse | HashEndif => Some(SemanticTokenType::KEYWORD),
        _ => kind.is_keyword().then_some(SemanticTokenType::KEYWORD),
    }
}

fn class_of_meaning(meaning: Meaning) -> SemanticTokenType {
    match meaning {
        Meaning::Function => SemanticTokenType::FUNCTION,
        Meaning::Method => SemanticTokenType::METHOD,
        Meaning::Type => SemanticTokenType::TYPE,
        Meaning::Interface => SemanticTokenType::INTERFACE,
        Meaning::Variable => SemanticTokenType::VARIABLE,
        Meaning::Parameter => SemanticTokenType::PARAMETER,
        Meaning::Field => SemanticTokenType::PROPERTY,
        Meaning::Case => SemanticTokenType::ENUM_MEMBER,
    }
}
