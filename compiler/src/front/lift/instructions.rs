//! Every instruction but calls and terminators.

use smallvec::smallvec;

use super::*;
use crate::llvm::{IntPredicate, RmwOp};

impl Lifter<'_> {
    /// Also serves constant expressions.
    pub(super) fn instruction(&mut self, inst: Val) -> Lifted<Parts> {
        use Opcode::*;
        let opcode = inst.opcode().ok_or_else(|| unsupported(inst))?;
        if let Some(op) = elementwise(inst, opcode, self.never_poison.contains(&inst)) {
            let ty = scalar_type(inst.ty());
            return self.map(&inst.operands(), |builder, args| arithmetic(builder, op, args, ty));
        }
        match opcode {
            // Nothing in the IR is poison, so there is nothing to freeze.
            LLVMFreeze | LLVMAddrSpaceCast => self.parts(inst.operand(0)),
            LLVMBitCast => {
                let parts = self.parts(inst.operand(0))?;
                let types = self.shared.leaves(inst.ty()).into_iter().map(|leaf| leaf.0);
                Ok(bits::regroup(&mut self.builder, &parts, types))
            }
            LLVMSelect => self.map(&inst.operands(), |b, args| b.select(args[0], args[1], args[2])),
            LLVMPtrToInt | LLVMPtrToAddr => self.map(&inst.operands(), |builder, args| {
                let address = builder.as_integer(args[0]);
                builder.resize(Cast::ZExt, address, scalar_type(inst.ty()))
            }),
            LLVMIntToPtr => self.map(&inst.operands(), |builder, args| {
                let address = builder.resize(Cast::ZExt, args[0], I64);
                builder.cast(Cast::Bits, address, Type::Ptr)
            }),
            LLVMGetElementPtr => self.address_arithmetic(inst),
            LLVMAlloca => {
                let count = inst.operand(0).constant_bits().ok_or_else(|| unsupported(inst))?;
                Ok(smallvec![self.storage(
                    inst,
                    inst.allocated_type(),
                    count,
                    StorageKind::Private
                )])
            }
            LLVMLoad => self.load(inst),
            LLVMStore => self.store(inst),
            LLVMAtomicRMW | LLVMAtomicCmpXchg => self.atomic(inst, opcode),
            LLVMFence => {
                self.builder.push(Op::Fence, &[], Type::Void);
                Ok(Parts::new())
            }
            LLVMExtractElement | LLVMInsertElement => self.vector_element(inst),
            LLVMShuffleVector => {
                let mut sources = self.parts(inst.operand(0))?;
                sources.extend(self.parts(inst.operand(1))?);
                Ok(inst.shuffle_mask().into_iter().map(|lane| sources[lane]).collect())
            }
            LLVMExtractValue | LLVMInsertValue => self.aggregate_member(inst, opcode),
            LLVMCall => self.call(inst),
            _ => Err(unsupported(inst)),
        }
    }

    /// Applies `each` part by part. A scalar operand serves every part.
    pub(super) fn map(
        &mut self,
        operands: &[Val],
        mut each: impl FnMut(&mut Builder, &[Value]) -> Value,
    ) -> Lifted<Parts> {
        let operands = operands.iter().map(|&op| self.parts(op)).collect::<Lifted<Vec<_>>>()?;
        let count = operands.iter().map(Parts::len).max().unwrap_or(0);
        let part = |index: usize| {
            let args: Parts = operands.iter().map(|parts| parts[index % parts.len()]).collect();
            each(&mut self.builder, &args)
        };
        Ok((0..count).map(part).collect())
    }

    fn address_arithmetic(&mut self, gep: Val) -> Lifted<Parts> {
        let (terms, bytes) = self.shared.address_terms(gep);
        let in_bounds = gep.is_in_bounds();
        let operands: Vec<_> =
            [gep.operand(0)].into_iter().chain(terms.iter().map(|t| t.0)).collect();
        self.map(&operands, |builder, args| {
            let add = |pointer, (&index, &(_, scale))| {
                let index = builder.resize(Cast::SExt, index, I64);
                builder.push(Op::Offset { scale, in_bounds }, &[pointer, index], Type::Ptr)
            };
            let indexed = args[1..].iter().zip(&terms).fold(args[0], add);
            builder.offset_by(indexed, bytes as u64)
        })
    }

    /// The pieces in which a value moves. A vector of small elements moves in whole words, since
    /// lanes of those load and shuffle well.
    fn transfer_units(&self, ty: Ty) -> SmallVec<[(Type, u64); 4]> {
        let (element, lanes) = (scalar_type(ty).bits(), ty.lanes().unwrap_or(1));
        let bits = element * lanes;
        if lanes == 1 || element >= 32 || (element >= 8 && !bits.is_power_of_two()) {
            return self.shared.leaves(ty);
        }
        let word = if bits.is_multiple_of(32) { 32 } else { bits };
        (0..bits / word).map(|index| (Type::Int(word), u64::from(index) * 4)).collect()
    }

    fn load(&mut self, inst: Val) -> Lifted<Parts> {
        let address = self.scalar(inst.operand(0))?;
        let units = self.transfer_units(inst.ty());
        let load = |(ty, offset): (Type, u64)| {
            let access = access(inst, inst.operand(0), ty, offset);
            let op =
                if inst.is_atomic() { Op::Atomic(Atomic::Load, access) } else { Op::Load(access) };
            let address = self.builder.offset_by(address, offset);
            self.builder.push(op, &[address], ty)
        };
        let units: Parts = units.into_iter().map(load).collect();
        let types = self.shared.leaves(inst.ty()).into_iter().map(|leaf| leaf.0);
        Ok(if inst.ty().lanes().is_some() {
            bits::regroup(&mut self.builder, &units, types)
        } else {
            units
        })
    }

    fn store(&mut self, inst: Val) -> Lifted<Parts> {
        let stored = inst.operand(0);
        let (mut parts, address) = (self.parts(stored)?, self.scalar(inst.operand(1))?);
        let units = self.transfer_units(stored.ty());
        if stored.ty().lanes().is_some() {
            parts = bits::regroup(&mut self.builder, &parts, units.iter().map(|unit| unit.0));
        }
        for (part, (ty, offset)) in parts.into_iter().zip(units) {
            let access = access(inst, inst.operand(1), ty, offset);
            let op = if inst.is_atomic() {
                Op::Atomic(Atomic::Store, access)
            } else {
                Op::Store(access)
            };
            let address = self.builder.offset_by(address, offset);
            self.builder.push(op, &[address, part], Type::Void);
        }
        Ok(Parts::new())
    }

    fn atomic(&mut self, inst: Val, opcode: Opcode) -> Lifted<Parts> {
        let args =
            inst.operands().into_iter().map(|op| self.scalar(op)).collect::<Lifted<Parts>>()?;
        let ty = self.builder.type_of(args[1]);
        let access = access(inst, inst.operand(0), ty, 0);
        if opcode == Opcode::LLVMAtomicCmpXchg {
            let old = self.builder.push(Op::Atomic(Atomic::CompareExchange, access), &args, ty);
            return Ok(smallvec![old, self.builder.compare(Compare::EQ, old, args[1])]);
        }
        use RmwOp::*;
        let atomic = match inst.rmw_op() {
            LLVMAtomicRMWBinOpXchg => Atomic::Exchange,
            LLVMAtomicRMWBinOpSub | LLVMAtomicRMWBinOpFSub => Atomic::Subtract,
            LLVMAtomicRMWBinOpAdd | LLVMAtomicRMWBinOpFAdd => Atomic::Update(Fold::Add),
            LLVMAtomicRMWBinOpMin | LLVMAtomicRMWBinOpFMin => Atomic::Update(Fold::Min),
            LLVMAtomicRMWBinOpMax | LLVMAtomicRMWBinOpFMax => Atomic::Update(Fold::Max),
            LLVMAtomicRMWBinOpUMin => Atomic::Update(Fold::UMin),
            LLVMAtomicRMWBinOpUMax => Atomic::Update(Fold::UMax),
            LLVMAtomicRMWBinOpAnd => Atomic::Update(Fold::And),
            LLVMAtomicRMWBinOpOr => Atomic::Update(Fold::Or),
            LLVMAtomicRMWBinOpXor => Atomic::Update(Fold::Xor),
            _ => return Err(unsupported(inst)),
        };
        Ok(smallvec![self.builder.push(Op::Atomic(atomic, access), &args, ty)])
    }

    fn vector_element(&mut self, inst: Val) -> Lifted<Parts> {
        let operands = inst.operands();
        let mut lanes = self.parts(operands[0])?;
        let index = self.scalar(operands[operands.len() - 1])?;
        let new = (operands.len() == 3).then(|| self.scalar(operands[1])).transpose()?;
        let builder = &mut self.builder;
        let known = builder.function.constant(index);
        let mut choose = |lane: u64, yes, no| match known {
            Some(known) => {
                if known == lane {
                    yes
                } else {
                    no
                }
            }
            None => {
                let chosen = builder.compare_with(Compare::EQ, index, lane);
                builder.select(chosen, yes, no)
            }
        };
        let Some(new) = new else {
            let pick = |otherwise, (lane, &value)| choose(lane, value, otherwise);
            return Ok(smallvec![(1..).zip(&lanes[1..]).fold(lanes[0], pick)]);
        };
        (0..).zip(&mut lanes).for_each(|(lane, old)| *old = choose(lane, new, *old));
        Ok(lanes)
    }

    fn aggregate_member(&mut self, inst: Val, opcode: Opcode) -> Lifted<Parts> {
        let mut parts = self.parts(inst.operand(0))?;
        let (mut ty, mut start) = (inst.operand(0).ty(), 0);
        for index in inst.indices() {
            start += (0..index).map(|i| self.shared.leaves(ty.member(i)).len()).sum::<usize>();
            ty = ty.member(index);
        }
        let member = start..start + self.shared.leaves(ty).len();
        if opcode == Opcode::LLVMExtractValue {
            return Ok(parts[member].into());
        }
        parts[member].copy_from_slice(&self.parts(inst.operand(1))?);
        Ok(parts)
    }
}

