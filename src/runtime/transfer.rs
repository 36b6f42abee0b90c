//! Copies and fills, of anything from a range of bytes to a box of pixels.

use std::ops::Range;
use std::ptr;
use std::sync::Arc;

use smallvec::SmallVec;

use super::{Context, Failure, Memory, Work};
use crate::devices::cpu::pool::Runner;
use crate::object::Ref;
use crate::tools::check::Shadow;
use crate::tools::checker;

/// What a thread takes at a time. One chunk takes about as long as waking a thread does.
const CHUNK_BYTES: usize = 256 << 10;
/// Starting a row costs about as much as moving this many bytes.
const ROW_COST: usize = 64;

/// Bytes in a row, rows in a slice, and slices.
pub type Extent = [usize; 3];
/// The bytes from one row to the next, and from one slice to the next.
pub type Strides = [usize; 2];

/// Why a box cannot be a block.
#[derive(Clone, Debug, thiserror::Error)]
pub enum BlockError {
    /// It ends outside its memory object.
    #[error("the region ends at byte {end} of a memory object of {size} bytes")]
    OutOfBounds {
        /// The offset just past its last byte.
        end: usize,
        /// The size of the object.
        size: usize,
    },
    /// Its offsets overflow.
    #[error("the region does not fit in the address space")]
    Overflow,
}

/// Where a box lies, relative to the start of some memory. Rows do not overlap each other.
#[derive(Clone, Copy, Debug)]
pub struct Shape {
    /// Its first corner, in bytes, rows and slices.
    pub origin: [usize; 3],
    /// Its size.
    pub extent: Extent,
    /// The pitches of the memory that it lies in.
    pub strides: Strides,
}

impl Shape {
    /// Returns the shape of a range of bytes.
    pub fn linear(offset: usize, size: usize) -> Self {
        Self { origin: [offset, 0, 0], extent: [size, 1, 1], strides: [size, size] }
    }

    /// Returns a shape without gaps. The extent must be that of a block.
    pub fn packed(offset: usize, extent: Extent) -> Self {
        Self { origin: [offset, 0, 0], extent, strides: [extent[0], extent[0] * extent[1]] }
    }

    /// Returns the offsets from the first byte to just past the last.
    fn span(&self) -> Option<Range<usize>> {
        let offset_of = |[x, y, z]: [usize; 3]| {
            let [row, slice] = self.strides;
            y.checked_mul(row)?.checked_add(z.checked_mul(slice)?)?.checked_add(x)
        };
        let [bytes, rows, slices] = self.extent;
        let length = offset_of([bytes, rows.checked_sub(1)?, slices.checked_sub(1)?])?;
        let start = offset_of(self.origin)?;
        Some(start..start.checked_add(length)?)
    }
}

/// A box of bytes that stays valid for as long as a command can use it.
#[derive(Clone)]
pub struct Block {
    span: Range<usize>,
    extent: Extent,
    strides: Strides,
    owner: Option<Ref<Memory>>,
}

impl Block {
    /// Returns a box in a memory object, which the block keeps alive.
    pub fn inside(memory: &Ref<Memory>, shape: Shape) -> Result<Self, BlockError> {
        let Range { end, .. } = shape.span().ok_or(BlockError::Overflow)?;
        if end > memory.size {
            return Err(BlockError::OutOfBounds { end, size: memory.size });
        }
        // SAFETY: the box lies in the object, which the block keeps alive.
        let block = unsafe { Self::foreign(memory.address, shape) }?;
        Ok(Self { owner: Some(Ref::clone(memory)), ..block })
    }

    /// Returns a box in memory that is not the driver's.
    ///
    /// # Safety
    ///
    /// The box must be valid memory until every command that is made from the block has ended.
    pub unsafe fn foreign(base: usize, shape: Shape) -> Result<Self, BlockError> {
        let fits = |span: &Range<usize>| span.end.saturating_add(base) <= isize::MAX as usize;
        let Range { start, end } = shape.span().filter(fits).ok_or(BlockError::Overflow)?;
        let Shape { extent, strides, .. } = shape;
        Ok(Self { span: base + start..base + end, extent, strides, owner: None })
    }

    /// Returns the address of the first byte.
    pub fn address(&self) -> usize {
        self.span.start
    }

    /// Returns the size of the box.
    pub fn extent(&self) -> Extent {
        self.extent
    }

    /// Returns true if some byte is in both blocks.
    pub fn overlaps(&self, other: &Self) -> bool {
        let [bytes, rows, slices] = self.extent;
        self.span.start.max(other.span.start) < self.span.end.min(other.span.end)
            && (0..rows * slices).any(|row| {
                let start = self.row_address(row);
                other.first_byte_from(start).is_some_and(|byte| byte < start + bytes)
            })
    }

