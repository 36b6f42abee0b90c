//! The packets that fit a kernel's groups.

use ferrocl_abi::specialization::GroupShape;

use crate::analysis::{Order, Packet};

pub const MOST_COLUMNS: u32 = 64;
/// The factor on the cycles of a packet that may be partly idle. The estimate leaves out its masks
/// and the division of linear ids. A guess.
const PARTIAL_PACKETS: f64 = 1.25;

/// The groups that the code will meet.
pub struct Groups {
    /// Along `axes`.
    pub size: [u32; 3],
    /// The dimensions, with those of size 1 last.
    pub axes: [usize; 3],
    exact: bool,
    /// Private memory that lasts across barriers is kept by packet. A grid of packets over a group
    /// of unknown shape would have no useful bound on that.
    needs_linear: bool,
}

impl Groups {
    pub fn new(shape: GroupShape, has_barriers: bool) -> Self {
        let (GroupShape::Exact(size) | GroupShape::Typical(size)) = shape;
        let exact = matches!(shape, GroupShape::Exact(_));
        let mut axes = [0, 1, 2];
        axes.sort_by_key(|&axis| size[axis] == 1);
        Self {
            size: axes.map(|axis| size[axis]),
            axes,
            exact,
            needs_linear: has_barriers && !exact,
        }
    }

    pub fn transposed(&self) -> Option<Self> {
        let ([columns, rows, slices], [along, down, across]) = (self.size, self.axes);
        let other = Self { size: [rows, columns, slices], axes: [down, along, across], ..*self };
        (rows > 1 && !self.needs_linear).then_some(other)
    }

    pub fn row(&self, width: u32, strips: u32) -> Packet {
        let order = if self.needs_linear { Order::Linear } else { Order::Grid(self.axes) };
        Packet { width, strips, rows: 1, order }
    }

    /// Only a group's last sub-group may be short.
    pub fn sub_group(&self, width: u32) -> Packet {
        let fits_rows = self.exact && (self.size[0].is_multiple_of(width) || self.size[1] == 1);
        let order = if fits_rows { Order::Grid(self.axes) } else { Order::Linear };
        Packet { width, strips: 1, rows: 1, order }
    }

    /// A packet of `lanes`, with rows where the group has them.
    pub fn forced(&self, lanes: u32, native: u32) -> Packet {
        let width = lanes.min(native);
        let rows = if self.size[1] > 1 && !self.needs_linear {
            (lanes / width / 2).clamp(1, 4)
        } else {
            1
        };
        Packet { rows, ..self.row(width, lanes / width / rows) }
    }

    /// From small to large.
    pub fn candidates(&self, widths: Vec<u32>) -> Vec<Packet> {
        let [columns, rows, _] = self.size;
        let items: u32 = self.size.iter().product();
        let mut packets = Vec::new();
        for width in widths.into_iter().filter(|&width| width <= MOST_COLUMNS) {
            for strips in [1, 2, 4].into_iter().filter(|strips| strips * width <= MOST_COLUMNS) {
                let row = self.row(width, strips);
                if row.columns() < 2 * columns {
                    let heights = [1, 2, 4].into_iter().filter(|&height| {
                        height == 1
                            || (height <= rows && height * strips <= 8 && !self.needs_linear)
                    });
                    packets.extend(heights.map(|rows| Packet { rows, ..row }));
                }
                if rows > 1
                    && !columns.is_multiple_of(width)
                    && row.columns() < 2 * items
                    && strips <= 2
                {
                    packets.push(Packet { order: Order::Linear, ..row });
                }
            }
        }
        packets.sort_by_key(|packet| (packet.lanes(), packet.strips * packet.rows, packet.rows));
        packets
    }

    pub fn packets_per_item(&self, packet: Packet) -> f64 {
        let [columns, rows, slices] = self.size;
        let items = columns * rows * slices;
        let (packets, partial) = match packet.order {
            Order::Linear => (items.div_ceil(packet.columns()), true),
            Order::Grid(_) => (
                columns.div_ceil(packet.columns()) * rows.div_ceil(packet.rows) * slices,
                !columns.is_multiple_of(packet.columns()) || !rows.is_multiple_of(packet.rows),
            ),
        };
        f64::from(packets) / f64::from(items) * if partial { PARTIAL_PACKETS } else { 1.0 }
    }
}