fn access(inst: Val, address: Val, ty: Type, offset: u64) -> Access {
    let space = match address.ty().address_space() {
        // Only a program's initializer stores there.
        2 if inst.is(Opcode::LLVMLoad) => Space::Constant,
        // Private memory is `Owned` only once it is known not to be a called function's stack.
        3 => Space::Owned,
        _ => Space::Shared,
    };
    let size = ty.bytes();
    let aligned = inst.alignment() >= size && offset.is_multiple_of(size.into());
    Access { aligned, volatile: inst.is_volatile(), ..Access::plain(space) }
}

fn arithmetic(builder: &mut Builder, op: Op, args: &[Value], ty: Type) -> Value {
    let is_id = matches!(builder.function[args[0]].op, Op::Query(query) if query.is_item_id());
    match op {
        Op::Cast(Cast::ZExt | Cast::SExt) if is_id => builder.cast(Cast::Widen, args[0], ty),
        // Written out, the modulo of an amount that all lanes share stays scalar.
        Op::Binary { op: shift, .. }
            if shift.shifts()
                && ty.bits().is_power_of_two()
                && !builder.function.is_shift_amount(args[1]) =>
        {
            let amount = builder.binary_with(Binary::And, args[1], (ty.bits() - 1).into());
            builder.push(op, &[args[0], amount], ty)
        }
        _ => builder.push(op, args, ty),
    }
}

