//! Lays private arrays out `[element][lane]`, so that all lanes reach one element with one plain
//! vector access. That needs every use of the array to be known, and its accesses aligned.
//!
//! `choose_layouts` finds such arrays. Once the packet is known, `interleaved` scales their offsets:
//!
//! ```text
//! offset.4 storage.0:ptr, i    becomes, for 8 lanes,    offset.32 storage.0:ptr, i
//! ```

use std::borrow::Cow;

use cranelift_codegen::entity::SecondaryMap;
use rustc_hash::FxHashMap;

use super::cleanup;
use crate::analysis::provenance::Origins;
use crate::ir::*;

const LARGEST_INTERLEAVED: u64 = 64 << 10;
/// The most loads or stores that replace a copy or a fill.
const MOST_PIECES: u64 = 16;
/// The same where it keeps a private array from being laid out by lane.
const MOST_PRIVATE_PIECES: u64 = 256;

/// Marks the private variables that can be interleaved, and cuts their accesses to one element each.
pub fn choose_layouts(kernel: &mut Function) {
    let origins = Origins::of(kernel);
    let elements = element_sizes(kernel, &origins);
    let private = |pointer: Value| origins[pointer].storage.and_then(|storage| elements[storage]);
    let mut replacements = FxHashMap::default();
    Builder::rewrite(kernel, |builder, value| {
        let inst = builder.function[value].clone();
        match inst.op {
            Op::Copy | Op::Fill => {
                let element = private(inst.args[0]).or(private(inst.args[1]));
                if expand_block(builder, &inst, element).is_some() {
                    return;
                }
            }
            Op::Load(access) | Op::Store(access) => {
                let bytes = builder.function.accessed_type(value).bytes();
                if let Some(element) =
                    private(inst.args[0]).filter(|&e| bytes > e && bytes.is_multiple_of(e))
                {
                    let loaded = split_access(builder, &inst, access, element, bytes);
                    return replacements.extend(loaded.map(|loaded| (value, loaded)));
                }
            }
            _ => {}
        }
        builder.append(value);
    });
    cleanup::replace(kernel, &replacements);
    let excluded = find_excluded(kernel, &Origins::of(kernel), &elements);
    for (storage, data) in kernel.storage.iter_mut() {
        if let Some(element) = elements[storage].filter(|_| !excluded[storage]) {
            data.kind = StorageKind::Interleaved(element);
        }
    }
}

/// For each private variable that is small enough, the size in which it is most often accessed.
fn element_sizes(kernel: &Function, origins: &Origins) -> SecondaryMap<Storage, Option<u32>> {
    let mut counts = SecondaryMap::<Storage, [u32; 4]>::new();
    for value in kernel.instructions().filter(|&value| kernel[value].op.access().is_some()) {
        if let Some(storage) = origins[kernel[value].args[0]].storage {
            counts[storage][kernel.accessed_type(value).bytes().ilog2().min(3) as usize] += 1;
        }
    }
    let mut elements = SecondaryMap::new();
    for (storage, data) in kernel.storage.iter() {
        if data.kind == StorageKind::Private && data.bytes <= LARGEST_INTERLEAVED {
            let commonest = [0, 1, 3, 2].into_iter().max_by_key(|&log| counts[storage][log]);
            elements[storage] = commonest.map(|log| 1 << log);
        }
    }
    elements
}

/// Writes a short copy or fill out as loads and stores, which vectorize.
fn expand_block(builder: &mut Builder, inst: &Inst, element: Option<u32>) -> Option<()> {
    let size = builder.function.constant(inst.args[2])?;
    let unit = u64::from(element.unwrap_or(4));
    if size / unit > if element.is_some() { MOST_PRIVATE_PIECES } else { MOST_PIECES } {
        return None;
    }
    let access = Access { aligned: false, ..Access::plain(Space::Shared) };
    let whole = (0..size / unit).map(|index| (index * unit, Type::Int(8 * unit as u32)));
    let pieces = whole.chain((size / unit * unit..size).map(|offset| (offset, Type::Int(8))));
    let read = |(offset, ty): (u64, Type)| {
        let source = inst.args[1];
        let value = if inst.op == Op::Copy {
            let address = builder.offset_by(source, offset);
            builder.load(access, address, ty)
        } else {
            let byte = builder.resize(Cast::ZExt, source, ty);
            builder.binary_with(Binary::Mul, byte, u64::MAX / 255)
        };
        (offset, value)
    };
    for (offset, value) in pieces.map(read).collect::<Vec<_>>() {
        let address = builder.offset_by(inst.args[0], offset);
        builder.store(access, address, value);
    }
    Some(())
}

