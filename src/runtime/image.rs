//! The shape of an image in memory.

use ferrocl_abi::frame::ImageDescriptor;
use ferrocl_abi::signature::ImageKind;

use crate::devices::image_format::Format;

pub struct Image {
    pub kind: ImageKind,
    pub format: Format,
    /// Kernels get its address, which is stable as part of a memory object.
    pub descriptor: ImageDescriptor,
}

// SAFETY: the descriptor is never written, and its pointer is only an address to hand to kernels.
unsafe impl Send for Image {}
// SAFETY: as for `Send`.
unsafe impl Sync for Image {}

impl Image {
    /// `extent` and `pitches` are as [`Self::extent`] and [`Self::pitches`] give them, and within
    /// the device's limits.
    pub fn new(
        kind: ImageKind,
        format: Format,
        address: usize,
        extent: [usize; 3],
        pitches: [usize; 2],
    ) -> Self {
        let [width, y, z] = extent.map(|size| size as u32);
        let (height, depth, array_size) = match kind {
            ImageKind::Image1dArray => (1, 1, y),
            ImageKind::Image2dArray => (y, 1, z),
            _ => (y, z, 1),
        };
        let descriptor = ImageDescriptor {
            data: std::ptr::with_exposed_provenance_mut(address),
            row_pitch: pitches[0] as u64,
            slice_pitch: pitches[1] as u64,
            width,
            height,
            depth,
            array_size,
            channel_order: format.order,
            channel_type: format.data_type,
        };
        Self { kind, format, descriptor }
    }

    /// The size in the three coordinates that commands use, where a layer is the last one used.
    pub fn extent(&self) -> [usize; 3] {
        let ImageDescriptor { width, height, depth, array_size, .. } = self.descriptor;
        match self.kind {
            ImageKind::Image1dArray => [width, array_size, 1],
            ImageKind::Image2dArray => [width, height, array_size],
            _ => [width, height, depth],
        }
        .map(|size| size as usize)
    }

    /// The bytes from one row to the next, and from one slice or layer to the next.
    pub fn pitches(&self) -> [usize; 2] {
        [self.descriptor.row_pitch as usize, self.descriptor.slice_pitch as usize]
    }

    /// The bytes that a step in the second and in the third coordinate of a command moves by.
    pub fn strides(&self) -> [usize; 2] {
        let [row, slice] = self.pitches();
        if self.kind == ImageKind::Image1dArray { [slice, slice] } else { [row, slice] }
    }
}
