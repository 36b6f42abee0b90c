//! How well code that was made for some groups serves others.

use std::cmp::Reverse;

use ferrocl_abi::specialization::GroupShape::{self, Exact, Typical};

/// Whether the packet of `width` that was chosen for groups like `made_for` is as good for `groups`.
/// It is if their rows are shorter and it still fits, since they allow no packet that was not weighed.
pub fn keeps_packet(made_for: GroupShape, groups: GroupShape, width: u32) -> bool {
    let (Typical([long, rest @ ..]), Typical([short, others @ ..])) = (made_for, groups) else {
        return false;
    };
    rest == others && (width..long).contains(&short)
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
    fn a_packet_stays_good_for_shorter_rows_that_it_fits() {
        assert!(keeps_packet(row(64), row(16), 16));
        assert!(!keeps_packet(row(64), row(8), 16));
        assert!(!keeps_packet(row(4), row(64), 1));
        assert!(!keeps_packet(row(64), Typical([16, 4, 1]), 16));
        assert!(!keeps_packet(row(64), Exact([16, 1, 1]), 16));
    }

    #[test]
    fn large_groups_take_wide_code_and_a_single_work_item_scalar_code() {
        let best = |length| [1, 8, 64].into_iter().max_by_key(|&width| rank(row(length), width));
        assert_eq!([1, 4, 64].map(best), [Some(1), Some(8), Some(64)]);
    }
}
