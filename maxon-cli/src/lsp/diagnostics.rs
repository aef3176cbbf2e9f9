//! Which diagnostics the editor has been told, and which it still has to be.

use std::collections::{BTreeMap, BTreeSet};

use lsp_types::{Diagnostic, PublishDiagnosticsParams, Uri};

use super::uris::to_path;
use super::workspace::Workspace;

#[derive(Default)]
pub(crate) struct Published {
    /// The files that the editor shows faults in.
    shown: BTreeMap<Uri, Vec<Diagnostic>>,
    /// The documents that get an answer even if it is the same as the last: each edit has one.
    pub awaited: BTreeSet<Uri>,
}

impl Published {
    /// Checks every program, and gives what has to be sent, the awaited documents first. Gives nothing if cancelled.
    pub fn refresh(
        &mut self,
        workspace: &mut Workspace<'_>,
        is_cancelled: &(dyn Fn() -> bool + Sync),
    ) -> Option<Vec<PublishDiagnosticsParams>> {
        let (programs, mut found) = (workspace.programs(), BTreeMap::<Uri, Vec<_>>::new());
        for at in 0..programs.len() {
            programs[at].session.check_unless(is_cancelled)?;
            let (earlier, analysis) = (&programs[..at], &programs[at]);
            for diagnostic in analysis.diagnostics() {
                if let Some(file) = diagnostic.span.and_then(|span| analysis.files.get(span.file.index()))
                    && earlier.iter().all(|other| other.file_of(&file.uri).is_none())
                {
                    found.entry(file.uri.clone()).or_default().push(analysis.convert(diagnostic));
                }
            }
        }
        let (old, awaited) = (std::mem::replace(&mut self.shown, found), std::mem::take(&mut self.awaited));
        let differs = |uri: &&Uri| old.get(uri) != self.shown.get(uri) && !awaited.contains(uri);
        let others: BTreeSet<_> = old.keys().chain(self.shown.keys()).filter(differs).collect();
        let params = |uri: &Uri| {
            let diagnostics = self.shown.get(uri).cloned().unwrap_or_default();
            PublishDiagnosticsParams { uri: uri.clone(), diagnostics, version: workspace.version(uri) }
        };
        // An editor may open a file under another spelling of its URI, and still take the two for one. So the faults under
        // the old spelling go before those under the new one come.
        let faulty: BTreeSet<_> = self.shown.keys().filter_map(|uri| to_path(uri.as_str())).collect();
        let is_respelt =
            |uri: &&Uri| !self.shown.contains_key(uri) && to_path(uri.as_str()).is_some_and(|it| faulty.contains(&it));
        let (respelt, rest): (Vec<_>, Vec<_>) = awaited.iter().chain(others).partition(is_respelt);
        Some(respelt.into_iter().chain(rest).map(params).collect())
    }
}
