use std::mem::offset_of;

use super::*;
use crate::frame::{Frame, ImageDescriptor};
use crate::signature::{ArgumentKind, ImageAccess, ImageKind};

const RELEASED: &[u8] = include_bytes!("../../../tests/programs/fixtures/version-1.bin");
const RELEASED_ARGUMENTS: &[u8] =
    include_bytes!("../../../tests/programs/fixtures/arguments/version-1.bin");

fn library() -> Binary {
    Binary::new(Contents::Library, ByteBuf::from("some IR"))
}

/// The released machine code, as this release would write it.
fn with_code() -> Binary {
    Binary { generator: Some(Generator::current()), ..Binary::decode(RELEASED).unwrap() }
}

fn sections(binary: &[u8]) -> Vec<(u32, ByteBuf)> {
    decoded(unseal(binary).unwrap()).unwrap()
}

#[test]
fn every_cut_and_every_flipped_bit_is_refused() {
    let bytes = library().encode();
    assert_eq!(Binary::decode(&bytes).unwrap().ir, library().ir);
    for position in 0..bytes.len() {
        assert!(Binary::decode(&bytes[..position]).is_err());
        for bit in 0..8 {
            let mut damaged = bytes.clone();
            damaged[position] ^= 1 << bit;
            assert!(Binary::decode(&damaged).is_err());
        }
    }
}

#[test]
fn a_later_version_is_named_and_an_unknown_section_is_skipped() {
    let mut bytes = library().encode();
    let mut sections = sections(&bytes);
    sections.insert(0, (77, ByteBuf::from("?")));
    assert_eq!(Binary::decode(&seal(&encoded(&sections))).unwrap().contents, Contents::Library);

    bytes[MAGIC.len()] = 9;
    assert_eq!(Binary::decode(&bytes).unwrap_err(), BinaryError::Version(9));
}

#[test]
fn the_program_section_is_written_as_it_was_released() {
    for released in [RELEASED, RELEASED_ARGUMENTS] {
        let written = Binary::decode(released).unwrap().encode();
        assert!(sections(&written)[0] == sections(released)[0]);
    }
}

#[test]
fn released_arguments_keep_their_kinds() {
    use ArgumentKind::*;
    use ImageAccess::*;
    use ImageKind::*;
    let Contents::Executable(program) = Binary::decode(RELEASED_ARGUMENTS).unwrap().contents else {
        panic!("the fixture is an executable");
    };
    let kernel = program.kernels.iter().find(|kernel| kernel.name == "kinds").unwrap();
    let kinds: Vec<_> = kernel.arguments.iter().map(|argument| argument.kind).collect();
    let images = [
        Image(Image1d, ReadOnly),
        Image(Image1dBuffer, WriteOnly),
        Image(Image1dArray, ReadWrite),
        Image(Image2d, ReadOnly),
        Image(Image2dArray, WriteOnly),
        Image(Image3d, ReadOnly),
    ];
    assert_eq!(kinds, [&[Value, Global, Constant, Local, Sampler][..], &images].concat());
    assert_eq!(kernel.required_group_size, Some([2, 3, 4]));
}

#[test]
fn of_legacy_code_only_that_with_no_assumptions_is_taken() {
    let binary = Binary::decode(RELEASED).unwrap();
    let found: Vec<_> = binary.code.iter().map(|it| (&*it.kernel, it.target.variant)).collect();
    let of_variant = |variant| [("k", variant), (crate::signature::INITIALIZER, variant)];
    assert_eq!(found, [of_variant(Variant::Sse2), of_variant(Variant::Neon)].concat());
    assert!(binary.code.iter().all(|code| code.specialization == Specialization::default()));
    assert_eq!(binary.generator, None);
}

#[test]
fn machine_code_reads_back_unless_its_assumptions_cannot_be_stated() {
    let mut binary = with_code();
    binary.code[0].specialization.small_objects = true;
    binary.code[1].specialization.disjoint = true;
    let read = Binary::decode(&binary.encode()).unwrap();
    binary.code.remove(1);
    assert!(format!("{read:?}") == format!("{binary:?}"));
}

#[test]
fn machine_code_of_a_later_version_leaves_the_ir() {
    let mut sections = sections(&with_code().encode());
    let later = machine_code::Section {
        version: machine_code::VERSION + 1,
        release: "9.0.0",
        llvm: (40, 1),
        entries: Bytes::new(b"a layout of the future"),
    };
    sections[1] = (MACHINE_CODE, encoded(&later).into());
    let binary = Binary::decode(&seal(&encoded(&sections))).unwrap();
    assert!(binary.code.is_empty() && binary.ir == with_code().ir);
    assert_eq!(binary.generator, Some(Generator { release: "9.0.0".into(), llvm: (40, 1) }));
}

/// Stored code reads these fields, so a new field goes after them.
#[test]
fn the_frame_is_as_stored_code_expects() {
    macro_rules! offsets {
        ($type:ty: $($field:ident)*) => { [$(offset_of!($type, $field)),*] };
    }
    let frame = offsets!(Frame: global_size global_offset local_size group_count dimensions
        arguments globals local_bytes private_bytes host_call host);
    assert_eq!(frame, [0, 24, 48, 72, 96, 104, 112, 120, 128, 136, 144]);
    let image = offsets!(ImageDescriptor: data row_pitch slice_pitch width height depth array_size
        channel_order channel_type);
    assert_eq!(image, [0, 8, 16, 24, 28, 32, 36, 40, 44]);
}
