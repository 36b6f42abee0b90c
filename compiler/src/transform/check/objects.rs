//! Follows each pointer back to its argument or variable.

use std::mem::offset_of;

use ferrocl_abi::check::{Bounds, Extent, Watch};
use ferrocl_abi::signature::{ArgumentKind, KernelSignature};
use rustc_hash::FxHashMap;

use super::messages::Messenger;
use crate::ir::*;

/// What is known, before the kernel runs, of where an object is.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Place {
    Local,
    /// A buffer, an image or a program-scope variable.
    Global,
    /// A private variable that has a twin.
    Twinned,
    /// Other private memory, or a constant, of which there is nothing to keep track.
    Elsewhere,
    Any,
    /// Only builtins reach it.
    Internal,
}

/// A pointer's argument or variable. The first four fields are those of [`Bounds`].
#[derive(Clone, Copy)]
pub struct Object {
    pub start: Value,
    pub size: Value,
    pub name: Value,
    pub watch: Value,
    pub place: Place,
    /// The pointer's offset from `start`, if that is constant.
    pub offset: Option<u64>,
}

impl Object {
    pub const TYPES: [Type; 4] = [Type::Ptr, I64, Type::Ptr, Type::Ptr];

    pub fn parts(self) -> [Value; 4] {
        [self.start, self.size, self.name, self.watch]
    }

    pub fn of_parts([start, size, name, watch]: [Value; 4]) -> Self {
        Self { start, size, name, watch, place: Place::Any, offset: None }
    }

    pub fn load_watch(self, builder: &mut Builder) -> Value {
        builder.load(Access::plain(Space::Shared), self.watch, Type::Int(8))
    }
}

impl Place {
    /// The address of the watch of an object that is no buffer.
    fn watch(self, builder: &mut Builder, messenger: &mut Messenger) -> Value {
        let watch = match self {
            Self::Local | Self::Global | Self::Any => Watch::All,
            Self::Twinned => Watch::Twin,
            Self::Elsewhere | Self::Internal => Watch::Nothing,
        };
        messenger.constant_data(builder, &[watch as u8])
    }
}

pub struct Objects<'a> {
    signature: &'a KernelSignature,
    twinned: &'a FxHashMap<Storage, bool>,
    known: FxHashMap<Value, Object>,
    /// The addresses of loads that have become block parameters.
    loaded_from: FxHashMap<Value, Value>,
}

impl<'a> Objects<'a> {
    /// Gives each block that takes a pointer the parameters for its object.
    pub fn new(
        kernel: &mut Function,
        signature: &'a KernelSignature,
        twinned: &'a FxHashMap<Storage, bool>,
    ) -> Self {
        let mut known = FxHashMap::default();
        for block in kernel.blocks.keys() {
            for param in kernel.blocks[block].params.clone() {
                if kernel[param].ty == Type::Ptr {
                    let parts = Object::TYPES.map(|ty| kernel.add_param(block, ty));
                    known.insert(param, Object::of_parts(parts));
                }
            }
        }
        Self { signature, twinned, known, loaded_from: FxHashMap::default() }
    }

    pub fn pass_along(
        &mut self,
        builder: &mut Builder,
        messenger: &mut Messenger,
        edge: &mut Edge,
    ) {
        for argument in edge.args.clone() {
            if builder.type_of(argument) == Type::Ptr {
                edge.args.extend(self.of(builder, messenger, argument).parts());
            }
        }
    }

    pub fn note_load(&mut self, value: Value, address: Value) {
        self.loaded_from.insert(value, address);
    }

    /// `pointer` is a leaf, a parameter, or has been through [`Self::derive`].
    pub fn of(
        &mut self,
        builder: &mut Builder,
        messenger: &mut Messenger,
        pointer: Value,
    ) -> Object {
        if let Some(&known) = self.known.get(&pointer) {
            return known;
        }
        // In the entry block it is ahead of every use.
        let object = self.root(&mut Builder::new(builder.function, ENTRY), messenger, pointer);
        self.known.insert(pointer, object);
        object
    }

    /// Finds the object of an instruction that has just been appended.
    pub fn derive(&mut self, builder: &mut Builder, messenger: &mut Messenger, pointer: Value) {
        let Inst { op, args, .. } = builder.function[pointer].clone();
        let loaded_from = match op {
            Op::Load(_) => Some(args[0]),
            _ => self.loaded_from.get(&pointer).copied(),
        };
        let object = match (op, loaded_from) {
            _ if builder.function.globals.contains_key(&pointer) => return,
            (Op::Offset { scale, .. }, _) => {
                let base = self.of(builder, messenger, args[0]);
                let step = builder.function.number(args[1]).and_then(|it| it.checked_mul(scale));
                let offset =
                    base.offset.zip(step).and_then(|(at, step)| at.checked_add_signed(step));
                Object { offset, ..base }
            }
            (Op::Select, _) => {
                let [yes, no] =
                    [1, 2].map(|index| self.of(builder, messenger, args[index]).parts());
                Object::of_parts(std::array::from_fn(|part| {
                    builder.select(args[0], yes[part], no[part])
                }))
            }
            (_, Some(address)) => match builder.function[address].op {
                // The descriptor begins with the address of the pixels.
                Op::Query(Query::Image(offset)) => {
                    self.argument(builder, messenger, pointer, offset)
                }
                _ => messenger.ask_loaded_pointer(builder, address, pointer),
            },
            _ => unknown(builder, messenger, Place::Any),
        };
        self.known.insert(pointer, object);
    }

