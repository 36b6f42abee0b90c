//! The work-items that run together.

/// The work-items that run together: `rows` rows, each of `strips` vectors of `width` lanes.
///
/// Several strips hide latency. Several rows fill a packet where rows are short, and share what
/// does not depend on the row, as a register-blocked matrix product does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Packet {
    pub width: u32,
    pub strips: u32,
    pub rows: u32,
    pub order: Order,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Order {
    /// Columns run along the first of these dimensions, and rows along the second.
    Grid([usize; 3]),
    /// Columns are consecutive linear local ids.
    Linear,
}

impl Packet {
    pub const SCALAR: Self = Self { width: 1, strips: 1, rows: 1, order: Order::Grid([0, 1, 2]) };

    pub fn columns(self) -> u32 {
        self.width * self.strips
    }

    /// With the roles of its first two dimensions exchanged.
    pub fn transposed(self) -> Self {
        match self.order {
            Order::Grid([along, down, across]) => {
                Self { order: Order::Grid([down, along, across]), ..self }
            }
            Order::Linear => self,
        }
    }

    /// Whether the packet is `other`, with as many strips and rows or more.
    pub fn contains(self, other: Self) -> bool {
        (self.width, self.order) == (other.width, other.order)
            && self.strips >= other.strips
            && self.rows >= other.rows
    }

    /// The strips of all rows, which are numbered row by row.
    pub fn all_strips(self) -> std::ops::Range<u32> {
        0..self.strips * self.rows
    }

    /// The row and the column of a strip's first lane.
    pub fn start_of(self, strip: u32) -> (u32, u32) {
        (strip / self.strips, strip % self.strips * self.width)
    }

    pub fn lanes(self) -> u32 {
        self.columns() * self.rows
    }
}
