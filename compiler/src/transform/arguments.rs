//! Turns loads of the fields of struct arguments and image descriptors into queries. Those are
//! answered once for a launch, wherever the kernel asks.
//!
//! ```text
//! v0: ptr = offset.1 argument_address.8:ptr, 4:i64
//! v1: i32 = load.shared v0                            becomes    argument.12:i32
//! ```

use ferrocl_abi::frame::ImageDescriptor;
use ferrocl_abi::signature::KernelSignature;

use crate::ir::*;

pub fn read_once(kernel: &mut Function, signature: &KernelSignature) {
    Builder::rewrite(kernel, |builder, value| match field(builder.function, value, signature) {
        Some(query) => {
            let inst = &mut builder.function.values[value];
            inst.op = Op::Query(query);
            inst.args.clear();
        }
        None => builder.append(value),
    });
}

fn field(kernel: &Function, load: Value, signature: &KernelSignature) -> Option<Query> {
    let Op::Load(_) = kernel[load].op else { return None };
    let (mut root, mut offset) = (kernel[load].args[0], 0i64);
    while let Op::Offset { scale, .. } = kernel[root].op {
        offset = offset.checked_add(kernel.number(kernel[root].args[1])?.checked_mul(scale)?)?;
        root = kernel[root].args[0];
    }
    let offset = u32::try_from(offset).ok()?;
    let end = u64::from(offset) + u64::from(kernel[load].ty.bytes());
    match kernel[root].op {
        Op::Query(Query::ArgumentAddress(start))
            if u64::from(start) + end <= signature.argument_bytes.into() =>
        {
            Some(Query::Argument(start + offset))
        }
        Op::Query(Query::Image(image)) if end <= size_of::<ImageDescriptor>() as u64 => {
            Some(Query::ImageField(image, offset))
        }
        _ => None,
    }
}
