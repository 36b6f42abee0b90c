//! The memory that a launch's arguments lead to.

use std::ops::Range;
use std::sync::Arc;

use ferrocl_abi::check::Extent;
use ferrocl_abi::signature::{ArgumentKind, KernelSignature};

use super::shadow::Shadow;
use crate::runtime::Context;
use crate::runtime::objects::kernel::{Arguments, Binding};

/// One for each argument.
#[derive(Default)]
pub struct Objects(pub(super) Vec<Object>);

#[derive(Default)]
pub(super) struct Object {
    /// Without its watch.
    pub extent: Extent,
    /// The addresses of a buffer, an image or a shared allocation. Empty for any other argument.
    pub span: Range<usize>,
    pub shadow: Option<Arc<Shadow>>,
    pub is_read_only: bool,
}

impl Objects {
    pub fn of(context: &Context, kernel: &KernelSignature, given: &Arguments) -> Self {
        let sized = |before: usize, size: usize| Extent {
            before: before as u64,
            size: size as u64,
            watch: 0,
        };
        let object = |(argument, binding): (_, &Binding)| match binding {
            Binding::Memory { object, span, .. } => {
                let memory = object.upgrade();
                Object {
                    extent: sized(0, span.len()),
                    span: span.clone(),
                    shadow: memory.as_ref().and_then(|it| it.shadow.clone()),
                    is_read_only: memory.is_some_and(|it| !it.usage.kernel.write),
                }
            }
            Binding::Local(size) => {
                Object { extent: sized(0, *size as usize), ..Object::default() }
            }
            Binding::Address(_) => {
                let address = given.address(argument);
                let (extent, span) = match context.shared_memory.find(address) {
                    Some((start, it)) => (sized(address - start, it.size), start..start + it.size),
                    None => (sized(address, usize::MAX), 0..0),
                };
                Object { extent, span, ..Object::default() }
            }
            Binding::Unset | Binding::Plain | Binding::Sampler(_) => Object::default(),
        };
        Self(kernel.arguments.iter().zip(&given.bindings).map(object).collect())
    }

    /// The addresses of each buffer argument or shared allocation, with the argument's index.
    pub fn buffers(&self, kernel: &KernelSignature) -> impl Iterator<Item = (usize, Range<usize>)> {
        let all = self.0.iter().zip(&kernel.arguments).enumerate();
        all.filter_map(|(index, (object, argument))| {
            let is_buffer = matches!(argument.kind, ArgumentKind::Global | ArgumentKind::Constant);
            (is_buffer && !object.span.is_empty()).then(|| (index, object.span.clone()))
        })
    }
}
