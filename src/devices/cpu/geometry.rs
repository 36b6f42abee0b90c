//! Ranges, and how they are cut into groups when the choice is the driver's.

use ferrocl_abi::protocol::Tiling;

/// The widest and the highest packet of work-items that compiled code runs at once.
const PACKET: [u64; 2] = [64, 4];
const LONGEST_ROW: u64 = 4096;
/// Rows in a narrow tile: enough to use whole cache lines of a transposed access.
const SHORTEST_COLUMN: u64 = 32;
const LARGEST_TILE: u64 = 16384;
/// Work-items in a group, for a kernel that observes its groups.
const PREFERRED_GROUP: u64 = 256;
/// Narrower rows than this leave most lanes idle.
const NARROW_ROW: u64 = 8;

/// A range that is cut into groups. Unused dimensions have a size of 1.
#[derive(Clone, Copy, Debug)]
pub struct Grid {
    /// From 1 to 3.
    pub dimensions: u64,
    /// The global id of the first work-item.
    pub offset: [u64; 3],
    /// The number of work-items.
    pub global: [u64; 3],
    /// The size of a whole group.
    pub local: [u64; 3],
    /// The number of groups, the last of which may be smaller.
    pub groups: [u64; 3],
}

impl Grid {
    /// One work-item.
    pub const SINGLE_ITEM: Self =
        Self { dimensions: 1, offset: [0; 3], global: [1; 3], local: [1; 3], groups: [1; 3] };

    /// Returns the same range in groups of this size.
    pub fn with_local(&self, local: [u64; 3]) -> Self {
        Self { local, groups: group_count(self.global, local), ..*self }
    }

    /// The first group without its first work-item, as groups of other cuts of the same range.
    pub fn rest_of_first_group(&self) -> Vec<(Self, u64)> {
        let mut pieces = Vec::new();
        let mut local = [1; 3];
        for axis in 0..3 {
            let mut start = 1;
            while start < self.local[axis] {
                // A group starts at a multiple of its size.
                local[axis] = 1 << start.trailing_zeros().min((self.local[axis] - start).ilog2());
                let cut = self.with_local(local);
                let step: u64 = cut.groups[..axis].iter().product();
                pieces.push((cut, start / local[axis] * step));
                start += local[axis];
            }
            local[axis] = self.local[axis];
        }
        pieces
    }
}

/// Returns the product of three sizes, or the greatest number if that overflows.
pub fn volume(size: [u64; 3]) -> u64 {
    size.into_iter().fold(1, u64::saturating_mul)
}

/// Returns the coordinates of a point's number in a box of this size, with dimension 0 fastest.
pub fn coordinates(number: u64, [x, y, _]: [u64; 3]) -> [u64; 3] {
    [number % x, number / x % y, number / x / y]
}

fn group_count(global: [u64; 3], local: [u64; 3]) -> [u64; 3] {
    std::array::from_fn(|axis| global[axis].div_ceil(local[axis]))
}

/// Cuts the range of a kernel that cannot tell, into about `tiles_per_thread` for each thread.
///
/// Tiles are long in dimension 0 and hold whole packets. They are smaller than a packet only where
/// some thread would otherwise get none.
pub fn tile(global: [u64; 3], threads: u64, tiles_per_thread: u64, tiling: Tiling) -> [u64; 3] {
    if tiling.transposed {
        let transpose = |[x, y, z]: [u64; 3]| [y, x, z];
        let tiling = Tiling { transposed: false, ..tiling };
        return transpose(tile(transpose(global), threads, tiles_per_thread, tiling));
    }
    let budget = (volume(global) / (threads * tiles_per_thread)).clamp(1, LARGEST_TILE);
    let [width, height, depth] = global;
    // Lanes run along the first dimension that has more than one item.
    let least_y = height.min(if width == 1 { PACKET[0] } else { PACKET[1] });
    let least_z = depth.min(match (width, height) {
        (1, 1) => PACKET[0],
        (1, _) => PACKET[1],
        _ => 1,
    });
    let (x, y) = match tiling.narrow {
        Some(most) => {
            let x = width.min(most.max(1).into());
            (x, even_part(height, (budget / x).max(SHORTEST_COLUMN), least_y))
        }
        None => {
            match even_part(width, (budget / (least_y * least_z)).min(LONGEST_ROW), PACKET[0]) {
                x if x < width => (x, least_y),
                x => (x, even_part(height, budget / (x * least_z), least_y)),
            }
        }
    };
    let whole_slices = x == width && y == height;
    let z = if whole_slices { even_part(depth, budget / (x * y), least_z) } else { least_z };

    let mut tile = [x, y, z];
    for axis in (0..3).rev() {
        while tile[axis] > 1 && volume(group_count(global, tile)) < threads {
            tile[axis] = tile[axis].next_power_of_two() / 2;
        }
    }
    tile
}