/// Moves a value of several elements one element at a time. Returns the value, if `inst` is a load.
fn split_access(
    builder: &mut Builder,
    inst: &Inst,
    access: Access,
    element: u32,
    bytes: u32,
) -> Option<Value> {
    let ty = Type::Int(8 * element);
    let offsets = (0..bytes).step_by(element as usize);
    let addresses: Vec<Value> =
        offsets.map(|at| builder.offset_by(inst.args[0], at.into())).collect();
    let Some(&stored) = inst.args.get(1) else {
        let pieces: Vec<Value> = addresses.iter().map(|&at| builder.load(access, at, ty)).collect();
        return bits::regroup(builder, &pieces, [inst.ty].into_iter()).pop();
    };
    let pieces = bits::regroup(builder, &[stored], addresses.iter().map(|_| ty));
    addresses.into_iter().zip(pieces).for_each(|(at, piece)| builder.store(access, at, piece));
    None
}

/// The variables whose address is seen, or that are accessed across elements.
fn find_excluded(
    kernel: &Function,
    origins: &Origins,
    elements: &SecondaryMap<Storage, Option<u32>>,
) -> SecondaryMap<Storage, bool> {
    let mut excluded = SecondaryMap::new();
    let storage = |pointer: Value| origins[pointer].storage;
    for value in kernel.instructions() {
        let inst = &kernel[value];
        for (index, &arg) in inst.args.iter().enumerate() {
            let Some(used) = storage(arg) else { continue };
            excluded[used] |= !match inst.op {
                Op::Load(access) | Op::Store(access) if index == 0 => {
                    let ty = kernel.accessed_type(value);
                    let aligned = access.aligned || origins[arg].zeros >= ty.bytes().ilog2();
                    ty.is_native() && aligned && Some(ty.bytes()) <= elements[used]
                }
                Op::Offset { .. } | Op::Select => storage(value) == Some(used),
                Op::Compare(_) => storage(inst.args[0]) == storage(inst.args[1]),
                _ => false,
            };
        }
    }
    for edge in kernel.blocks.values().flat_map(|block| &block.terminator.edges) {
        for (&arg, &param) in edge.args.iter().zip(&kernel.blocks[edge.to].params) {
            if let Some(used) = storage(arg) {
                excluded[used] |= storage(param) != Some(used);
            }
        }
    }
    excluded
}

/// The kernel with its interleaved variables addressed for packets of `lanes`. The address of
/// such a variable is then that of the lane's first element. Blocks and edges stay as they are.
pub fn interleaved(kernel: &Function, lanes: u32) -> Cow<'_, Function> {
    let element_of = |storage: Storage| match kernel.storage[storage].kind {
        StorageKind::Interleaved(element) => Some(element),
        _ => None,
    };
    if lanes == 1 || kernel.storage.keys().all(|storage| element_of(storage).is_none()) {
        return Cow::Borrowed(kernel);
    }
    let origins = Origins::of(kernel);
    let mut result = kernel.clone();
    Builder::rewrite(&mut result, |builder, value| {
        let inst = &kernel[value];
        let storage = inst.args.first().and_then(|&pointer| origins[pointer].storage);
        if let Some((storage, element)) = storage.zip(storage.and_then(element_of)) {
            match &mut builder.function.values[value].op {
                Op::Offset { scale, .. } => *scale = scale.wrapping_mul(lanes.into()),
                Op::Load(_) | Op::Store(_) if kernel.accessed_type(value).bytes() < element => {
                    let address = within_element(builder, inst.args[0], storage, element, lanes);
                    builder.function.values[value].args[0] = address;
                }
                _ => {}
            }
        }
        builder.append(value);
    });
    Cow::Owned(result)
}

/// Offsets were multiplied by `lanes`, which is wrong for their part below one element.
fn within_element(
    builder: &mut Builder,
    pointer: Value,
    storage: Storage,
    element: u32,
    lanes: u32,
) -> Value {
    let start = builder.push(Op::Storage(storage), &[], Type::Ptr);
    let [to, from] = [pointer, start].map(|address| builder.as_integer(address));
    let distance = builder.binary(Binary::Sub, to, from);
    let distance = builder.cast(Cast::Trunc, distance, I32);
    let offset = builder.binary_with(Binary::LShr, distance, lanes.ilog2().into());
    let byte = builder.binary_with(Binary::And, offset, (element - 1).into());
    builder.offset(pointer, byte, 1 - i64::from(lanes))
}
