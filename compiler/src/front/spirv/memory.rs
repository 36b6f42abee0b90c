//! Variables, loads, stores, copies and address arithmetic.

use rspirv::dr::Operand;
use rspirv::spirv::{Decoration, LinkageType, MemoryAccess, Op};

use super::declarations::global_symbol;
use super::parse::Instruction;
use super::translator::{Known, Translator, Value, list};
use super::types::{BOOL, LONG, Type};
use super::{Result, constants};
use crate::front::space;

impl Translator<'_> {
    pub fn pointee(&self, pointer: &Type) -> Result<Type> {
        let pointee =
            if let Type::Pointer { id, .. } = pointer { self.pointees.get(id) } else { None };
        pointee.cloned().ok_or_else(|| format!("it needs a pointer, not {pointer}"))
    }

    /// `value` as memory and aggregates hold it. See [`Type::stored`].
    pub fn stored(&mut self, value: &Value) -> Result<Value> {
        let ty = value.ty.stored();
        match (&value.known, &*value.text) {
            _ if ty == value.ty => Ok(value.clone()),
            (&Known::Bits(bits), _) => constants::filled(&ty, bits),
            (Known::Members(elements), _) => {
                let bytes =
                    elements.iter().map(|element| self.stored(element)).collect::<Result<_>>()?;
                self.constant_composite(ty, bytes)
            }
            (_, "zeroinitializer" | "undef") => Ok(constants::zero(&ty)),
            _ => self.cast("zext", value, &ty),
        }
    }

    /// The value of the type `ty` that `stored` holds.
    pub fn unstored(&mut self, stored: Value, ty: &Type) -> Result<Value> {
        if stored.ty == *ty { Ok(stored) } else { self.is_nonzero(&stored) }
    }

    /// Private memory for `contents`, as a pointer of the type `ty`.
    pub fn stack_slot(&mut self, ty: &Type, contents: impl std::fmt::Display) -> Result<Value> {
        let start = self.body()?.lines.len();
        let slot = self.compute(ty, format_args!("alloca {contents}"))?;
        self.move_to_entry(start).map(|()| slot)
    }

    pub fn variable(&mut self, it: &Instruction) -> Result<Value> {
        let (id, ty) = (it.result()?, self.result_type(it)?);
        let (contents, &Type::Pointer { space, .. }) = (self.pointee(&ty)?, &ty) else {
            return Err("its type is not a pointer".into());
        };
        if !contents.is_sized() {
            return Err("what it holds has no size".into());
        }
        if let Some(builtin) = self.decoration_word(id, Decoration::BuiltIn) {
            return self.builtin_variable(ty, builtin);
        }
        let initial = self.operands_from(it, 1)?.pop();
        if initial.as_ref().is_some_and(|initial| initial.ty.to_string() != contents.to_string()) {
            return Err("its initializer is of another type".into());
        }
        let (contents, initial) =
            (contents.stored(), initial.map(|it| self.stored(&it)).transpose()?);
        let by_id = self.decoration_word(id, Decoration::AlignmentId).map(|id| self.number(id));
        let alignment =
            by_id.transpose()?.or(self.decoration_word(id, Decoration::Alignment).map(u64::from));
        let alignment = aligned(alignment);

        if self.body.is_some() && space == space::PRIVATE {
            let variable = self.stack_slot(&ty, format_args!("{contents}{alignment}"))?;
            if let Some(initial) = initial {
                self.run(format_args!("store {initial}, {variable}, align 1"))?;
            }
            return Ok(variable);
        }

        // Each work-group writes its own copy of a local variable, even of a constant one.
        let is_constant = space == space::CONSTANT
            || (space != space::LOCAL
                && initial.is_some()
                && self.is_decorated(id, Decoration::Constant));
        let initial = match initial {
            None if space == space::LOCAL => "undef".into(),
            Some(initial) if initial.is_constant() => initial.text,
            Some(_) => return Err("its initializer cannot be worked out at build time".into()),
            None => constants::zero(&contents).text,
        };
        let (symbol, linkage, initial) = match self.linkage(id)? {
            Some((name, LinkageType::Import)) => (global_symbol(name), "external", ""),
            Some((name, LinkageType::LinkOnceODR)) => {
                (global_symbol(name), "linkonce_odr", &*initial)
            }
            Some((name, _)) => (global_symbol(name), "", &*initial),
            None => (self.private_symbol(id), "internal", &*initial),
        };
        let kind = if is_constant { "constant" } else { "global" };
        self.declare(format_args!(
            "{symbol} = {linkage} addrspace({space}) {kind} {contents} {initial}{alignment}"
        ))?;
        Ok(Value::new(ty, symbol))
    }

    pub fn memory(&mut self, it: &Instruction) -> Result<Option<Value>> {
        Ok(Some(match it.op() {
            Op::Load => {
                let (ty, pointer) = (self.result_type(it)?, self.operand(it, 0)?);
                let ((volatile, alignment), stored) = (self.access(it, 1)?, ty.stored());
                let load = format_args!("load {volatile} {stored}, {pointer}{alignment}");
                let value = self.compute(&stored, load)?;
                self.unstored(value, &ty)?
            }
            Op::Store => {
                let ([pointer, value], (volatile, alignment)) =
                    (self.operands(it, 0)?, self.access(it, 2)?);
                let value = self.stored(&value)?;
                self.run(format_args!("store {volatile} {value}, {pointer}{alignment}"))?
            }
            Op::CopyMemory => {
                let size =
                    size_of_pointee(&self.operand(it, 0).and_then(|to| self.pointee(&to.ty))?);
                self.copy(it, &size)?
            }
            Op::CopyMemorySized => {
                let size = self.operand(it, 2)?;
                self.copy(it, &size)?
            }
            Op::AccessChain
            | Op::InBoundsAccessChain
            | Op::PtrAccessChain
            | Op::InBoundsPtrAccessChain => self.access_chain(it)?,
            Op::PtrEqual | Op::PtrNotEqual => {
                let [a, b] = self.operands(it, 0)?;
                let predicate = if it.op() == Op::PtrEqual { "icmp eq" } else { "icmp ne" };
                self.compare(predicate, &a, &b)?
            }
            Op::PtrDiff => {
                let [a, b] = self.operands(it, 0)?;
                let size = size_of_pointee(&self.pointee(&a.ty)?);
                let (a, b) = (self.cast("ptrtoint", &a, &LONG)?, self.cast("ptrtoint", &b, &LONG)?);
                let bytes = self.binary("sub", &a, &b)?;
                let elements = self.binary("sdiv", &bytes, &size)?;
                self.resize(&elements, &self.result_type(it)?, "sext")?
            }
            Op::SizeOf => {
                let size =
                    size_of_pointee(&self.operand(it, 0).and_then(|to| self.pointee(&to.ty))?);
                self.resize(&size, &self.result_type(it)?, "zext")?
            }
            Op::LifetimeStart | Op::LifetimeStop | Op::AssumeTrueKHR => Value::new(Type::Void, ""),
            _ => return Ok(None),
        }))
    }

    /// The memory operands at `index` of a load or a store, as the text before and after its operands.
    fn access(&self, it: &Instruction, index: usize) -> Result<(&'static str, String)> {
        let flags = MemoryAccess::from_bits_truncate(it.word(index).unwrap_or(0));
        let is_volatile = flags.contains(MemoryAccess::VOLATILE)
            || self.is_decorated(it.word(0)?, Decoration::Volatile);
        let alignment = flags.contains(MemoryAccess::ALIGNED).then(|| it.literal(index + 1));
        Ok((if is_volatile { "volatile" } else { "" }, aligned(alignment.transpose()?)))
    }

    fn copy(&mut self, it: &Instruction, size: &Value) -> Result<Value> {
        let [to, from] = self.operands(it, 0)?;
        let (Type::Pointer { space: a, .. }, Type::Pointer { space: b, .. }) = (&to.ty, &from.ty)
        else {
            return Err("it needs two pointers".into());
        };
        let size = self.resize(size, &LONG, "zext")?;
        // The target and the source may each have their own memory operands.
        let is_volatile = |operand: &Operand| matches!(operand, Operand::MemoryAccess(flags) if flags.contains(MemoryAccess::VOLATILE));
        let volatile = constants::filled(&BOOL, it.operands().iter().any(is_volatile).into())?;
        self.call_symbol(
            &Type::Void,
            &format!("llvm.memcpy.p{a}.p{b}.i64"),
            &[&to, &from, &size, &volatile],
        )
    }

    fn access_chain(&mut self, it: &Instruction) -> Result<Value> {
        let (base, mut indices) = (self.operand(it, 0)?, self.operands_from(it, 1)?);
        if !it.name().contains("Ptr") {
            indices.insert(0, constants::int(0));
        }
        let pointee = self.pointee(&base.ty)?;
        let mut reached = pointee.clone();
        for index in indices.iter_mut().skip(1) {
            if let Type::Struct(_) = reached {
                let field = index.bits().ok_or("a member's index is not a constant")?;
                *index = constants::int(field);
            }
            reached = reached.member(index.bits().unwrap_or(0))?;
        }
        if indices.iter().any(|index| index.ty.lanes() > 1) {
            return Err("an index is a vector".into());
        }
        let ty = self.result_type(it)?;
        if ty.to_string() != base.ty.to_string() {
            return Err("its result is not in the storage class of its base".into());
        }
        let flag = if it.name().starts_with("InBounds") { "inbounds" } else { "" };
        let operands = format!("{}, {base}, {}", pointee.stored(), list(&indices));
        if self.body.is_none() && base.is_constant() && indices.iter().all(Value::is_constant) {
            return Ok(Value::new(ty, format!("getelementptr {flag} ({operands})")));
        }
        self.compute(&ty, format_args!("getelementptr {flag} {operands}"))
    }
}

fn size_of_pointee(pointee: &Type) -> Value {
    let pointee = pointee.stored();
    Value::new(LONG, format!("ptrtoint (ptr getelementptr ({pointee}, ptr null, i64 1) to i64)"))
}

/// The text that states an alignment. Some producers write 0 for the natural one.
fn aligned(bytes: Option<u64>) -> String {
    bytes.filter(|&bytes| bytes > 0).map(|bytes| format!(", align {bytes}")).unwrap_or_default()
}