/// The whole of `size`, or a multiple of `step` near `most` that cuts it about evenly.
fn even_part(size: u64, most: u64, step: u64) -> u64 {
    let parts = size.div_ceil((most / step).max(1) * step);
    size.div_ceil(parts).next_multiple_of(step).min(size)
}

/// Chooses a local size of at most `limit` work-items for a kernel that observes its groups.
pub fn local_size(global: [u64; 3], threads: u64, limit: u64, must_divide: bool) -> [u64; 3] {
    let share = (volume(global) / (threads * 4)).max(1);
    let mut budget = (1 << share.ilog2()).clamp(NARROW_ROW * 2, PREFERRED_GROUP).min(limit);
    let mut local = [1; 3];
    for (axis, size) in global.into_iter().enumerate() {
        let carries_lanes = volume(local) == 1;
        local[axis] = best_divisor(size, budget);
        if carries_lanes && local[axis] < NARROW_ROW.min(size) {
            // A prime, or nearly one.
            let larger = (budget..=limit.min(size)).find(|&part| size.is_multiple_of(part));
            local[axis] =
                if must_divide { larger.unwrap_or(local[axis]) } else { budget.min(size) };
        }
        budget = (budget / local[axis]).max(1);
    }
    local
}

/// The largest up to `most`, unless one nearly as large fills its vectors better.
fn best_divisor(size: u64, most: u64) -> u64 {
    let divisors = (1..=most.min(size)).filter(|&part| size.is_multiple_of(part));
    divisors.max_by_key(|&part| if part % NARROW_ROW == 0 { part * 2 } else { part }).unwrap_or(1)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ranges() -> impl Iterator<Item = [u64; 3]> {
        const SIZES: [u64; 9] = [1, 2, 3, 64, 100, 1009, 1024, 65537, 1 << 20];
        SIZES
            .into_iter()
            .flat_map(|x| SIZES.into_iter().flat_map(move |y| SIZES.map(|z| [x, y, z])))
    }

    #[test]
    fn tiles_fit_the_range_and_occupy_every_thread() {
        for (global, threads) in ranges().flat_map(|global| [1, 2, 48].map(|n| (global, n))) {
            let tile = tile(global, threads, 16, Tiling::default());
            assert!((0..3).all(|axis| (1..=global[axis]).contains(&tile[axis])), "{global:?}");
            assert!(volume(tile) <= LARGEST_TILE, "{global:?} {tile:?}");
            assert!(volume(group_count(global, tile)) >= threads.min(volume(global)));
        }
    }

    #[test]
    fn tiles_hold_whole_packets() {
        assert_eq!(tile([1_000_003, 1, 1], 2, 16, Tiling::default()), [4096, 1, 1]);
        assert_eq!(tile([1000, 1000, 1], 2, 16, Tiling::default()), [1000, 16, 1]);
        assert_eq!(tile([1000, 1000, 1], 2, 256, Tiling::default()), [384, 4, 1]);
        assert_eq!(tile([256, 1, 1], 2, 16, Tiling::default()), [64, 1, 1]);
        assert_eq!(tile([1, 256, 1], 2, 16, Tiling::default()), [1, 64, 1]);
        assert_eq!(tile([16, 1, 1], 2, 16, Tiling::default()), [8, 1, 1]);
    }

    #[test]
    fn the_pieces_of_the_first_group_cover_it_once() {
        let grid = Grid { global: [30, 7, 5], ..Grid::SINGLE_ITEM }.with_local([13, 6, 3]);
        let in_group = |grid: &Grid, group: u64, id: [u64; 3]| {
            let [x, y, z] = std::array::from_fn(|axis| id[axis] / grid.local[axis]);
            x + grid.groups[0] * (y + grid.groups[1] * z) == group
        };
        let pieces = grid.rest_of_first_group();
        for item in 0..volume(grid.global) {
            let id = [item % 30, item / 30 % 7, item / 210];
            let times = pieces.iter().filter(|(cut, group)| in_group(cut, *group, id)).count();
            assert_eq!(times, usize::from(item > 0 && in_group(&grid, 0, id)), "{id:?}");
        }
    }

    #[test]
    fn a_chosen_local_size_is_valid() {
        for (global, limit) in ranges().flat_map(|global| [1, 7, 4096].map(|n| (global, n))) {
            let local = local_size(global, 2, limit, true);
            assert!(volume(local) <= limit);
            assert!((0..3).all(|axis| global[axis].is_multiple_of(local[axis])));
            assert!(volume(local_size(global, 2, limit, false)) <= limit);
        }
    }

    #[test]
    fn primes_still_fill_lanes() {
        assert_eq!(local_size([1009, 1, 1], 2, 4096, true), [1009, 1, 1]);
        assert_eq!(local_size([65537, 1, 1], 2, 4096, false), [256, 1, 1]);
        assert_eq!(local_size([1_000_000, 1, 1], 2, 4096, true), [200, 1, 1]);
    }
}
