//! How well code that was made for some groups serves others.

use std::cmp::Reverse;

use ferrocl_abi::specialization::GroupShape::{self, Exact, Typical};

/// A packet of up to so many lanes takes about as long as one work-item, however many of them idle.
const CHEAP_PACKET: u32 = 16;

/// Whether the packet of `width` that was chosen for groups like `made_for` is about as good for
/// `groups`. It is if their rows are shorter, and it is cheap or still fits.
pub fn keeps_packet(made_for: GroupShape, groups: GroupShape, width: u32) -> bool {
    rows(made_for, groups)
        .is_some_and(|(own, other)| other < own && width <= other.max(CHEAP_PACKET))
}

/// Whether the longer rows of `groups` would get the same code. They would if a vector packet was
/// chosen over one twice as wide, since still wider ones are no better.
pub fn gets_same_code(made_for: GroupShape, groups: GroupShape, width: u32) -> bool {
    rows(made_for, groups).is_some_and(|(own, other)| (2..own).contains(&width) && own < other)
}

/// The lengths of the rows of two shapes that differ in nothing else, and both serve any size.
fn rows(one: GroupShape, other: GroupShape) -> Option<(u32, u32)> {
    let (Typical([one, rest @ ..]), Typical([other, others @ ..])) = (one, other) else {
        return None;
    };
    (rest == others).then_some((one, other))
}

/// Ranks code of this `width` for `groups`. The best has the fewest packets, and then the fewest idle lanes.
pub fn rank(groups: GroupShape, width: u32) -> impl Ord {
    let (Exact(size) | Typical(size)) = groups;
    Reverse((size.iter().product::<u32>().div_ceil(width), width))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn row(length: u32) -> GroupShape {
        Typical([length, 1, 1])
    }

    #[test]
    fn a_packet_stays_good_for_shorter_rows_if_it_is_cheap_or_fits() {
        assert!(keeps_packet(row(64), row(16), 16));
        assert!(keeps_packet(row(64), row(1), 16));
        assert!(!keeps_packet(row(64), row(16), 32));
        assert!(!keeps_packet(row(4), row(64), 1));
        assert!(!keeps_packet(row(64), Typical([16, 4, 1]), 16));
        assert!(!keeps_packet(row(64), Exact([16, 1, 1]), 16));
    }

    #[test]
    fn longer_rows_need_no_code_of_their_own_once_a_wider_packet_has_lost() {
        assert!(gets_same_code(row(32), row(64), 16));
        assert!(!gets_same_code(row(32), row(64), 32));
        assert!(!gets_same_code(row(4), row(64), 1));
        assert!(!gets_same_code(row(64), row(32), 16));
    }

    #[test]
    fn large_groups_take_wide_code_and_a_single_work_item_scalar_code() {
        let best = |length| [1, 8, 64].into_iter().max_by_key(|&width| rank(row(length), width));
        assert_eq!([1, 4, 64].map(best), [Some(1), Some(8), Some(64)]);
    }
}
