//! The programs in the documentation.

use std::fs;
use std::path::Path;

use maxon_cli::Project;
use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag};
use walkdir::WalkDir;

use crate::case::Case;

/// A fenced code block.
struct Block {
    tag: String,
    line: usize,
    text: String,
}

pub fn snippets(repository: &Path) -> Vec<Case> {
    let docs =
        WalkDir::new(repository.join("docs")).sort_by_file_name().into_iter().flatten().map(|entry| entry.into_path());
    let pages = docs.chain([repository.join("README.md")]);
    let mut cases = Vec::new();
    for page in pages.filter(|path| path.is_file() && path.extension().is_some_and(|extension| extension == "md")) {
        let blocks = blocks(&fs::read_to_string(&page).expect("a page should be readable"));
        let page = page.strip_prefix(repository).expect("a page is in the repository").display().to_string();
        for (index, block) in
            blocks.iter().enumerate().filter(|(_, block)| matches!(&*block.tag, "maxon" | "atoll" | "mir"))
        {
            let project = Project::from_sources([(format!("main.{}", block.tag), block.text.as_str())]);
            let mut case = Case::new(format!("{page}:{}", block.line), project);
            case.has_main = block.text.contains("function main(") || block.text.contains("fn main(");
            case.expected.stdout = match blocks.get(index + 1).filter(|next| next.tag == "text output") {
                Some(output) => Some(output.text.lines().map(str::to_owned).collect()),
                None => case.expected.stdout.filter(|lines| !lines.is_empty()),
            };
            cases.push(case);
        }
    }
    cases
}

fn blocks(page: &str) -> Vec<Block> {
    let mut blocks = Vec::new();
    let mut events = Parser::new(page).into_offset_iter();
    while let Some((event, range)) = events.next() {
        if let Event::Start(Tag::CodeBlock(CodeBlockKind::Fenced(tag))) = event {
            let text =
                events.by_ref().map_while(|(event, _)| if let Event::Text(text) = event { Some(text) } else { None });
            let text = text.map(|text| text.into_string()).collect();
            blocks.push(Block { tag: tag.into_string(), line: page[..range.start].lines().count() + 1, text });
        }
    }
    blocks
}
