//! Constants, as values and as the contents of read-only data.

use smallvec::smallvec;

use super::*;
use crate::llvm::ValueKind::*;

/// Followed by the variable's offset in the program's block.
const PROGRAM_VARIABLE: &str = "__ferrocl_global.";

impl Lifter<'_> {
    pub(super) fn constant(&mut self, value: Val) -> Lifted<Parts> {
        let ty = value.ty();
        if !value.is_constant() {
            return Err(unsupported(value));
        }
        if is_blank(value) {
            let leaves = self.shared.leaves(ty);
            return Ok(leaves.iter().map(|leaf| self.builder.constant(leaf.0, 0)).collect());
        }
        if let Some(bits) = value.constant_bits() {
            return Ok(smallvec![self.builder.constant(scalar_type(ty), bits)]);
        }
        match (value.kind(), ty.member_count()) {
            (LLVMConstantExprValueKind, _) => self.instruction(value),
            (LLVMGlobalVariableValueKind, _) => {
                let (address, bytes) =
                    (self.address(value)?, self.shared.layout.size(value.global_type()));
                self.builder
                    .function
                    .globals
                    .insert(address, Global { symbol: value.name(), bytes });
                Ok(smallvec![address])
            }
            (_, Some(count)) => {
                let mut parts = Parts::new();
                for index in 0..count {
                    parts.extend(
                        self.parts(value.member(index).ok_or_else(|| unsupported(value))?)?,
                    );
                }
                Ok(parts)
            }
            (LLVMConstantIntValueKind, None) => {
                let words = wide_integer(value).into_iter();
                let words: Parts = words.map(|word| self.builder.constant(I64, word)).collect();
                Ok(bits::regroup(&mut self.builder, &words, [scalar_type(ty)].into_iter()))
            }
            _ => Err(unsupported(value)),
        }
    }

    fn address(&mut self, global: Val) -> Lifted<Value> {
        if global.ty().points_to_local_memory() {
            return Ok(self.storage(global, global.global_type(), 1, StorageKind::Local));
        }
        let name = global.name();
        if let Some(offset) = name.strip_prefix(PROGRAM_VARIABLE).and_then(|n| n.parse().ok()) {
            let block = self.builder.query(Query::Globals, Type::Ptr);
            return Ok(self.builder.offset_by(block, offset));
        }
        let data = self.shared.data(global)?;
        Ok(self.builder.push(Op::Data(data), &[], Type::Ptr))
    }

    /// The address of new memory for the alloca or the global `source`.
    pub(super) fn storage(&mut self, source: Val, ty: Ty, count: u64, kind: StorageKind) -> Value {
        let bytes = self.shared.layout.size(ty).saturating_mul(count);
        let align = self.shared.alignment(source, ty);
        let storage = self.builder.function.storage.push(StorageData { bytes, align, kind });
        self.builder.push(Op::Storage(storage), &[], Type::Ptr)
    }
}

fn is_blank(value: Val) -> bool {
    value.is_null() || matches!(value.kind(), LLVMUndefValueValueKind | LLVMPoisonValueKind)
}

/// The words of an integer of over 64 bits, lowest first. The C API gives it only as text.
fn wide_integer(value: Val) -> Vec<u64> {
    let text = value.describe();
    let number = text.rsplit(' ').next().unwrap_or_default();
    let sign = if number.starts_with('-') { -1 } else { 1 };
    let mut words = vec![0; value.ty().scalar_bits().unwrap_or(0).div_ceil(64) as usize];
    for digit in number.chars().filter_map(|digit| digit.to_digit(10)) {
        let mut carry = sign * i128::from(digit);
        for word in &mut words {
            carry += i128::from(*word) * 10;
            *word = carry as u64;
            carry >>= 64;
        }
    }
    words
}

impl Shared {
    fn alignment(&self, source: Val, ty: Ty) -> u64 {
        match source.alignment() {
            0 => self.layout.alignment(ty).into(),
            given => given.into(),
        }
    }

    fn data(&mut self, global: Val) -> Lifted<Data> {
        if let Some(&known) = self.known_data.get(&global) {
            return Ok(known);
        }
        // Registered first, since constants may point to each other.
        let data = self.data.push(DataObject::default());
        self.known_data.insert(global, data);
        let contents = global.initializer().ok_or_else(|| unsupported(global))?;
        let bytes = vec![0; self.layout.size(contents.ty()).max(1) as usize];
        let align = self.alignment(global, contents.ty());
        let mut object = DataObject { bytes, align, pointers: Vec::new() };
        self.write(contents, 0, &mut object)?;
        self.data[data] = object;
        Ok(data)
    }

    fn write(&mut self, value: Val, at: usize, object: &mut DataObject) -> Lifted<()> {
        let ty = value.ty();
        let mut copy = |bytes: &[u8]| object.bytes[at..at + bytes.len()].copy_from_slice(bytes);
        if is_blank(value) {
        } else if let Some(bits) = value.constant_bits() {
            copy(&bits.to_le_bytes()[..scalar_type(ty).bytes() as usize]);
        } else if value.kind() == LLVMConstantDataArrayValueKind {
            copy(&value.raw_data());
        } else if let Some(count) = ty.member_count() {
            for index in 0..count {
                let member = value.member(index).ok_or_else(|| unsupported(value))?;
                self.write(member, at + self.layout.member_offset(ty, index) as usize, object)?;
            }
        } else {
            match self.pointer(value)? {
                (Some(to), offset) => object.pointers.push(Relocation { at, to, offset }),
                (None, number) => copy(&number.to_le_bytes()[..scalar_type(ty).bytes() as usize]),
            }
        }
        Ok(())
    }

    /// A constant address, as an offset into data or as a plain number.
    fn pointer(&mut self, value: Val) -> Lifted<(Option<Data>, i64)> {
        use Opcode::*;
        if value.kind() == LLVMGlobalVariableValueKind {
            return Ok((Some(self.data(value)?), 0));
        }
        if let Some(number) = value.constant_bits().or(is_blank(value).then_some(0)) {
            return Ok((None, number as i64));
        }
        match value.opcode() {
            Some(LLVMAddrSpaceCast | LLVMBitCast | LLVMIntToPtr | LLVMPtrToInt) => {
                self.pointer(value.operand(0))
            }
            Some(LLVMGetElementPtr) => {
                let (data, offset) = self.pointer(value.operand(0))?;
                match self.address_terms(value) {
                    (terms, bytes) if terms.is_empty() => Ok((data, offset.wrapping_add(bytes))),
                    _ => Err(unsupported(value)),
                }
            }
            _ => Err(unsupported(value)),
        }
    }

    /// What a `getelementptr` adds: indices with their scales, and a constant.
    pub(super) fn address_terms(&self, gep: Val) -> (Vec<(Val, i64)>, i64) {
        let (mut terms, mut bytes) = (Vec::new(), 0i64);
        let mut ty = gep.indexed_type().array(0);
        for index in gep.operands().into_iter().skip(1) {
            let number =
                index.constant_bits().map(|bits| scalar_type(index.ty()).wrap(bits as i64));
            if ty.kind() == TypeKind::LLVMStructTypeKind {
                let field = number.unwrap_or(0) as u32;
                bytes = bytes.wrapping_add(self.layout.member_offset(ty, field) as i64);
                ty = ty.member(field);
                continue;
            }
            ty = ty.member(0);
            let scale = self.layout.size(ty) as i64;
            match number {
                Some(number) => bytes = bytes.wrapping_add(number.wrapping_mul(scale)),
                None => terms.push((index, scale)),
            }
        }
        (terms, bytes)
    }
}
