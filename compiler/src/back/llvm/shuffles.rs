//! Converts between memory order, where each work-item's elements are together, and one vector
//! for each element.
//!
//! Shuffles that stay within 128 bits are the cheap ones everywhere. So whole 128-bit pieces are
//! moved first, which can be folded into loads and stores, and the rest happens within pieces.

use crate::llvm::{Builder, Val};

/// Elements in a piece, if the cheap way applies to vectors of `width` such elements.
fn piece_length(element: Val, width: u32, count: u32) -> Option<u32> {
    let length = 128 / element.ty().scalar().scalar_bits()?;
    (count.is_power_of_two() && length <= 4 && width >= length).then_some(length)
}

fn lanes(vector: Val) -> u32 {
    vector.ty().lanes().unwrap_or(1)
}

/// `memory` has `count` elements for each lane.
pub fn deinterleave(b: &Builder, memory: Val, count: u32) -> Vec<Val> {
    let width = lanes(memory) / count;
    let Some(piece) = piece_length(memory, width, count) else {
        return (0..count)
            .map(|element| b.permute(memory, (0..width).map(|lane| lane * count + element)))
            .collect();
    };
    let register = |index: u32| {
        b.permute(
            memory,
            (0..width).map(|lane| (lane / piece * count + index) * piece + lane % piece),
        )
    };
    separate(b, (0..count).map(register).collect(), piece)
}

fn separate(b: &Builder, registers: Vec<Val>, piece: u32) -> Vec<Val> {
    if registers.len() == 1 {
        return registers;
    }
    let width = lanes(registers[0]);
    let [even, odd] = [0, 1].map(|parity| {
        let source = |lane: u32| {
            let place = 2 * (lane % piece) + parity;
            place / piece * width + lane / piece * piece + place % piece
        };
        let halves =
            registers.chunks(2).map(|pair| b.shuffle(pair[0], pair[1], (0..width).map(source)));
        separate(b, halves.collect(), piece)
    });
    even.into_iter().zip(odd).flat_map(<[Val; 2]>::from).collect()
}

/// The reverse of `deinterleave`.
pub fn interleave(b: &Builder, elements: &[Val]) -> Val {
    let (width, count) = (lanes(elements[0]), elements.len() as u32);
    let Some(piece) = piece_length(elements[0], width, count) else {
        let mut padded = elements.to_vec();
        padded.resize(elements.len().next_power_of_two(), elements[0]);
        return b.permute(
            b.concatenate(&padded),
            (0..width * count).map(|at| at % count * width + at / count),
        );
    };
    let source = |at: u32| at / piece % count * width + at / piece / count * piece + at % piece;
    b.permute(b.concatenate(&merge(b, elements.to_vec(), piece)), (0..width * count).map(source))
}

fn merge(b: &Builder, elements: Vec<Val>, piece: u32) -> Vec<Val> {
    if elements.len() == 1 {
        return elements;
    }
    let width = lanes(elements[0]);
    let [even, odd] = [0, 1]
        .map(|parity| merge(b, elements.iter().skip(parity).step_by(2).copied().collect(), piece));
    let zip = |(even, odd): (Val, Val)| {
        [0, piece / 2].map(|start| {
            let source =
                |lane: u32| lane % 2 * width + lane / piece * piece + start + lane % piece / 2;
            b.shuffle(even, odd, (0..width).map(source))
        })
    };
    even.into_iter().zip(odd).flat_map(zip).collect()
}
