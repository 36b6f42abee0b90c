//! The little that the driver must know of a SPIR-V module. The compiler reads the rest.

use std::collections::HashMap;

const MAGIC: u32 = 0x0723_0203;
const HEADER_WORDS: usize = 5;

const OP_TYPE_BOOL: u32 = 20;
const OP_TYPE_INT: u32 = 21;
const OP_TYPE_FLOAT: u32 = 22;
const OP_SPEC_CONSTANT_TRUE: u32 = 48;
const OP_SPEC_CONSTANT: u32 = 50;
const OP_DECORATE: u32 = 71;
const OP_GROUP_DECORATE: u32 = 74;
const DECORATION_SPEC_ID: u32 = 1;

/// The size in bytes of each specialization constant, by its id. None if the bytes are not a
/// header and whole instructions.
pub fn specialization_constants(module: &[u8]) -> Option<HashMap<u32, usize>> {
    let (words, []) = module.as_chunks() else { return None };
    let decode = [u32::from_le_bytes, u32::from_be_bytes]
        .into_iter()
        .find(|decode| words.first().is_some_and(|&first| decode(first) == MAGIC))?;
    let words: Vec<u32> = words.get(HEADER_WORDS..)?.iter().copied().map(decode).collect();

    let mut ids = Vec::new();
    // Of types and of constants, by result.
    let mut sizes = HashMap::new();
    let mut rest = &words[..];
    while let Some(&first) = rest.first() {
        let operands = rest.split_off(..(first >> 16) as usize)?.get(1..)?;
        match (first & 0xffff, operands) {
            (OP_DECORATE, &[target, DECORATION_SPEC_ID, id]) => ids.push((id, target)),
            (OP_GROUP_DECORATE, [group, targets @ ..]) => {
                if let Some(&(id, _)) = ids.iter().find(|(_, target)| target == group) {
                    ids.extend(targets.iter().map(|&target| (id, target)));
                }
            }
            (OP_TYPE_BOOL, &[result]) => _ = sizes.insert(result, 1),
            (OP_TYPE_INT | OP_TYPE_FLOAT, &[result, bits, ..]) => {
                sizes.insert(result, bits as usize / 8);
            }
            (OP_SPEC_CONSTANT_TRUE..=OP_SPEC_CONSTANT, &[kind, result, ..]) => {
                sizes.insert(result, *sizes.get(&kind)?);
            }
            _ => {}
        }
    }
    Some(ids.into_iter().filter_map(|(id, target)| Some((id, *sizes.get(&target)?))).collect())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn finds_constants_in_either_byte_order_and_refuses_a_cut() {
        let words = [
            [MAGIC, 0x1_0000, 0, 9, 0].as_slice(),
            &[4 << 16 | OP_DECORATE, 2, DECORATION_SPEC_ID, 101],
            &[4 << 16 | OP_TYPE_INT, 1, 16, 0],
            &[4 << 16 | OP_SPEC_CONSTANT, 1, 2, 7],
        ]
        .concat();
        for encode in [u32::to_le_bytes, u32::to_be_bytes] {
            let module: Vec<u8> = words.iter().copied().flat_map(encode).collect();
            assert_eq!(specialization_constants(&module), Some([(101, 2)].into()));
            assert_eq!(specialization_constants(&module[..module.len() - 4]), None);
        }
    }
}
