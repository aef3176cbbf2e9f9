//! The sets that analyses keep as states agree with `BTreeSet`, through copies that share storage.

use std::collections::BTreeSet;

use maxon_mir::dataflow::{Pairs, SortedSet};

type Model = BTreeSet<(u16, u16)>;

/// Applies random changes to a few copies of a set. `change` gets one copy and a snapshot of another.
fn exercise<S: Clone + Default>(
    change: impl Fn(&mut fastrand::Rng, (u16, u16), &mut (S, Model), &(S, Model)),
    compare: impl Fn((u16, u16), &S, &Model),
) {
    for (seed, lefts, rights) in [(1, 8, 4), (2, 4, 400), (3, 400, 4), (4, 60, 60)] {
        let mut rng = fastrand::Rng::with_seed(seed);
        let mut copies: [(S, Model); 3] = Default::default();
        for _ in 0..600 {
            let (pair, index) = ((rng.u16(..lefts), rng.u16(..rights)), rng.usize(..3));
            let other = copies[rng.usize(..3)].clone();
            match rng.u8(..20) {
                0 => copies[index] = other,
                _ => change(&mut rng, pair, &mut copies[index], &other),
            }
            copies.iter().for_each(|(set, model)| compare(pair, set, model));
        }
    }
}

fn neighbours((left, right): (u16, u16)) -> impl Iterator<Item = (u16, u16)> {
    (right..right + 40).map(move |right| (left, right))
}

#[test]
fn a_sorted_set_agrees_with_its_model() {
    exercise::<SortedSet<(u16, u16)>>(
        |rng, pair, (set, model), (other, other_model)| match rng.u8(..12) {
            0 => assert_eq!(set.remove(pair), model.remove(&pair)),
            1 => {
                set.remove_key(pair.0, |it| it.0);
                model.retain(|it| it.0 != pair.0);
            }
            2 => {
                assert!(set.difference(other).into_iter().eq(model.difference(other_model).copied()));
                assert_eq!(set == other, model == other_model);
                assert_eq!(set.union(other), !other_model.is_subset(model));
                model.extend(other_model);
            }
            3 => {
                let mut asked = Vec::new();
                set.retain(|it| {
                    asked.push(it);
                    it.0 != pair.0 || it.1 < pair.1
                });
                assert!(asked.iter().eq(model.iter()));
                model.retain(|it| it.0 != pair.0 || it.1 < pair.1);
            }
            4 => *set = model.iter().rev().copied().collect(),
            _ => neighbours(pair).for_each(|it| assert_eq!(set.insert(it), model.insert(it))),
        },
        |pair, set, model| {
            assert!(set.iter().eq(model.iter().copied()));
            assert_eq!((set.len(), set.is_empty()), (model.len(), model.is_empty()));
            assert_eq!(set.contains(pair), model.contains(&pair));
            assert!(set.with_key(pair.0, |it| it.0).eq(model.range((pair.0, 0)..(pair.0 + 1, 0)).copied()));
        },
    );
}

#[test]
fn pairs_are_found_from_both_sides() {
    exercise::<Pairs<u16, u16>>(
        |rng, pair @ (left, right), (pairs, model), (other, other_model)| match rng.u8(..9) {
            0 => {
                pairs.remove(left, right);
                model.remove(&pair);
            }
            1 => {
                pairs.remove_left(left);
                model.retain(|it| it.0 != left);
            }
            2 => {
                assert_eq!(pairs.union(other), !other_model.is_subset(model));
                model.extend(other_model);
            }
            3 => {
                pairs.retain(|_, it| it != right);
                model.retain(|it| it.1 != right);
            }
            4 => {
                let shift = |a, b| if a == left { (a, b + 1) } else { (a, b) };
                pairs.replace(shift);
                *model = model.iter().map(|&(a, b)| shift(a, b)).collect();
            }
            _ => {
                pairs.extend(neighbours(pair));
                model.extend(neighbours(pair));
            }
        },
        |(left, right), pairs, model| {
            assert!(pairs.iter().eq(model.iter().copied()));
            assert!(pairs.rights(left).eq(model.iter().filter(|it| it.0 == left).map(|it| it.1)));
            assert!(pairs.lefts(right).eq(model.iter().filter(|it| it.1 == right).map(|it| it.0)));
        },
    );
}
