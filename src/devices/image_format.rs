//! The image formats that the device supports, and how a colour is stored in each.
//!
//! Orders and types keep OpenCL's numbers, which are what kernels see.

#![allow(non_upper_case_globals)]

use half::f16;
use opencl_sys::{
    CL_A, CL_ABGR, CL_ARGB, CL_BGRA, CL_DEPTH, CL_FLOAT, CL_HALF_FLOAT, CL_INTENSITY, CL_LUMINANCE,
    CL_R, CL_RA, CL_RG, CL_RGB, CL_RGBA, CL_RGBx, CL_RGx, CL_Rx, CL_SIGNED_INT8, CL_SIGNED_INT16,
    CL_SIGNED_INT32, CL_SNORM_INT8, CL_SNORM_INT16, CL_UNORM_INT_101010, CL_UNORM_INT_101010_2,
    CL_UNORM_INT8, CL_UNORM_INT16, CL_UNORM_SHORT_555, CL_UNORM_SHORT_565, CL_UNSIGNED_INT8,
    CL_UNSIGNED_INT16, CL_UNSIGNED_INT32, CL_sBGRA, CL_sRGB, CL_sRGBA, CL_sRGBx,
};
use smallvec::SmallVec;

/// `cl_image_format`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(C)]
pub struct Format {
    /// The channel order.
    pub order: u32,
    /// The channel type.
    pub data_type: u32,
}

const EVERY_TYPE: &[u32] = &[
    CL_UNORM_INT8,
    CL_UNORM_INT16,
    CL_SNORM_INT8,
    CL_SNORM_INT16,
    CL_SIGNED_INT8,
    CL_SIGNED_INT16,
    CL_SIGNED_INT32,
    CL_UNSIGNED_INT8,
    CL_UNSIGNED_INT16,
    CL_UNSIGNED_INT32,
    CL_HALF_FLOAT,
    CL_FLOAT,
];
const BYTE_TYPES: &[u32] = &[CL_UNORM_INT8, CL_SNORM_INT8, CL_SIGNED_INT8, CL_UNSIGNED_INT8];
const REAL_TYPES: &[u32] =
    &[CL_UNORM_INT8, CL_UNORM_INT16, CL_SNORM_INT8, CL_SNORM_INT16, CL_HALF_FLOAT, CL_FLOAT];

/// Each order with its types, and which of red, green, blue and alpha it stores, in memory order.
const SUPPORTED: &[(u32, &[u32], &[usize])] = &[
    (CL_RGBA, EVERY_TYPE, &[0, 1, 2, 3]),
    (CL_R, EVERY_TYPE, &[0]),
    (CL_RG, EVERY_TYPE, &[0, 1]),
    (CL_A, EVERY_TYPE, &[3]),
    (CL_RA, EVERY_TYPE, &[0, 3]),
    (CL_ABGR, BYTE_TYPES, &[3, 2, 1, 0]),
    (CL_RGB, &[CL_UNORM_SHORT_565, CL_UNORM_SHORT_555, CL_UNORM_INT_101010], &[0, 1, 2]),
    (CL_BGRA, BYTE_TYPES, &[2, 1, 0, 3]),
    (CL_ARGB, BYTE_TYPES, &[3, 0, 1, 2]),
    (CL_INTENSITY, REAL_TYPES, &[0]),
    (CL_LUMINANCE, REAL_TYPES, &[0]),
    (CL_DEPTH, &[CL_UNORM_INT16, CL_FLOAT], &[0]),
    (CL_sRGBA, &[CL_UNORM_INT8], &[0, 1, 2, 3]),
    (CL_sBGRA, &[CL_UNORM_INT8], &[2, 1, 0, 3]),
];

impl Format {
    /// Returns every format that the device has for some kind of image.
    pub fn supported() -> impl Iterator<Item = Self> {
        SUPPORTED.iter().flat_map(|&(order, types, _)| {
            types.iter().map(move |&data_type| Self { order, data_type })
        })
    }

    /// Returns true if a pixel is a depth.
    pub fn is_depth(self) -> bool {
        self.order == CL_DEPTH
    }

    /// Returns true if colours are stored in the sRGB encoding.
    pub fn is_srgb(self) -> bool {
        matches!(self.order, CL_sRGB | CL_sRGBx | CL_sRGBA | CL_sBGRA)
    }

    /// Returns true if an image of this format may share the pixels of one of the `other`.
    pub fn can_view(self, other: Self) -> bool {
        let plain = |order| match order {
            CL_sRGBA => CL_RGBA,
            CL_sBGRA => CL_BGRA,
            CL_DEPTH => CL_R,
            _ => order,
        };
        self.data_type == other.data_type && plain(self.order) == plain(other.order)
    }

