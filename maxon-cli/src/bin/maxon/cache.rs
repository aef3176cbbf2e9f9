//! `maxon cache`.

use maxon_cli::{Cache, Result};

use crate::arguments::CacheAction;
use crate::console::Console;

pub fn manage(action: Option<CacheAction>, console: &Console) -> Result<()> {
    let in_use = if action.is_none() { Cache::from_env().ok() } else { None };
    for root in Cache::candidates() {
        let usage = Cache::usage(&root);
        let contents = format!("{} build(s), {:.1} MB", usage.builds, usage.bytes as f64 / 1e6);
        if let Some(CacheAction::Clear) = action {
            Cache::clear(&root)?;
            console.print(format_args!("{}: removed {contents}\n", root.display()))?;
        } else {
            let is_used =
                in_use.as_ref().is_some_and(|cache| std::path::absolute(&root).is_ok_and(|root| root == cache.root()));
            console.print(format_args!(
                "{}: {contents}{}\n",
                root.display(),
                if is_used { " (in use)" } else { "" }
            ))?;
        }
    }
    Ok(())
}
