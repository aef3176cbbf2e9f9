//! `maxon init`.

use std::fs;
use std::path::{Component, Path};

use maxon_cli::{Error, Result};

use crate::console::Console;

const MAIN: &str = "function main() returns ExitCode\n\tprint(\"Hello, world!\\n\")\n\treturn 0\nend 'main'\n";

pub fn init(directory: &Path, console: &Console) -> Result<()> {
    let real = directory.canonicalize().unwrap_or_else(|_| directory.to_owned());
    let name = match real.components().next_back() {
        Some(Component::Normal(name)) => name.to_str(),
        _ => Some("program"),
    };
    let Some(name) = name.filter(|name| !name.contains(|c: char| c.is_control() || "\"{}\\".contains(c))) else {
        let rule = "must be UTF-8 without quotes, braces, backslashes or control characters";
        return Err(Error::Usage(format!("the name of {} becomes the program's, so it {rule}", real.display())));
    };
    let manifest = format!(
        "function build() returns ExitCode\n\tBuild.build(\".\", output: \".maxon/{name}\")\n\treturn 0\nend 'build'\n"
    );
    let files = [(directory.join("project.maxon"), manifest.as_str()), (directory.join("main.maxon"), MAIN)];
    if let Some((path, _)) = files.iter().find(|(path, _)| path.symlink_metadata().is_ok()) {
        return Err(Error::Usage(format!("{} already exists", path.display())));
    }
    fs::create_dir_all(directory).map_err(Error::io("create", directory))?;
    for (path, text) in files {
        fs::write(&path, text).map_err(Error::io("write", &path))?;
        console.print(format_args!("{}\n", path.display()))?;
    }
    Ok(())
}
