//! `maxon explain`.

use maxon_cli::{Error, Explanation, Result};

use crate::console::Console;

pub fn explain(code: Option<&str>, console: &Console) -> Result<()> {
    let Some(code) = code else {
        let line = |entry: Explanation| format!("{}  {}\n", entry.code, entry.title);
        return console.print(Explanation::all().map(line).collect::<String>());
    };
    let unknown = || Error::Usage(format!("there is no error code `{code}`; `maxon explain` lists them"));
    let entry = Explanation::of(code).ok_or_else(unknown)?;
    let mut text = format!("{}: {}\n\n{}\n", entry.code, entry.title, entry.rule);
    for (heading, program) in [("This is refused:", entry.refused()), ("This is accepted:", entry.fixed())] {
        let Some(program) = program else { continue };
        text += &format!("\n{heading}\n\n");
        for line in program.lines() {
            text += format!("    {}", line.replace('\t', "    ")).trim_end();
            text.push('\n');
        }
    }
    console.print(text)
}
