//! Wraps a kernel in a function that knows what the launch promises of its arguments.

use std::mem::offset_of;

use ferrocl_abi::frame::ImageDescriptor;
use ferrocl_abi::protocol::GenerateRequest;
use ferrocl_abi::signature::ArgumentKind;
use ferrocl_abi::specialization::Fixed;

use crate::Failure;
use crate::front::denormals;
use crate::llvm::{Builder, Module, Place, Val};

/// The name of the function that stands for the kernel.
pub const NAME: &str = "ferrocl.kernel";

/// Adds the function [`NAME`], which calls `kernel`.
pub fn wrap(module: &Module, kernel: Val, request: &GenerateRequest) -> Result<(), Failure> {
    let signature = &request.kernel;
    if kernel.parameters().len() != signature.arguments.len() {
        return Err(Failure(format!("error: {} does not match its signature", signature.name)));
    }

    let builder = Builder::new(module);
    let entry = builder.add_function(NAME, kernel.global_type());
    if denormals::are_flushed(kernel) {
        denormals::mark(entry);
    }
    builder.start(entry);
    let mut passed = entry.parameters();
    for (index, (argument, value)) in signature.arguments.iter().zip(&mut passed).enumerate() {
        let place = Place::Parameter(index);

        let ty = value.ty();
        match (argument.kind, fixed(request, index)) {
            // These let LLVM drop the private copy of a struct that the kernel only reads.
            (ArgumentKind::Value, _) if ty.is_pointer() => {
                entry.add_attribute(place, "noalias", 0);
                entry.add_attribute(place, "readonly", 0);
                entry.add_attribute(place, "align", 128);
                entry.add_attribute(place, "dereferenceable", argument.size.max(1).into());
            }
            (ArgumentKind::Value, Some(Fixed::Bits(bits))) if ty.scalar_bits().is_some() => {
                *value = builder.constant(ty, bits);
            }
            (ArgumentKind::Sampler, Some(Fixed::Bits(bits))) => *value = builder.constant(ty, bits),
            _ => {}
        }
    }
    builder.call(builder.void(), kernel, &passed);
    builder.ret(None);
    Ok(())
}

fn fixed(request: &GenerateRequest, index: usize) -> Option<Fixed> {
    let mut all = request.settings.specialization.fixed.iter();
    all.find(|fixed| fixed.0 as usize == index).map(|fixed| fixed.1)
}

/// Makes `entry` pass the kernel a private copy of each image's descriptor.
pub fn copy_image_descriptors(module: &Module, entry: Val, request: &GenerateRequest) {
    // A block may capture an image, and runs when the copy is gone.
    if request.kernel.uses_device_queues {
        return;
    }
    let (builder, call) = (Builder::new(module), entry.instructions()[0]);
    let arguments = request.kernel.arguments.iter().enumerate();
    for (index, _) in
        arguments.filter(|(_, argument)| matches!(argument.kind, ArgumentKind::Image(..)))
    {
        builder.insert_before(call);
        let copy = builder
            .stack_slot(builder.int(64).array(size_of::<ImageDescriptor>().div_ceil(8) as u64));
        builder.insert_before(call);
        call.set_operand(
            index as u32,
            copy_descriptor(&builder, call.operand(index as u32), copy, fixed(request, index)),
        );
    }
}

/// A private copy turns the fields into values, and a fixed format into constants.
fn copy_descriptor(builder: &Builder, image: Val, copy: Val, fixed: Option<Fixed>) -> Val {
    const ORDER: usize = offset_of!(ImageDescriptor, channel_order);
    const TYPE: usize = offset_of!(ImageDescriptor, channel_type);
    const FIRST_WORD: usize = offset_of!(ImageDescriptor, width);
    const SIZE: usize = size_of::<ImageDescriptor>();

    for offset in (0..FIRST_WORD).step_by(8).chain((FIRST_WORD..SIZE).step_by(4)) {
        let load = |ty| builder.load(ty, builder.offset(image, offset as i64));
        let field = match (offset, fixed) {
            (ORDER, Some(Fixed::ImageFormat { channel_order, .. })) => builder.i32(channel_order),
            (TYPE, Some(Fixed::ImageFormat { channel_type, .. })) => builder.i32(channel_type),
            (0, _) => load(image.ty()),
            (..FIRST_WORD, _) => load(builder.int(64)),
            _ => load(builder.int(32)),
        };
        builder.store(builder.offset(copy, offset as i64), field);
    }
    builder.reinterpret(copy, image.ty())
}