/// Flags that only make a result poison are dropped: any value serves in its place.
fn elementwise(inst: Val, opcode: Opcode, is_never_poison: bool) -> Option<Op> {
    use Opcode::*;
    let is_proven = is_never_poison && !inst.is_constant();
    let flagged = |op| Op::Binary { op, no_overflow: is_proven && inst.no_signed_wrap() };
    Some(match opcode {
        LLVMAdd => flagged(Binary::Add),
        LLVMSub => flagged(Binary::Sub),
        LLVMMul => flagged(Binary::Mul),
        LLVMShl => flagged(Binary::Shl),
        LLVMOr if inst.is_disjoint() => Op::Binary { op: Binary::Add, no_overflow: is_proven },
        LLVMFAdd => Binary::FAdd.into(),
        LLVMFSub => Binary::FSub.into(),
        LLVMFMul => Binary::FMul.into(),
        LLVMFDiv => Binary::FDiv.into(),
        LLVMSDiv => Binary::SDiv.into(),
        LLVMUDiv => Binary::UDiv.into(),
        LLVMSRem => Binary::SRem.into(),
        LLVMURem => Binary::URem.into(),
        LLVMLShr => Binary::LShr.into(),
        LLVMAShr => Binary::AShr.into(),
        LLVMAnd => Binary::And.into(),
        LLVMOr => Binary::Or.into(),
        LLVMXor => Binary::Xor.into(),
        LLVMFNeg => Op::Math(Math::FNeg),
        LLVMTrunc => Op::Cast(Cast::Trunc),
        LLVMZExt => Op::Cast(Cast::ZExt),
        LLVMSExt => Op::Cast(Cast::SExt),
        LLVMFPTrunc | LLVMFPExt => Op::Cast(Cast::Float),
        LLVMSIToFP => Op::Cast(Cast::FromSigned),
        LLVMUIToFP if inst.is_non_negative() => Op::Cast(Cast::FromSigned),
        LLVMUIToFP => Op::Cast(Cast::FromUnsigned),
        LLVMFPToSI => Op::Cast(Cast::ToSigned),
        LLVMFPToUI => Op::Cast(Cast::ToUnsigned),
        LLVMICmp => Op::Compare(integer_compare(inst.int_predicate())),
        // LLVM numbers these predicates by the same four bits.
        LLVMFCmp => Op::Compare(Compare::signed(inst.real_predicate() as u8)),
        _ => return None,
    })
}

fn integer_compare(predicate: IntPredicate) -> Compare {
    use IntPredicate::*;
    let outcomes = match predicate {
        LLVMIntEQ => Compare::EQUAL,
        LLVMIntNE => Compare::LESS | Compare::GREATER,
        LLVMIntUGT | LLVMIntSGT => Compare::GREATER,
        LLVMIntUGE | LLVMIntSGE => Compare::GREATER | Compare::EQUAL,
        LLVMIntULT | LLVMIntSLT => Compare::LESS,
        LLVMIntULE | LLVMIntSLE => Compare::LESS | Compare::EQUAL,
    };
    let signed = matches!(predicate, LLVMIntSGT | LLVMIntSGE | LLVMIntSLT | LLVMIntSLE);
    Compare { outcomes, signed }
}
