//! Runs jobs whose dependencies show only when they are tried, such as aliases and global initialisers.
//!
//! The pending jobs are on an explicit stack, so a chain of any length needs no recursion.

use std::hash::Hash;

use rustc_hash::FxHashMap;

/// A set of jobs that may need each other's results.
pub(crate) trait Dependencies {
    type Job: Copy + Eq + Hash;

    fn is_done(&self, job: Self::Job) -> bool;

    /// Finishes the job and returns nothing, or changes nothing and returns the unfinished jobs that it needs.
    fn attempt(&mut self, job: Self::Job) -> Vec<Self::Job>;

    /// Reports jobs of which each needs the next and the last needs the first, and marks the first as done.
    fn break_cycle(&mut self, cycle: &[Self::Job]);
}

pub(crate) fn solve_in_order<D: Dependencies>(jobs: &mut D, all: impl IntoIterator<Item = D::Job>) {
    for root in all {
        let mut path = vec![root];
        let mut needs = vec![Vec::new()];
        let mut depth_of = FxHashMap::from_iter([(root, 0)]);
        while let (Some(&job), Some(needed)) = (path.last(), needs.last_mut()) {
            if jobs.is_done(job) {
                depth_of.remove(&job);
                path.pop();
                needs.pop();
                continue;
            }
            match needed.pop() {
                None => *needed = jobs.attempt(job),
                Some(next) if jobs.is_done(next) => {}
                Some(next) => match depth_of.get(&next) {
                    Some(&depth) => jobs.break_cycle(&path[depth..]),
                    None => {
                        depth_of.insert(next, path.len());
                        path.push(next);
                        needs.push(Vec::new());
                    }
                },
            }
        }
    }
}