    /// Returns the lowest address in the block that is not below `address`.
    pub(crate) fn first_byte_from(&self, address: usize) -> Option<usize> {
        let [bytes, rows, slices] = self.extent;
        let offset = address.saturating_sub(self.span.start);
        let slice = (offset / self.strides[1].max(1)).min(slices - 1);
        let row = ((offset - slice * self.strides[1]) / self.strides[0].max(1)).min(rows - 1);
        let starts = (slice * rows + row..rows * slices).take(2).map(|row| self.row_address(row));
        starts.filter(|start| address < start + bytes).map(|start| start.max(address)).next()
    }

    /// Returns the addresses of each row, or of all as one if there are no gaps.
    pub(crate) fn rows(&self) -> impl Iterator<Item = Range<usize>> {
        let [bytes, rows, slices] = self.merged_extent();
        (0..rows * slices).map(move |row| self.row_address(row)..self.row_address(row) + bytes)
    }

    /// Returns what `ferrocl check` knows of its memory object.
    pub(crate) fn shadow(&self) -> Option<&Arc<Shadow>> {
        self.owner.as_ref()?.shadow.as_ref()
    }

    /// Returns the same box, for its addresses alone.
    pub(crate) fn unowned(&self) -> Self {
        Self { owner: None, ..self.clone() }
    }

    /// Returns the address of a row. Rows are numbered through all slices.
    fn row_address(&self, row: usize) -> usize {
        if row == 0 {
            return self.span.start;
        }
        self.span.start
            + row % self.extent[1] * self.strides[0]
            + row / self.extent[1] * self.strides[1]
    }

    fn prepare_to_read(&self, runner: Option<&Runner>) {
        self.owner.iter().for_each(|memory| memory.zero_if_new(runner));
    }

    fn prepare_to_write(&self, runner: Option<&Runner>) {
        match &self.owner {
            Some(memory) if self.span.len() == memory.size && !self.has_gaps() => {
                memory.skip_zeroing();
            }
            _ => self.prepare_to_read(runner),
        }
    }

    fn has_gaps(&self) -> bool {
        self.span.len() != self.extent.iter().product::<usize>()
    }

    /// Returns the extent to work through: a single row, if there are no gaps.
    fn merged_extent(&self) -> Extent {
        if self.has_gaps() { self.extent } else { [self.span.len(), 1, 1] }
    }
}

fn is_small([bytes, rows, slices]: Extent) -> bool {
    (bytes + ROW_COST).saturating_mul(rows * slices) <= 2 * CHUNK_BYTES
}

/// Calls `action` with a row and a range of its bytes, for pieces that cover the extent. Ranges
/// start at multiples of every pattern size.
fn for_each_piece(
    runner: &Runner,
    extent: Extent,
    action: impl Fn(usize, Range<usize>) + Sync,
) -> Result<(), Failure> {
    let (bytes, rows) = (extent[0], extent[1] * extent[2]);
    if is_small(extent) || runner.threads() == 1 {
        (0..rows).for_each(|row| action(row, 0..bytes));
        return Ok(());
    }
    let pieces_in_row = bytes.div_ceil(CHUNK_BYTES);
    let rows_in_chunk = (CHUNK_BYTES / (bytes + ROW_COST)).max(1);
    let count = rows.div_ceil(rows_in_chunk) * pieces_in_row;
    Ok(runner.run(count as u64, 0, |chunks| {
        for chunk in chunks.map(|chunk| chunk as usize) {
            let first_row = chunk / pieces_in_row * rows_in_chunk;
            let start = chunk % pieces_in_row * CHUNK_BYTES;
            for row in first_row..rows.min(first_row + rows_in_chunk) {
                action(row, start..bytes.min(start + CHUNK_BYTES));
            }
        }
    })?)
}

fn pointer(address: usize) -> *mut u8 {
    ptr::with_exposed_provenance_mut(address)
}

fn copy_piece(from: &Block, to: &Block, row: usize, bytes: Range<usize>) {
    let (from, to) = (from.row_address(row) + bytes.start, to.row_address(row) + bytes.start);
    if from != to {
        // SAFETY: the piece lies in both blocks.
        unsafe { ptr::copy(pointer(from), pointer(to), bytes.len()) };
    }
}

fn common_extent(from: &Block, to: &Block) -> Extent {
    assert_eq!(from.extent, to.extent);
    if from.has_gaps() { from.extent } else { to.merged_extent() }
}

