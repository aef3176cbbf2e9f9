//! What each code of [`Code::ALL`] means. The text is the manual's page on errors, to which `errors.md` is a link.

use maxon_syntax::Code;

const PAGE: &str = include_str!("errors.md");

/// One entry of the error index.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Explanation {
    /// The code.
    pub code: Code,
    /// A few words that name the fault.
    pub title: &'static str,
    /// The rule, in Markdown.
    pub rule: &'static str,
    /// A program as a diff, from refused to accepted. Faults outside the source have none.
    example: Option<&'static str>,
}

impl Explanation {
    /// Every entry, by ascending code.
    pub fn all() -> impl Iterator<Item = Explanation> {
        Code::ALL.iter().map(|&(code, title)| {
            let rest = PAGE.split_once(&format!("\n## {code}: {title}\n")).map_or("", |(_, rest)| rest);
            let section = rest.split("\n## ").next().unwrap_or(rest);
            let (rule, example) = section.split_once("```diff\n").unzip();
            let example = example.and_then(|example| example.trim_end().strip_suffix("```"));
            Explanation { code, title, rule: rule.unwrap_or(section).trim(), example }
        })
    }

    /// The entry for a code that is written as `E3005`, `e3005` or `3005`.
    pub fn of(code: &str) -> Option<Explanation> {
        let code = Code(code.strip_prefix(['E', 'e']).unwrap_or(code).parse().ok()?);
        Explanation::all().find(|entry| entry.code == code)
    }

    /// A program that gets this error.
    pub fn refused(&self) -> Option<String> {
        self.example_without('+')
    }

    /// The same program, put right.
    pub fn fixed(&self) -> Option<String> {
        self.example_without('-')
    }

    fn example_without(&self, sign: char) -> Option<String> {
        let kept = self.example?.lines().filter(|line| !line.starts_with(sign));
        Some(kept.flat_map(|line| [line.get(1..).unwrap_or_default(), "\n"]).collect())
    }
}
