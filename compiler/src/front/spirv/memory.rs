//! Variables, loads, stores, copies and address arithmetic.

use rspirv::spirv::{Decoration, LinkageType, MemoryAccess, Op};

use super::declarations::global_symbol;
use super::parse::Instruction;
use super::translator::{Translator, Value, list};
use super::types::{BOOL, LONG, Type};
use super::{Result, constants};
use crate::front::space;

impl Translator<'_> {
    pub fn pointee(&self, pointer: &Type) -> Result<Type> {
        let pointee =
            if let Type::Pointer { id, .. } = pointer { self.pointees.get(id) } else { None };
        pointee.cloned().ok_or_else(|| format!("it needs a pointer, not {pointer}"))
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
        let by_id = self.decoration_word(id, Decoration::AlignmentId).map(|id| self.number(id));
        let alignment =
            by_id.transpose()?.or(self.decoration_word(id, Decoration::Alignment).map(u64::from));
        let alignment = alignment.map(|bytes| format!(", align {bytes}")).unwrap_or_default();

        if self.body.is_some() && space == space::PRIVATE {
            let start = self.body()?.lines.len();
            let variable = self.compute(&ty, format_args!("alloca {contents}{alignment}"))?;
            self.move_to_entry(start)?;
            if let Some(initial) = initial {
                self.run(format_args!("store {initial}, {variable}, align 1"))?;
            }
            return Ok(variable);
        }

        let is_constant = space == space::CONSTANT
            || (initial.is_some() && self.is_decorated(id, Decoration::Constant));
        let initial = match initial {
            _ if space == space::LOCAL => "undef".into(),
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
                let (volatile, alignment) = access(it, 1)?;
                self.compute(&ty, format_args!("load {volatile} {ty}, {pointer}{alignment}"))?
            }
            Op::Store => {
                let ([pointer, value], (volatile, alignment)) =
                    (self.operands(it, 0)?, access(it, 2)?);
                self.run(format_args!("store {volatile} {value}, {pointer}{alignment}"))?
            }
            Op::CopyMemory => {
                let size =
                    size_of_pointee(&self.operand(it, 0).and_then(|to| self.pointee(&to.ty))?);
                self.copy(it, &size, 2)?
            }
            Op::CopyMemorySized => {
                let size = self.operand(it, 2)?;
                self.copy(it, &size, 3)?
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

    fn copy(&mut self, it: &Instruction, size: &Value, first_access: usize) -> Result<Value> {
        let [to, from] = self.operands(it, 0)?;
        let (Type::Pointer { space: a, .. }, Type::Pointer { space: b, .. }) = (&to.ty, &from.ty)
        else {
            return Err("it needs two pointers".into());
        };
        let size = self.resize(size, &LONG, "zext")?;
        let volatile = constants::filled(&BOOL, (!access(it, first_access)?.0.is_empty()).into())?;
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
        let operands = format!("{pointee}, {base}, {}", list(&indices));
        if self.body.is_none() && base.is_constant() && indices.iter().all(Value::is_constant) {
            return Ok(Value::new(ty, format!("getelementptr {flag} ({operands})")));
        }
        self.compute(&ty, format_args!("getelementptr {flag} {operands}"))
    }
}

fn size_of_pointee(pointee: &Type) -> Value {
    Value::new(LONG, format!("ptrtoint (ptr getelementptr ({pointee}, ptr null, i64 1) to i64)"))
}

/// The memory operands at `index`, as what goes before and after a load's or a store's operands.
fn access(it: &Instruction, index: usize) -> Result<(&'static str, String)> {
    let flags = MemoryAccess::from_bits_truncate(it.word(index).unwrap_or(0));
    let volatile = if flags.contains(MemoryAccess::VOLATILE) { "volatile" } else { "" };
    let alignment =
        flags.contains(MemoryAccess::ALIGNED).then(|| it.word(index + 1)).transpose()?;
    Ok((volatile, alignment.map(|bytes| format!(", align {bytes}")).unwrap_or_default()))
}
