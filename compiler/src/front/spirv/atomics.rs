//! Atomics, fences and barriers.

use rspirv::spirv::{MemorySemantics, Op, Scope};

use super::parse::Instruction;
use super::translator::{Translator, Value};
use super::types::{INT, Scalar, Type};
use super::{Result, constants};

/// `CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE`.
const ALL_MEMORY: u64 = 3;

fn operator(op: Op) -> Option<&'static str> {
    Some(match op {
        Op::AtomicExchange => "xchg",
        Op::AtomicIAdd | Op::AtomicIIncrement => "add",
        Op::AtomicISub | Op::AtomicIDecrement => "sub",
        Op::AtomicSMin => "min",
        Op::AtomicSMax => "max",
        Op::AtomicUMin => "umin",
        Op::AtomicUMax => "umax",
        Op::AtomicAnd => "and",
        Op::AtomicOr => "or",
        Op::AtomicXor => "xor",
        Op::AtomicFAddEXT => "fadd",
        Op::AtomicFMinEXT => "fmin",
        Op::AtomicFMaxEXT => "fmax",
        _ => return None,
    })
}

impl Translator<'_> {
    pub fn atomic(&mut self, it: &Instruction) -> Result<Option<Value>> {
        match it.op() {
            Op::ControlBarrier => return self.barrier(it).map(Some),
            Op::MemoryBarrier => return self.fence(it, 0).map(Some),
            _ if !it.name().starts_with("Atomic") => return Ok(None),
            _ => {}
        }
        let pointer = self.operand(it, 0)?;
        let order = if self.is_relaxed(it, 2) { "monotonic" } else { "seq_cst" };
        let ty = self.pointee(&pointer.ty)?;
        let (Type::Scalar(Scalar::Int(bits)) | Type::Scalar(Scalar::Float(bits))) = ty else {
            return Err("it needs a pointer to a number".into());
        };
        let tail = format!("{order}, align {}", bits / 8);
        Ok(Some(match it.op() {
            Op::AtomicLoad => {
                self.compute(&ty, format_args!("load atomic {ty}, {pointer} {tail}"))?
            }
            Op::AtomicStore | Op::AtomicFlagClear => {
                let value = self.operands_from(it, 3)?.pop().unwrap_or(constants::zero(&INT));
                self.run(format_args!("store atomic {value}, {pointer} {tail}"))?
            }
            Op::AtomicFlagTestAndSet => {
                let former =
                    self.compute(&INT, format_args!("atomicrmw xchg {pointer}, i32 1 {tail}"))?;
                self.is_nonzero(&former)?
            }
            Op::AtomicCompareExchange | Op::AtomicCompareExchangeWeak => {
                let ([new, expected], pair) = (self.operands(it, 4)?, self.fresh_name());
                self.run(format_args!(
                    "{pair} = cmpxchg {pointer}, {expected}, {new} {order} {tail}"
                ))?;
                self.compute(&ty, format_args!("extractvalue {{{ty}, i1}} {pair}, 0"))?
            }
            op => {
                let Some(operator) = operator(op) else { return Ok(None) };
                let value = self.operands_from(it, 3)?.pop().unwrap_or(constants::filled(&ty, 1)?);
                self.compute(
                    &value.ty,
                    format_args!("atomicrmw {operator} {pointer}, {value} {tail}"),
                )?
            }
        }))
    }

    /// Returns true if the operand `semantics` asks for no order. One that is not constant asks for all.
    fn is_relaxed(&self, it: &Instruction, semantics: usize) -> bool {
        let orders = MemorySemantics::ACQUIRE
            | MemorySemantics::RELEASE
            | MemorySemantics::ACQUIRE_RELEASE
            | MemorySemantics::SEQUENTIALLY_CONSISTENT;
        let bits = it.word(semantics).and_then(|id| self.number(id));
        bits.is_ok_and(|bits| bits & u64::from(orders.bits()) == 0)
    }

    pub fn scope(&self, it: &Instruction, index: usize) -> Result<Scope> {
        let number = u32::try_from(self.number(it.word(index)?)?).ok();
        number.and_then(Scope::from_u32).ok_or_else(|| "its scope is unknown".into())
    }

    /// Writes the fence for the scope in the operand `scope`.
    fn fence(&mut self, it: &Instruction, scope: usize) -> Result<Value> {
        match self.scope(it, scope) {
            Ok(Scope::Workgroup | Scope::Subgroup | Scope::Invocation) => {
                self.call(&Type::Void, "mem_fence", &[constants::int(ALL_MEMORY).unsigned()])
            }
            _ => self.run("fence seq_cst"),
        }
    }

    fn barrier(&mut self, it: &Instruction) -> Result<Value> {
        let name = match self.scope(it, 0)? {
            Scope::Workgroup => "barrier",
            Scope::Subgroup => "sub_group_barrier",
            _ => return Err("only a work-group or a sub-group can wait at a barrier".into()),
        };
        if !matches!(self.scope(it, 1), Ok(Scope::Workgroup | Scope::Subgroup | Scope::Invocation))
        {
            self.run("fence seq_cst")?;
        }
        self.call(&Type::Void, name, &[constants::int(ALL_MEMORY).unsigned()])
    }
}