    /// Returns the size of a pixel, or none if OpenCL has no such format.
    pub fn pixel_bytes(self) -> Option<usize> {
        let channel_bytes = match (self.data_type, self.order) {
            (CL_UNORM_SHORT_565 | CL_UNORM_SHORT_555, CL_RGB | CL_RGBx) => return Some(2),
            (CL_UNORM_INT_101010, CL_RGB | CL_RGBx) | (CL_UNORM_INT_101010_2, CL_RGBA) => {
                return Some(4);
            }
            (CL_UNORM_INT8 | CL_SNORM_INT8 | CL_SIGNED_INT8 | CL_UNSIGNED_INT8, _) => 1,
            (CL_UNORM_INT16 | CL_SNORM_INT16 | CL_SIGNED_INT16 | CL_UNSIGNED_INT16, _) => 2,
            (CL_HALF_FLOAT, _) => 2,
            (CL_SIGNED_INT32 | CL_UNSIGNED_INT32 | CL_FLOAT, _) => 4,
            _ => return None,
        };
        let channels = match self.order {
            CL_R | CL_A | CL_DEPTH | CL_INTENSITY | CL_LUMINANCE => 1,
            CL_RG | CL_RA | CL_Rx => 2,
            CL_RGB | CL_RGx | CL_sRGB => 3,
            CL_RGBA | CL_BGRA | CL_ARGB | CL_ABGR | CL_RGBx | CL_sRGBx | CL_sRGBA | CL_sBGRA => 4,
            _ => return None,
        };
        Some(channels * channel_bytes)
    }

    /// Returns the bits of red, green and blue, from the top down, where they share one word.
    fn packed_widths(self) -> Option<[u32; 3]> {
        match self.data_type {
            CL_UNORM_SHORT_565 => Some([5, 6, 5]),
            CL_UNORM_SHORT_555 => Some([5, 5, 5]),
            CL_UNORM_INT_101010 => Some([10, 10, 10]),
            _ => None,
        }
    }

    /// Returns the pixel of a supported format for the bits of four floats, or four integers.
    pub fn pack(self, colour: [u32; 4]) -> SmallVec<[u8; 16]> {
        if let Some(widths) = self.packed_widths() {
            let append = |pixel: u32, (width, bits): (u32, u32)| {
                pixel << width | scale(f32::from_bits(bits), ((1 << width) - 1) as f32, 0.0)
            };
            let pixel = widths.into_iter().zip(colour).fold(0, append);
            return pixel.to_le_bytes()[..self.pixel_bytes().unwrap_or(0)].into();
        }
        let row = SUPPORTED.iter().find(|(order, ..)| *order == self.order);
        let channels = row.map_or(&[][..], |(.., channels)| channels);
        let channel_bytes = self.pixel_bytes().unwrap_or(0) / channels.len().max(1);
        let bytes_of = |&channel: &usize| {
            let is_encoded = self.is_srgb() && channel != 3;
            let bits = if is_encoded { encode_srgb(colour[channel]) } else { colour[channel] };
            pack_channel(self.data_type, bits).to_le_bytes().into_iter().take(channel_bytes)
        };
        channels.iter().flat_map(bytes_of).collect()
    }
}

fn encode_srgb(bits: u32) -> u32 {
    let linear = f64::from(f32::from_bits(bits));
    let encoded =
        if linear < 0.003_130_8 { 12.92 * linear } else { 1.055 * linear.powf(1.0 / 2.4) - 0.055 };
    (encoded as f32).to_bits()
}

fn scale(real: f32, highest: f32, lowest: f32) -> u32 {
    (real * highest).round_ties_even().clamp(lowest, highest) as i32 as u32
}

fn pack_channel(data_type: u32, bits: u32) -> u32 {
    let real = f32::from_bits(bits);
    let signed = |limit: i32| (bits as i32).clamp(-limit - 1, limit) as u32;
    match data_type {
        CL_UNORM_INT8 => scale(real, 255.0, 0.0),
        CL_UNORM_INT16 => scale(real, 65535.0, 0.0),
        CL_SNORM_INT8 => scale(real, 127.0, -128.0),
        CL_SNORM_INT16 => scale(real, 32767.0, -32768.0),
        CL_SIGNED_INT8 => signed(i8::MAX.into()),
        CL_SIGNED_INT16 => signed(i16::MAX.into()),
        CL_UNSIGNED_INT8 => bits.min(u8::MAX.into()),
        CL_UNSIGNED_INT16 => bits.min(u16::MAX.into()),
        CL_HALF_FLOAT => f16::from_f32(real).to_bits().into(),
        _ => bits,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn halves_round_to_nearest_even() {
        let tiny = 2f32.powi(-24);
        let cases = [
            (1.0, 0x3c00),
            (-2.0, 0xc000),
            (1.0 + 2f32.powi(-11), 0x3c00),
            (1.0 + 3.0 * 2f32.powi(-11), 0x3c02),
            (65519.0, 0x7bff),
            (65520.0, 0x7c00),
            (f32::NEG_INFINITY, 0xfc00),
            (tiny / 2.0, 0),
            (tiny * 1.5, 2),
            (tiny * 1023.75, 0x400),
        ];
        for (value, bits) in cases {
            assert_eq!(pack_channel(CL_HALF_FLOAT, value.to_bits()), bits, "{value}");
        }
    }

    #[test]
    fn colours_are_reordered_encoded_and_saturated() {
        let pack = |order, data_type, colour| Format { order, data_type }.pack(colour).to_vec();
        let colour = [0.5, 2.0, f32::NAN, 0.5].map(f32::to_bits);
        assert_eq!(pack(CL_ARGB, CL_UNORM_INT8, colour), [128, 128, 255, 0]);
        assert_eq!(pack(CL_sBGRA, CL_UNORM_INT8, colour), [0, 255, 188, 128]);
        assert_eq!(pack(CL_RGB, CL_UNORM_SHORT_565, colour), 0x87e0u16.to_le_bytes());
        assert_eq!(pack(CL_RG, CL_SIGNED_INT8, [300, -300i32 as u32, 0, 0]), [127, 128]);
    }
}