    fn root(&self, builder: &mut Builder, messenger: &mut Messenger, pointer: Value) -> Object {
        let global = builder.function.globals.get(&pointer).cloned();
        let (space, place, bytes) = match (builder.function[pointer].op, &global) {
            (
                Op::Query(
                    Query::Buffer(offset)
                    | Query::LocalArgument(offset)
                    | Query::ArgumentAddress(offset),
                ),
                _,
            ) => {
                return self.argument(builder, messenger, pointer, offset);
            }
            (Op::Query(Query::Image(_) | Query::GroupScratch), _) => {
                return unknown(builder, messenger, Place::Internal);
            }
            (Op::Storage(storage), None) => {
                let has_twin = self.twinned.contains_key(&storage);
                (
                    "private",
                    if has_twin { Place::Twinned } else { Place::Elsewhere },
                    builder.function.storage[storage].bytes,
                )
            }
            (Op::Storage(_), Some(global)) => ("local", Place::Local, global.bytes),
            (Op::Data(_), Some(global)) => ("constant", Place::Elsewhere, global.bytes),
            (_, Some(global)) => ("program-scope", Place::Global, global.bytes),
            (_, None) => return unknown(builder, messenger, Place::Global),
        };
        // The front end marks a program's own names, and a function's name comes before its variable's.
        let name =
            global.as_ref().and_then(|it| it.symbol.strip_suffix(".user")?.rsplit('.').next());
        let words = match name {
            Some(name) => format!("{space} variable `{name}`"),
            None => format!("a {space} variable"),
        };
        let (size, name) = (builder.constant(I64, bytes), messenger.text(builder, &words));
        let watch = place.watch(builder, messenger);
        Object { start: pointer, size, name, watch, place, offset: Some(0) }
    }

    /// `offset` is the argument's in the argument block.
    fn argument(
        &self,
        builder: &mut Builder,
        messenger: &mut Messenger,
        pointer: Value,
        offset: u32,
    ) -> Object {
        let mut arguments = self.signature.arguments.iter().enumerate();
        let Some((index, argument)) = arguments.rfind(|(_, argument)| argument.offset == offset)
        else {
            return unknown(builder, messenger, Place::Global);
        };
        let (space, place) = match argument.kind {
            ArgumentKind::Global => ("global", Place::Global),
            ArgumentKind::Constant => ("constant", Place::Global),
            ArgumentKind::Local => ("local", Place::Local),
            ArgumentKind::Pipe { .. } => ("pipe", Place::Internal),
            ArgumentKind::Image(..) => ("image", Place::Global),
            ArgumentKind::Value | ArgumentKind::Sampler | ArgumentKind::Queue => {
                ("by-value", Place::Elsewhere)
            }
        };
        let name =
            messenger.text(builder, &format!("{space} argument {index} (`{}`)", argument.name));
        let mut watch = place.watch(builder, messenger);
        if argument.kind == ArgumentKind::Value {
            let size = builder.constant(I64, argument.size.into());
            return Object { start: pointer, size, name, watch, place, offset: Some(0) };
        }
        let extent = self.signature.argument_bytes as usize + index * size_of::<Extent>();
        let mut field = |at: usize, ty| builder.query(Query::Argument((extent + at) as u32), ty);
        let [before, size] =
            [offset_of!(Extent, before), offset_of!(Extent, size)].map(|at| field(at, I64));
        if place == Place::Global {
            watch = field(offset_of!(Extent, watch), Type::Ptr);
        }
        Object {
            start: builder.offset(pointer, before, -1),
            size,
            name,
            watch,
            place,
            offset: None,
        }
    }
}

fn unknown(builder: &mut Builder, messenger: &mut Messenger, place: Place) -> Object {
    let Bounds { start, size, .. } = Bounds::UNKNOWN;
    let [start, size, name] = [(Type::Ptr, start), (I64, size), (Type::Ptr, 0)]
        .map(|(ty, bits)| builder.constant(ty, bits));
    Object { start, size, name, watch: place.watch(builder, messenger), place, offset: None }
}