/// Gives a new object its contents, and returns when that is done.
pub fn initialize(context: &Context, from: Block, to: Block) {
    let extent @ [bytes, rows, slices] = common_extent(&from, &to);
    to.prepare_to_write(None);
    checker().inspect(|checker| checker.note_transfer(Some(&from), &to));
    let action = |row, bytes| copy_piece(&from, &to, row, bytes);
    // Most of the time goes to faulting in the new pages, which the workers can share.
    let is_shared = bytes * rows * slices >= 32 * CHUNK_BYTES
        && context.devices.first().is_some_and(|device| {
            let copied = device.pool.lead(|runner| for_each_piece(runner, extent, action));
            matches!(copied, Ok(Ok(())))
        });
    if !is_shared {
        (0..rows * slices).for_each(|row| action(row, 0..bytes));
    }
}

/// A copy between two blocks of one extent.
#[derive(Clone)]
pub struct Copy {
    from: Block,
    to: Block,
    /// The blocks' extent, as one row if neither has gaps.
    extent: Extent,
}

/// Returns the work that copies between blocks of one extent.
pub fn copy(from: Block, to: Block) -> Work {
    Work::Copy(Box::new(Copy { extent: common_extent(&from, &to), from, to }))
}

impl Copy {
    pub(super) fn is_small(&self) -> bool {
        is_small(self.extent)
    }

    pub(super) fn run(&self, runner: &Runner) -> Result<(), Failure> {
        let Self { from, to, extent } = self;
        from.prepare_to_read(Some(runner));
        checker().inspect(|checker| checker.note_transfer(Some(from), to));
        to.prepare_to_write(Some(runner));
        for_each_piece(runner, *extent, |row, bytes| copy_piece(from, to, row, bytes))
    }
}

/// A pattern that is repeated over a block.
#[derive(Clone)]
pub struct Fill {
    to: Block,
    pattern: SmallVec<[u8; 16]>,
}

/// Returns the work that repeats a pattern, whose size is a power of two up to 128 and divides a row.
pub fn fill(to: Block, pattern: &[u8]) -> Work {
    Work::Fill(Box::new(Fill { to, pattern: pattern.into() }))
}

impl Fill {
    pub(super) fn is_small(&self) -> bool {
        is_small(self.to.merged_extent())
    }

    pub(super) fn run(&self, runner: &Runner) -> Result<(), Failure> {
        let Self { to, pattern } = self;
        let mut line = [0; 128];
        line[..pattern.len()].copy_from_slice(pattern);
        for width in (pattern.len().ilog2()..line.len().ilog2()).map(|power| 1 << power) {
            line.copy_within(..width, width);
        }
        let is_one_byte = line[1..] == line[..line.len() - 1];
        checker().inspect(|checker| checker.note_transfer(None, to));
        to.prepare_to_write(Some(runner));
        for_each_piece(runner, to.merged_extent(), |row, bytes| {
            let (start, length) = (pointer(to.row_address(row) + bytes.start), bytes.len());
            // SAFETY: every write lies in the piece, which lies in the block.
            unsafe {
                if is_one_byte {
                    return start.write_bytes(line[0], length);
                }
                let whole = length / line.len();
                (0..whole).for_each(|index| start.cast::<[u8; 128]>().add(index).write(line));
                line.as_ptr().copy_to(start.add(whole * line.len()), length % line.len());
            }
        })
    }
}

#[cfg(test)]
mod tests {
    use std::collections::HashSet;

    use super::*;

    fn block(offset: usize, extent: Extent, strides: Strides) -> Block {
        // SAFETY: no command is made from it.
        unsafe { Block::foreign(0, Shape { origin: [offset, 0, 0], extent, strides }) }.unwrap()
    }

    fn bytes_of(block: &Block) -> HashSet<usize> {
        let [bytes, rows, slices] = block.extent;
        let starts = (0..rows * slices).map(|row| block.row_address(row));
        starts.flat_map(|start| start..start + bytes).collect()
    }

    #[test]
    fn overlap_is_exact_for_any_two_pitches() {
        for extent in [[1, 1, 1], [2, 2, 2], [3, 1, 2], [4, 3, 1], [1, 3, 3]] {
            let first = block(20, extent, [4, 16]);
            for strides in [[4, 12], [4, 16], [5, 15], [7, 28]] {
                for second in (0..70).map(|offset| block(offset, extent, strides)) {
                    let expected = !bytes_of(&first).is_disjoint(&bytes_of(&second));
                    assert_eq!(first.overlaps(&second), expected);
                    assert_eq!(second.overlaps(&first), expected);
                }
            }
        }
    }
}
