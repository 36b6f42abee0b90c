//! The shape of an image in memory.

use ferrocl_abi::frame::{ImageDescriptor, mip_column};
use ferrocl_abi::signature::ImageKind;

use crate::devices::image_format::Format;
use crate::runtime::transfer::Shape;

/// Where an image's pixels lie in its memory.
#[derive(Clone, Copy, Debug)]
pub struct Layout {
    /// Its dimensions, and whether it has layers.
    pub kind: ImageKind,
    /// Its size in the three coordinates that commands use, where a layer is the last one used.
    pub extent: [usize; 3],
    /// The size of a pixel.
    pub pixel_bytes: usize,
    /// The bytes from one row to the next, and from one slice or layer to the next.
    pub pitches: [usize; 2],
}

impl Layout {
    /// Returns a layout without gaps. `extent` is within the device's limits.
    pub fn packed(kind: ImageKind, extent: [usize; 3], pixel_bytes: usize) -> Self {
        let row = extent[0] * pixel_bytes;
        let layout = Self { kind, extent, pixel_bytes, pitches: [row, row] };
        Self { pitches: [row, row * layout.rows_and_slices().0], ..layout }
    }

    /// Returns it with the application's pitches, where 0 is the least, or none if they cannot be.
    pub fn with_pitches(self, [row, slice]: [usize; 2]) -> Option<Self> {
        let (rows, slices) = self.rows_and_slices();
        let at_least =
            |given, least| if given == 0 { Some(least) } else { (given >= least).then_some(given) };
        let row = at_least(row, self.pitches[0])?;
        let slice = at_least(slice, row.checked_mul(rows)?)?;
        isize::try_from(slice.checked_mul(slices)?).ok()?;
        let is_whole = row.is_multiple_of(self.pixel_bytes) && slice.is_multiple_of(row);
        is_whole.then_some(Self { pitches: [row, slice], ..self })
    }

    /// Returns a packed layout with rows that are long enough for so many mip levels.
    pub fn with_levels(self, levels: u32) -> Self {
        let [width, y, z] = self.extent;
        let columns = if levels > 1 { mip_column(width, levels) } else { width };
        Self { pitches: Self::packed(self.kind, [columns, y, z], self.pixel_bytes).pitches, ..self }
    }

    /// Returns how many of its coordinates are not a layer.
    fn dimensions(&self) -> usize {
        match self.kind {
            ImageKind::Image1d | ImageKind::Image1dBuffer | ImageKind::Image1dArray => 1,
            ImageKind::Image2d | ImageKind::Image2dArray => 2,
            ImageKind::Image3d => 3,
        }
    }

    /// Returns the size of a mip level, as [`Self::extent`] has that of the first.
    pub fn extent_of(&self, level: u32) -> [usize; 3] {
        let shift = |axis| if axis < self.dimensions() { level } else { 0 };
        std::array::from_fn(|axis| (self.extent[axis] >> shift(axis)).max(1))
    }

    fn rows_and_slices(&self) -> (usize, usize) {
        let [_, y, z] = self.extent;
        if self.kind == ImageKind::Image1dArray { (1, y) } else { (y, z) }
    }

    /// Returns true if it has slices or layers.
    pub fn has_slices(&self) -> bool {
        matches!(self.kind, ImageKind::Image1dArray | ImageKind::Image2dArray | ImageKind::Image3d)
    }

    /// Returns the slice pitch as queries give it: zero if it has no slices.
    pub fn reported_slice_pitch(&self) -> usize {
        if self.has_slices() { self.pitches[1] } else { 0 }
    }

    /// Returns the bytes that it spans.
    pub fn size(&self) -> usize {
        self.pitches[1] * self.rows_and_slices().1
    }

    /// Returns the bytes of a region of a mip level, or none if it is not inside that.
    pub fn region(&self, level: u32, origin: [usize; 3], region: [usize; 3]) -> Option<Shape> {
        let (extent, [x, y, z]) = (self.extent_of(level), origin);
        let fits = |axis: usize| {
            origin[axis].checked_add(region[axis]).is_some_and(|end| end <= extent[axis])
        };
        (0..3).all(fits).then(|| self.shape([mip_column(self.extent[0], level) + x, y, z], region))
    }

    /// Returns the bytes of a region that the image contains.
    pub fn shape(&self, [x, y, z]: [usize; 3], [width, height, depth]: [usize; 3]) -> Shape {
        let [row, slice] = self.pitches;
        Shape {
            origin: [x * self.pixel_bytes, y, z],
            extent: [width * self.pixel_bytes, height, depth],
            strides: if self.kind == ImageKind::Image1dArray {
                [slice, self.size()]
            } else {
                [row, slice]
            },
        }
    }
}

/// What an image has beyond a buffer.
pub struct Image {
    /// Its dimensions, and whether it has layers.
    pub kind: ImageKind,
    /// The format of its pixels.
    pub format: Format,
    /// Where its pixels lie.
    pub layout: Layout,
    /// Its number of mip levels as the application gave it, where 0 means one.
    pub levels: u32,
    /// The image as kernels see it. They get its address, which is stable inside a memory object.
    pub descriptor: ImageDescriptor,
}

// SAFETY: the descriptor is never written, and its pointer is only an address to hand to kernels.
unsafe impl Send for Image {}
// SAFETY: as for `Send`.
unsafe impl Sync for Image {}

impl Image {
    /// Describes the pixels at `address`.
    pub fn new(format: Format, layout: Layout, levels: u32, address: usize) -> Self {
        let [width, y, z] = layout.extent.map(|size| size as u32);
        let (height, depth, array_size) = match layout.kind {
            ImageKind::Image1dArray => (1, 1, y),
            ImageKind::Image2dArray => (y, 1, z),
            _ => (y, z, 1),
        };
        let descriptor = ImageDescriptor {
            data: std::ptr::with_exposed_provenance_mut(address),
            row_pitch: layout.pitches[0] as u64,
            slice_pitch: layout.pitches[1] as u64,
            width,
            height,
            depth,
            array_size,
            channel_order: format.order,
            channel_type: format.data_type,
            levels: levels.max(1),
            reserved: 0,
        };
        Self { kind: layout.kind, format, layout, levels, descriptor }
    }
}
